#include "runtime/weights.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "runtime/checks.hpp"

namespace effclust {

double Weights::unit_of(VectorView<double> given) {
  double largest = given.empty() ? 1 : std::numeric_limits<double>::denorm_min();
  for (Index row = 0; row < given.size; ++row) {
    if (given[row] < 0 || !std::isfinite(given[row])) {
      throw BadRow(
          sentence("sample_weight must be finite and not negative, but holds ", given[row]), row);
    }
    largest = std::max(largest, given[row]);
  }
  return std::ldexp(1.0, std::ilogb(largest));
}

Weights::Weights(VectorView<double> given, Index rows, std::optional<double> shared_unit)
    : values_(given.begin(), given.end()), unit_(shared_unit.value_or(unit_of(given))) {
  if (given.empty() && unit_ == 1) return;
  if (given.empty()) values_.assign(rows, 1);
  require(length(values_) == rows, "sample_weight has ", given.size, " values, but X has ", rows,
          " rows.");
  if (!shared_unit) require_some_weight(*std::max_element(values_.begin(), values_.end()));
  // Products of a smaller weight would lose their digits to underflow.
  constexpr double kLeastWeight = 0x1p-900;
  for (Index row = rows - 1; row >= 0; --row) {
    if (values_[row] == 0) continue;
    values_[row] /= unit_;
    if (values_[row] >= kLeastWeight) {
      least_ = std::min(least_, values_[row]);
    } else {
      values_[row] = 0;
      first_lost_ = row;
    }
  }
}

void Weights::require_none_lost() const {
  if (first_lost_ < 0) return;
  throw BadRow(
      "sample_weight spans too wide a range: some clusters would have to be made of rows that "
      "weigh under 1e-270 of the heaviest",
      first_lost_);
}

}  // namespace effclust
