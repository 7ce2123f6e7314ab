// One pass of fuzzy c-means over dense rows. Distances, memberships and sums are fused for each
// batch, so no n x k array is stored.
#pragma once

#include <optional>
#include <vector>

#include "distance/dense_rows.hpp"
#include "runtime/weights.hpp"

namespace effclust {

// Sums over rows, with w a row's weight and u its membership.
struct Pull {
  Matrix<double> offsets;      // For each centre c, of w u^m (x - c).
  std::vector<double> totals;  // For each centre, of w u^m.
  double objective = 0;
  double sharpness = 0;  // Of w u^2, over the centres too.
  double weight = 0;
  double nearest = INFINITY;  // No squared distance is smaller.

  Pull() = default;
  Pull(Index k, Index cols) : offsets(k, cols), totals(k) {}
  void add(const Pull& other);
};

// Also writes the memberships, if there is an `out`; then it sums only the objective.
Pull pull_of(const Dataset& data, const Weights& weights, MatrixView<double> centers, double m,
             Team& team, std::optional<Output> out = {});

}  // namespace effclust
