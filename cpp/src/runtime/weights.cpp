#include "runtime/weights.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/checks.hpp"

namespace effclust {

Weights::Weights(VectorView<double> given, Index rows) : values_(given.begin(), given.end()) {
  if (given.empty()) return;
  require(given.size == rows, "sample_weight has ", given.size, " values, but X has ", rows,
          " rows.");
  double largest = 0;
  for (Index row = 0; row < rows; ++row) {
    require(given[row] >= 0 && std::isfinite(given[row]), "sample_weight[", row, "] is ",
            given[row], ", but weights must be finite and not negative.");
    largest = std::max(largest, given[row]);
  }
  require(largest > 0, "All sample weights are zero. At least one weight must be positive.");
  unit_ = std::ldexp(1.0, std::ilogb(largest));
  for (double& weight : values_) weight /= unit_;
}

}  // namespace effclust
