// Exact K-means. options.hpp has the rules for ownership, errors and threads.
#pragma once

#include <functional>
#include <vector>

#include "effclust/matrix.hpp"
#include "effclust/options.hpp"

namespace effclust {

enum class Seeding {
  kPlusPlus,  ///< Greedy k-means++.
  kRandom,    ///< Distinct rows, drawn by weight.
};

/// How rows find their nearest centre. Each gives the same bits.
enum class Algorithm {
  kAuto,   ///< Bounds on groups of centres, as many as pay off and fit in memory.
  kLloyd,  ///< No bounds.
  kElkan,  ///< A bound for every row and centre.
};

/// What K-means and its mini-batch form share.
struct CenterOptions : FitOptions {
  /// `kEuclidean`, or `kCosine` for spherical K-means. There, centres have unit length, the loss
  /// is the cosine distance, and a row of zeros moves no centre and gets label 0.
  Metric metric = Metric::kEuclidean;
  Seeding seeding = Seeding::kPlusPlus;
  /// If set, gives each start's `n_clusters` centres in place of `seeding`.
  std::function<Matrix<double>(int start)> init;
  /// The number of starts; the best one is kept. 0 means 1 for k-means++ and `init`, and several
  /// for random seeding.
  int n_init = 0;
  /// One non-negative weight a row, or empty for equal weights.
  VectorView<double> sample_weight;
};

struct KMeansOptions : CenterOptions {
  Algorithm algorithm = Algorithm::kAuto;
  int max_iter = 300;
  /// A start ends once the centres' summed squared shift is at most this many times the mean of
  /// the columns' variances, and the next step would take at most 10 `tol` of the loss off. Once
  /// that has failed, it must be `tol` / 10. With 0 a start ends when no label changes.
  double tol = 1e-4;
  /// After convergence, add centres where the loss is largest and merge away the least useful, for
  /// as long as that helps. Its steps are neither counted nor reported.
  bool refine = false;
};

struct KMeansResult {
  /// Unless the samples are `double`, these convert to `float` without loss.
  Matrix<double> centers;
  /// Each row's nearest centre; a tie goes to the lower index.
  std::vector<Label> labels;
  /// The weighted loss of `centers`.
  double inertia = 0;
  int iterations = 0;
  bool converged = false;
  /// Less than `n_clusters` only if there are no more distinct rows of positive weight.
  int clusters_found = 0;
};

KMeansResult kmeans(const Dataset& data, const KMeansOptions& options);

struct PlusPlusOptions : RunOptions {
  int n_clusters = 8;
  std::uint64_t seed = 0;
  /// Candidates tried for each centre. 0 means 2 + ln(n_clusters).
  int n_local_trials = 0;
  VectorView<double> sample_weight;
};

/// The distinct row numbers that greedy k-means++ picks.
std::vector<Index> kmeans_plusplus(const Dataset& data, const PlusPlusOptions& options);

struct PredictOptions : RunOptions {
  /// `kEuclidean` or `kCosine`.
  Metric metric = Metric::kEuclidean;
};

/// Each row's nearest centre; a tie goes to the lower index.
std::vector<Label> nearest_centers(const Dataset& data, Points centers,
                                   const PredictOptions& options = {});

/// The weighted loss of giving each row to its nearest centre.
double inertia(const Dataset& data, Points centers, VectorView<double> sample_weight = {},
               const PredictOptions& options = {});

}  // namespace effclust
