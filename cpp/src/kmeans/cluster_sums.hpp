// The update step: each cluster's weighted mean, kept current as rows move.
#pragma once

#include <utility>
#include <vector>

#include "distance/rows.hpp"
#include "runtime/weights.hpp"

namespace effclust {

// A cluster sums its rows' offsets from an anchor, one of those rows, in float64. So an offset in
// the data costs no digits, and the mean of equal rows is that row. Only rows that change cluster
// are added or taken away, in row order, within ranges that depend on the shape alone; the bits
// therefore depend on the labels and on nothing else.
class ClusterSums {
 public:
  ClusterSums(const Rows& rows, const Weights& weights, Index n_clusters, Team& team);

  void follow(const Label* labels);

  // The cluster in which each row is counted.
  [[nodiscard]] const std::vector<Label>& labels() const { return labels_; }
  // How many rows of positive weight the cluster holds, and their weight.
  [[nodiscard]] Index count(Index cluster) const { return tallies_[cluster].count; }
  [[nodiscard]] double weight(Index cluster) const { return tallies_[cluster].weight; }
  // The weighted sum of their squared distances to their mean.
  [[nodiscard]] double scatter(Index cluster) const;

  void mean(Index cluster, double* out) const;
  // Whether rows have come or gone since this was last asked.
  bool take_change(Index cluster) { return std::exchange(changed_[cluster], 0) != 0; }
  void mark_all_changed() { std::fill(changed_.begin(), changed_.end(), 1); }

 private:
  struct Tally {
    Index count = 0;
    double weight = 0;
    double squares = 0;
    // Of every row that has come or gone, which is what rounding errors grow with.
    double weight_traffic = 0;
    double square_traffic = 0;
    bool touched = false;

    void add(const Tally& other);
  };

  [[nodiscard]] double cycles_to_add(double rows) const;
  [[nodiscard]] Index count_shards(double rows_to_add) const;
  template <class Visit>
  void accumulate(double rows_to_add, const Visit& visit);
  [[nodiscard]] bool has_lost_digits(Index cluster) const;
  void choose_anchors(const std::vector<char>& stale);
  void sum_afresh(const std::vector<char>& stale);

  const Rows& rows_;
  const Weights& weights_;
  Team& team_;
  const Index k_;
  const Index n_ranges_;
  const Index range_rows_;

  std::vector<Label> labels_;
  std::vector<Index> anchors_;
  std::vector<Tally> tallies_;
  std::vector<char> changed_;
  Buffer<double> sums_;
  // Each range's share of one round. The first range adds straight to `sums_`.
  std::vector<Tally> range_tallies_;
  Buffer<double> range_sums_;
};

// All rows as one cluster, each with weight 1.
ClusterSums sum_all_alike(const Rows& rows, Team& team);

// The mean of the columns' variances.
double mean_variance(const Rows& rows, Team& team);

}  // namespace effclust
