// Each sample as a sparse sum of the others. options.hpp has the rules for ownership, errors and
// threads.
#pragma once

#include "effclust/matrix.hpp"
#include "effclust/options.hpp"

namespace effclust {

/// How a row's problem is solved on its working set. An exact active-set method finishes either.
enum class LassoSolver {
  kCoordinateDescent,
  kIsta,  ///< With FISTA's momentum.
};

struct LassoOptions : RunOptions {
  /// The weight of the L1 norm, above 0.
  double alpha = 0.1;
  double ridge = 0;
  /// Multiplies `alpha`, for each row, by its largest inner product with another.
  bool relative = false;
  /// Keeps the weights from being negative.
  bool positive = true;
  /// If not 0, a row is built from only this many others, those of largest inner product.
  int n_neighbors = 0;
  LassoSolver solver = LassoSolver::kCoordinateDescent;
  /// A row is solved once its duality gap is at most `tol` times its squared length.
  double tol = 1e-10;
  /// The most sweeps, gradient steps and active-set steps for one row.
  int max_iter = 10'000;
};

struct Reconstruction {
  /// Row i holds the weights of the other rows in sample i.
  SparseMatrix codes;
  /// How many rows reached `max_iter` first.
  Index unconverged = 0;
};

/// For each dense row x, minimises |x - Bw|^2 / 2 + alpha |w|_1 + ridge |w|^2 / 2, where B holds
/// the other rows. It works in float64, in memory that is linear in the rows beyond 134 MB.
Reconstruction sparse_reconstruction(const Dataset& data, const LassoOptions& options = {});

}  // namespace effclust
