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
  /// lowers the estimated loss. 0 turns this off.
  double reassignment_ratio = 0.01;
};

/// All that a stream needs to go on. It may be stored and resumed.
struct MiniBatchState {
  /// Empty before the first step.
  Matrix<double> centers;
  /// The weight that each centre has taken in.
  std::vector<double> weights;
  Index steps = 0;
  /// Whether centres are rounded to `float`, as the first batch decides.
  bool single_precision = false;
};

struct MiniBatchResult : KMeansResult {
  MiniBatchState state;
};

/// Draws favour small and loose clusters, with weights that undo that, and one step on all rows
/// ends the fit. The result's labels and inertia are exact, and `iterations` counts the epochs
/// begun.
MiniBatchResult minibatch_kmeans(const Dataset& data, const MiniBatchOptions& options);

/// One step from `state` on all of `batch`, and the batch's labels and inertia after it. The first
/// step seeds on its batch; later ones take any number of rows.
MiniBatchResult minibatch_step(const Dataset& batch, const MiniBatchState& state,
                               const MiniBatchOptions& options);

}  // namespace effclust
