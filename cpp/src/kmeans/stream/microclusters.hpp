// A bounded summary of a stream's rows: a few small groups for each cluster, each known by its mean
// and its weight. Every row is in exactly one, so a cluster's mean follows from its microclusters.
#pragma once

#include <vector>

#include "kmeans/centers.hpp"
#include "kmeans/cluster_sums.hpp"
#include "runtime/buckets.hpp"
#include "runtime/random.hpp"

namespace effclust {

class Microclusters {
 public:
  // Whether k clusters of rows with this many features can afford a summary.
  static bool are_affordable(Index k, Index features, bool sparse);
  // How many each of the clusters then keeps.
  static Index per_cluster(Index k, Index features);

  // The means are in float64, and scaled to length 1 if `shape` says that rows are. `share` is
  // the result of `per_cluster`.
  Microclusters(Matrix<double> points, std::vector<double> masses, std::vector<Label> owners,
                Index share, const Rows::Shape& shape);

  [[nodiscard]] Index size() const { return means.size(); }

  // The earlier rows' weight, and their loss within the microclusters.
  struct Past {
    double weight = 0;
    double loss_within = 0;
  };

  struct Intake {
    double loss_within = 0;            // What the batch adds within the microclusters.
    std::vector<double> loss_between;  // What it adds between them and each cluster's centre.
  };

  // Adds each row to a microcluster of its cluster, or to a new one where the old ones serve badly.
  Intake absorb(const Rows& batch, const Weights& batch_weights, const std::vector<Label>& labels,
                MatrixView<double> centers, Past past, Random& random, Team& team);

  // Merges them until no cluster has more than its share, and gives the loss that this adds within.
  double merge_down(Index n_clusters, Team& team);

  Centers means;
  std::vector<double> weights;
  std::vector<Label> clusters;

 private:
  Intake add_sums(const ClusterSums& sums, MatrixView<double> centers, double most_cost,
                  Team& team);
  void append(const double* point, Label cluster);
  void drop_empty();

  Index share_;
};

}  // namespace effclust
