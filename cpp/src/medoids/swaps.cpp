#include "medoids/swaps.hpp"

#include <utility>

#include "kernels/dispatch.hpp"
#include "runtime/checks.hpp"

namespace effclust {
namespace {

// A task's candidates: wide for the memory system's sake, narrow for their sums to stay in cache.
constexpr Index kWidest = 128;
// A smaller share of the loss may be rounding, and could make swaps go round in a circle.
constexpr double kLeastGain = 1e-12;

}  // namespace

template <class T>
Swaps<T>::Swaps(const Table<T>& table, VectorView<double> weights, Index k, Team& team)
    : table_(table),
      weights_(weights),
      k_(k),
      team_(team),
      is_medoid_(size()),
      columns_(k * size()),
      labels_(size()),
      runners_up_(size(), -1),
      nearest_(size(), 0),
      second_(size(), INFINITY),
      sums_(team) {}

// Each candidate's best swap, or none for one that cannot be a medoid. Before the first medoid,
// all rows are in cluster 0 at distance 0, so that cluster's sum is the candidate's whole loss.
template <class T>
std::vector<Swap> Swaps<T>::score(Range candidates) {
  const Index slots = std::max<Index>(1, length(medoids_));
  const bool adding = !medoids_.empty() && length(medoids_) < k_;
  const kernels::Ties ties{labels_.data(), nearest_.data(), second_.data(), weights_.data};
  const Index width = std::min(kWidest, round_up(ceil_div(candidates.size(), team_.size()), 16));
  std::vector<Swap> swaps(candidates.size());
  team_.for_blocks(candidates.size(), width, static_cast<double>(size()), [&](Range part, int id) {
    double* shared = sums_.get(id, (k_ + 1) * kWidest).data();
    double* own = shared + part.size();
    std::fill_n(shared, (slots + 1) * part.size(), 0.0);
    kernels::typed<T>().swap_changes(table_.data + candidates.begin + part.begin, table_.stride,
                                     size(), part.size(), ties, shared, own);
    for (Index j = 0; j < part.size(); ++j) {
      const Index row = candidates.begin + part.begin + j;
      if (is_medoid_[row] != 0 || weights_[row] == 0) continue;
      Label slot = 0;
      for (Label other = 1; other < slots; ++other) {
        if (own[other * part.size() + j] < own[slot * part.size() + j]) slot = other;
      }
      swaps[part.begin + j] = adding ? Swap{row, static_cast<Label>(slots), shared[j]}
                                     : Swap{row, slot, shared[j] + own[slot * part.size() + j]};
    }
  });
  return swaps;
}

template <class T>
Swap Swaps<T>::first(Range candidates) {
  for (const Swap& swap : score(candidates)) {
    if (swap.change < -kLeastGain * loss_) return swap;
  }
  return {};
}

template <class T>
Swap Swaps<T>::best(Range candidates) {
  Swap best{-1, 0, length(medoids_) < k_ ? INFINITY : 0};
  for (const Swap& swap : score(candidates)) {
    if (swap && swap.change < best.change - kLeastGain * loss_) best = swap;
  }
  return best;
}

template <class T>
void Swaps<T>::rank_medoids(Index row) {
  nearest_[row] = second_[row] = INFINITY;
  runners_up_[row] = -1;
  for (Label slot = 0; slot < length(medoids_); ++slot) offer(row, slot);
}

template <class T>
void Swaps<T>::offer(Index row, Label slot) {
  const double cost = columns_[slot * size() + row];
  if (cost >= second_[row]) return;
  second_[row] = cost;
  runners_up_[row] = slot;
  if (cost >= nearest_[row]) return;
  std::swap(nearest_[row], second_[row]);
  std::swap(labels_[row], runners_up_[row]);
}

template <class T>
void Swaps<T>::apply(const Swap& swap) {
  if (swap.slot == length(medoids_)) medoids_.push_back(swap.row);
  is_medoid_[std::exchange(medoids_[swap.slot], swap.row)] = 0;
  is_medoid_[swap.row] = 1;
  table_.column(swap.row, &columns_[swap.slot * size()]);
  loss_ = team_.sum(size(), 12, [&](Range range) {
    double loss = 0;
    for (Index row = range.begin; row < range.end; ++row) {
      const bool lost = labels_[row] == swap.slot || runners_up_[row] == swap.slot;
      lost ? rank_medoids(row) : offer(row, swap.slot);
      loss += weights_[row] * nearest_[row];
    }
    return loss;
  });
  require(std::isfinite(loss_), "The distances are too large: their sum overflows float64.");
}

template class Swaps<float>;
template class Swaps<double>;

}  // namespace effclust
