// Medoids on a table of costs, and the change in loss from swapping a row in.
#pragma once

#include <vector>

#include "distance/space.hpp"

namespace effclust {

struct Swap {
  Index row = -1;
  Label slot = 0;  // The medoid that it replaces, or the next free place.
  double change = 0;

  explicit operator bool() const { return row >= 0; }
};

// Knowing each row's nearest and second nearest medoid, one pass over a candidate's costs scores
// its swap with all k medoids (Schubert and Rousseeuw, "Fast and Eager k-Medoids Clustering").
template <class T>
class Swaps {
 public:
  // With fewer than `k` medoids, a swap adds one.
  Swaps(const Table<T>& table, VectorView<double> weights, Index k, Team& team);

  [[nodiscard]] Index size() const { return table_.size; }
  [[nodiscard]] const std::vector<Index>& medoids() const { return medoids_; }
  // Each row's distance to its nearest medoid, and their weighted sum.
  [[nodiscard]] const std::vector<double>& nearest() const { return nearest_; }
  [[nodiscard]] double loss() const { return loss_; }

  // Among `candidates`, the first swap that lowers the loss, or the one that lowers it most.
  [[nodiscard]] Swap first(Range candidates);
  [[nodiscard]] Swap best(Range candidates);

  void apply(const Swap& swap);
  void add(Index row) { apply({row, static_cast<Label>(medoids_.size())}); }

 private:
  [[nodiscard]] std::vector<Swap> score(Range candidates);
  void rank_medoids(Index row);
  void offer(Index row, Label slot);

  const Table<T>& table_;
  const VectorView<double> weights_;
  const Index k_;
  Team& team_;

  std::vector<Index> medoids_;
  std::vector<char> is_medoid_;
  Buffer<T> columns_;  // The medoids' columns of the table, close together.
  std::vector<Label> labels_;
  std::vector<Label> runners_up_;
  std::vector<double> nearest_;
  std::vector<double> second_;
  double loss_ = 0;
  PerWorker<Buffer<double>> sums_;
};

}  // namespace effclust
