#include "runtime/lottery.hpp"

namespace effclust {
namespace {

// The item in which `ticket` falls, leaving in `ticket` how far. Rounding can carry it past the
// end, where the last item of positive mass takes it.
Index locate(const double* masses, Range range, double& ticket) {
  Index last = range.begin;
  for (Index item = range.begin; item < range.end; ++item) {
    if (ticket < masses[item]) return item;
    ticket -= masses[item];
    if (masses[item] > 0) last = item;
  }
  ticket = masses[last];
  return last;
}

}  // namespace

void Lottery::recount(Range range) {
  constexpr int kChains = 8;  // Independent additions overlap.
  for (Index block = range.begin / kBlock; block * kBlock < range.end; ++block) {
    const Range items = block_of(length(masses_), kBlock, block);
    double sums[kChains] = {};
    Index item = items.begin;
    for (; item + kChains <= items.end; item += kChains) {
      for (int chain = 0; chain < kChains; ++chain) sums[chain] += masses_[item + chain];
    }
    for (; item < items.end; ++item) sums[0] += masses_[item];
    totals_[block] = std::accumulate(sums, sums + kChains, 0.0);
  }
}

double Lottery::total() const { return std::accumulate(totals_.begin(), totals_.end(), 0.0); }

Index Lottery::draw(Random& random) const {
  double ticket = random.uniform() * total();
  const Index block = locate(totals_.data(), {0, length(totals_)}, ticket);
  return locate(masses_.data(), block_of(length(masses_), kBlock, block), ticket);
}

}  // namespace effclust
