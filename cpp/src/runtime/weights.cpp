#include "runtime/weights.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/checks.hpp"

namespace effclust {

Weights::Weights(VectorView<double> given, Index rows, bool may_all_be_zero)
    : values_(given.begin(), given.end()) {
  if (given.empty()) return;
  require(given.size == rows, "sample_weight has ", given.size, " values, but X has ", rows,
          " rows.");
  double largest = 0;
  for (Index row = 0; row < rows; ++row) {
    if (given[row] < 0 || !std::isfinite(given[row])) {
      throw BadRow(
          sentence("sample_weight must be finite and not negative, but holds ", given[row]), row);
    }
    largest = std::max(largest, given[row]);
  }
  if (largest == 0 && may_all_be_zero) return;
  require_some_weight(largest);
  unit_ = std::ldexp(1.0, std::ilogb(largest));
  for (double& weight : values_) weight /= unit_;
}

}  // namespace effclust
