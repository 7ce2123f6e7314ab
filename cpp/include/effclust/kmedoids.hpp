// K-medoids. options.hpp has the rules for ownership, errors and threads.
#pragma once

#include <string>
#include <vector>

#include "effclust/dissimilarity.hpp"
#include "effclust/matrix.hpp"
#include "effclust/options.hpp"

namespace effclust {

enum class MedoidMethod {
  kAuto,       ///< FasterPAM if the matrix is given or takes under 850 MB, else sampled.
  kFasterPam,  ///< Makes each swap that helps as soon as it is found.
  kPam,        ///< Makes the best of all swaps in each iteration.
  kAlternate,  ///< Assigns rows, then takes each cluster's most central row. Keeps no matrix.
  kSampled,    ///< Swaps on weighted samples, then refines on all rows. Keeps no matrix.
};

enum class MedoidSeeding {
  kAuto,      ///< BUILD for PAM, else k-medoids++.
  kPlusPlus,  ///< Greedy, drawing rows by their loss.
  kRandom,    ///< Distinct rows, drawn by weight.
  kBuild,     ///< PAM's: always the row that lowers the loss most.
};

struct KMedoidsOptions : FitOptions {
  MedoidMethod method = MedoidMethod::kAuto;
  MedoidSeeding seeding = MedoidSeeding::kAuto;
  /// If not empty, `n_clusters` distinct row numbers to start from, in place of `seeding`.
  VectorView<Index> init;
  /// The number of starts; the best one is kept. A start without chance in it is run once.
  int n_init = 1;
  /// The most passes over the candidates. With 0, the result is the start.
  int max_iter = 300;
  /// One non-negative weight a row, or empty. No row of weight 0 is chosen while others are left.
  VectorView<double> sample_weight;
};

struct KMedoidsResult {
  std::vector<Index> medoids;
  /// Each row's nearest medoid, as a place in `medoids`; a tie goes to the lower one.
  std::vector<Label> labels;
  /// The weighted sum of all rows' distances to their medoids.
  double inertia = 0;
  int iterations = 0;
  /// Less than `n_clusters` only if there are no more distinct rows of positive weight.
  int clusters_found = 0;
  /// If not empty, why a `Precomputed` matrix does not look like one of distances.
  std::string doubt;
};

KMedoidsResult kmedoids(const Dissimilarity& source, const KMedoidsOptions& options);

struct MedoidAssignment {
  std::vector<Label> labels;
  double inertia = 0;
};

/// Gives new samples to the nearest of some points, as `kmedoids` gives its own to the medoids.
MedoidAssignment nearest_medoids(const Samples& samples, MatrixView<double> medoids,
                                 VectorView<double> sample_weight = {},
                                 const RunOptions& options = {});

/// The same from a matrix of costs, with a row for each sample and a column for each medoid.
MedoidAssignment nearest_medoids(MatrixView<double> costs, VectorView<double> sample_weight = {});

}  // namespace effclust
