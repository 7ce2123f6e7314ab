// Fuzzy c-means, for dense samples. options.hpp has the rules for ownership, errors and threads.
#pragma once

#include <functional>
#include <vector>

#include "effclust/matrix.hpp"
#include "effclust/options.hpp"

namespace effclust {

enum class FuzzySeeding {
  kKMeans,    ///< The centres of a K-means fit.
  kPlusPlus,  ///< Greedy k-means++.
  kRandom,    ///< Distinct rows, drawn by weight.
};

struct FuzzyOptions : FitOptions {
  /// The fuzzifier, above 1. With 0 it is 2 if that keeps the centres apart, and otherwise m - 1
  /// is halved until they stay apart.
  double m = 0;
  FuzzySeeding seeding = FuzzySeeding::kKMeans;
  /// If set, gives each start's `n_clusters` centres in place of `seeding`.
  std::function<Matrix<double>(int start)> init;
  /// The number of starts. The first chooses m, and the one with the least objective is kept.
  int n_init = 1;
  int max_iter = 300;
  /// A start ends once the centres' summed squared shift is at most this many times the mean of
  /// the columns' variances, and the step has taken at most this share off the objective.
  double tol = 1e-6;
  /// One non-negative weight a row, or empty for equal weights.
  VectorView<double> sample_weight;
};

struct FuzzyResult {
  /// Unless the samples are `double`, these convert to `float` without loss.
  Matrix<double> centers;
  /// Each row's nearest centre, which has its largest membership.
  std::vector<Label> labels;
  double m = 0;
  /// The weighted sum of membership^m times squared distance.
  double objective = 0;
  /// The weighted mean of the rows' sums of squared memberships, from 1 / k to 1.
  double partition_coefficient = 0;
  int iterations = 0;
  /// Two centres are under half as far apart as the means of the rows nearest to them, or one is
  /// nearest to no row: m is too large for the data.
  bool collapsed = false;
  int clusters_found = 0;
};

/// Holds no n x k array. `fuzzy_memberships` gives the memberships for the result's centres.
FuzzyResult fuzzy_cmeans(const Dataset& data, const FuzzyOptions& options);

/// Writes row i's membership of cluster c to `out[i * centers.rows + c]`.
void fuzzy_memberships(const Dataset& data, MatrixView<double> centers, double m, Output out,
                       const RunOptions& options = {});

double fuzzy_objective(const Dataset& data, MatrixView<double> centers, double m,
                       VectorView<double> sample_weight = {}, const RunOptions& options = {});

}  // namespace effclust
