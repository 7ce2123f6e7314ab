#include "kmeans/mergers.hpp"

namespace effclust {

Mergers::Mergers(Centers& centers, std::vector<double>& masses, const std::vector<Index>& nominees,
                 Team& team)
    : centers_(centers), masses_(masses), mergers_(nominees.size()) {
  const auto cycles = static_cast<double>(centers.size() * (centers.cols() + 30));
  team.for_ranges(length(nominees), cycles, [&](Range part, int /*worker*/) {
    for (Index i = part.begin; i < part.end; ++i) mergers_[i] = cheapest_for(nominees[i]);
  });
}

Mergers::Merger Mergers::cheapest_for(Index center) const {
  const double mass = masses_[center];
  if (mass == 0) return {center, center, 0};
  const MatrixView<double> points = centers_.view();
  Merger best{center, center, INFINITY};
  for (Index other = 0; other < points.rows; ++other) {
    if (other == center || masses_[other] == 0) continue;
    const double cost = ward_factor(mass, masses_[other]) *
                        exact_square(points.row(center), points.row(other), points.cols);
    if (cost < best.cost) best = {center, other, cost};
  }
  return best;
}

double Mergers::least_cost() const {
  return mergers_.empty() ? INFINITY : std::min_element(mergers_.begin(), mergers_.end())->cost;
}

Index Mergers::merge_cheapest() {
  const auto cheapest = std::min_element(mergers_.begin(), mergers_.end());
  const Index center = cheapest->center;
  const Index partner = cheapest->partner;
  mergers_.erase(cheapest);
  if (partner != center) {
    centers_.absorb(partner, masses_[partner], centers_.view().row(center), masses_[center]);
  }
  masses_[center] = 0;
  for (Merger& other : mergers_) {
    const bool stale =
        other.center == partner || other.partner == partner || other.partner == center;
    if (stale) other = cheapest_for(other.center);
  }
  return center;
}

}  // namespace effclust
