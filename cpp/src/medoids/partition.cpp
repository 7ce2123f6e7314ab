#include "medoids/partition.hpp"

#include "runtime/checks.hpp"

namespace effclust {

template <class T>
Partition<T>::Partition(const Space<T>& space, VectorView<double> weights,
                        std::vector<Index> medoids)
    : space_(&space), weights_(weights), medoids_(std::move(medoids)) {
  assign();
  for (Index round = 0; round < length(medoids_) && fill_empty(); ++round) assign();
}

template <class T>
void Partition<T>::assign() {
  nearest_ = space_->nearest(medoids_);
  members_.assign(medoids_.size(), {});
  loss_ = 0;
  for (Index row = 0; row < space_->size(); ++row) {
    if (weights_[row] > 0) members_[nearest_.labels[row]].push_back(row);
    loss_ += weights_[row] * nearest_.distances[row];
  }
  require(std::isfinite(loss_), "The distances are too large: their sum overflows float64.");
}

template <class T>
bool Partition<T>::fill_empty() {
  const auto is_empty = [](const std::vector<Index>& rows) { return rows.empty(); };
  if (std::none_of(members_.begin(), members_.end(), is_empty)) return false;
  std::vector<double> distances = nearest_.distances;
  for (Index row = 0; row < space_->size(); ++row) distances[row] *= weights_[row] > 0 ? 1 : 0;
  for (const Index medoid : medoids_) distances[medoid] = 0;
  bool filled = false;
  const std::vector<Index> farthest = greatest(distances, length(medoids_));
  for (Index c = 0, next = 0; c < length(medoids_) && distances[farthest[next]] > 0; ++c) {
    if (!members_[c].empty()) continue;
    medoids_[c] = farthest[next++];
    filled = true;
  }
  return filled;
}

template <class T>
void Partition<T>::add_costs(const Space<T>& space, const std::vector<Index>& rows,
                             const std::vector<Index>& candidates,
                             std::vector<double>& totals) const {
  space.in_blocks(rows, candidates, [&](Range range, const T* costs) {
    for (Index i = range.begin; i < range.end; ++i, costs += candidates.size()) {
      const double weight = weights_[rows[i]];
      for (Index j = 0; j < length(candidates); ++j) totals[j] += weight * costs[j];
    }
  });
}

// Successive halving (Baharav and Tse, "Ultra Fast Medoid Identification via Correlated Sequential
// Halving"): all candidates meet the same sampled rows, and the better ones go on to meet more.
template <class T>
std::vector<Index> Partition<T>::shortlist(const Space<T>& space,
                                           const std::vector<Index>& shuffled,
                                           std::vector<Index> candidates) const {
  constexpr Index kFinalists = 15;
  constexpr Index kFirstSample = 24;
  constexpr Index kShrink = 6;
  constexpr Index kGrow = 4;
  std::vector<double> totals(candidates.size());
  for (Index met = 0, more = kFirstSample; length(candidates) > kFinalists; more *= kGrow) {
    const Index end = std::min(length(shuffled), met + more);
    if (met < end)
      add_costs(space, {shuffled.begin() + met, shuffled.begin() + end}, candidates, totals);
    met = end;
    std::vector<double> merits(totals.size());
    std::transform(totals.begin(), totals.end(), merits.begin(), std::negate());
    const std::vector<Index> best =
        greatest(merits, std::max(kFinalists, length(candidates) / kShrink));
    candidates = pick(candidates, best);
    totals = pick(totals, best);
  }
  return candidates;
}

template <class T>
std::vector<Index> Partition<T>::central_rows(Random* random) const {
  constexpr double kPairsPerRow = 64;  // Roughly, with a shortlist.
  std::vector<std::vector<Index>> shuffled;
  std::vector<double> pairs;
  for (const std::vector<Index>& rows : members_) {
    const auto size = static_cast<double>(rows.size());
    if (random) shuffled.push_back(pick(rows, random->distinct(length(rows), length(rows))));
    pairs.push_back(size * (random ? kPairsPerRow : size));
  }
  std::vector<Index> central = medoids_;
  space_->run(pairs, [&](Index c, const Space<T>& space) {
    if (members_[c].empty()) return;
    std::vector<Index> candidates =
        random ? shortlist(space, shuffled[c], members_[c]) : members_[c];
    candidates.insert(candidates.begin(), medoids_[c]);
    std::vector<double> totals(candidates.size());
    add_costs(space, members_[c], candidates, totals);
    const Index best = candidates[std::min_element(totals.begin(), totals.end()) - totals.begin()];
    // Under a cost that is not a metric, a member may be another cluster's medoid.
    if (std::find(medoids_.begin(), medoids_.end(), best) == medoids_.end()) central[c] = best;
  });
  return central;
}

template class Partition<float>;
template class Partition<double>;

}  // namespace effclust
