// Mini-batch K-means. options.hpp has the rules for ownership, errors and threads.
#pragma once

#include <vector>

#include "effclust/kmeans.hpp"

namespace effclust {

struct MiniBatchOptions : CenterOptions {
  /// Rows drawn for each step. It is at most the number of rows.
  Index batch_size = 1024;
  /// The most epochs, each as many steps as hold the number of rows.
  int max_iter = 100;
  /// Stops once a step's summed squared shift is at most this many times the mean of the columns'
  /// variances. 0 turns this off.
  double tol = 0;
  /// Stops after this many steps in a row that each take under 1% off their batch's loss. Negative
  /// turns this off.
  int max_no_improvement = 10;
  /// Rows to seed on, or 0 to choose. One pass over all rows then offers the farthest ones too.
  Index init_size = 0;
  /// A centre with less than this share of the heaviest one's weight moves elsewhere, if that
  /// lowers the estimated loss. 0 turns this off. In a stream, any centre may move unless it is 0.
  double reassignment_ratio = 0.01;
};

/// What a stream remembers of its rows. Its size does not grow with their number. The fields are
/// for storing it, and only the library gives them meaning.
struct StreamSummary {
  /// Each cluster is kept as a few microclusters: their means, their weights, and that cluster.
  Matrix<double> means;
  std::vector<double> weights;
  std::vector<Label> clusters;
  /// Of the centres that those belong to. It shows whether the caller has changed them.
  std::uint64_t checksum = 0;
  /// How many rows the stream has seen.
  Index rows = 0;
  /// Whether the centres were found in those rows. Given ones wait a while for rows of their own.
  bool seeded = false;
  /// These are for each unit of weight. The loss within the microclusters; that between them and
  /// their centres, at the last refit and since; and the cost of merging two clusters at that
  /// refit.
  double loss_within = 0;
  double loss_between = 0;
  double loss_since_refit = 0;
  double loss_since_restart = 0;
  double cheapest_merger = 0;
};

/// All that a stream needs to go on. It may be stored and resumed.
struct MiniBatchState {
  /// Empty before the first step.
  Matrix<double> centers;
  /// The weight of each centre's rows; under the cosine, the length of their weighted sum. It may
  /// be empty, for centres that have no rows yet.
  std::vector<double> weights;
  Index steps = 0;
  /// Whether centres are rounded to `float`, as the first batch decides.
  bool single_precision = false;
  StreamSummary summary{};
};

struct MiniBatchResult : KMeansResult {
  MiniBatchState state;
};

/// Draws favour small and loose clusters, with weights that undo that, and one step on all rows
/// ends the fit. The result's labels and inertia are exact, and `iterations` counts the epochs
/// begun.
MiniBatchResult minibatch_kmeans(const Dataset& data, const MiniBatchOptions& options);

/// Adds `batch` to a stream, and gives the batch's labels and inertia under the new centres.
///
/// The centres stand for all the rows seen, in whatever order they came: each is the weighted mean
/// of its rows, and they are fitted again to the summary as the loss grows. The first step seeds on
/// its batch, which needs `n_clusters` rows unless there is an `init`. A step costs about two
/// assignments of the batch, and a refit a few of the summary.
MiniBatchResult minibatch_step(const Dataset& batch, const MiniBatchState& state,
                               const MiniBatchOptions& options);

}  // namespace effclust
