// Checked sample weights.
#pragma once

#include <optional>
#include <vector>

#include "runtime/ranges.hpp"

namespace effclust {

// Weights are divided by a power of two that brings the largest near 1. That is exact, and keeps
// their scale from overflowing or underflowing any product.
class Weights {
 public:
  // Every row weighs 1.
  Weights() = default;
  // So it does if `given` is empty. Rows that are a part of more share the unit of the whole, and
  // may all weigh 0.
  Weights(VectorView<double> given, Index rows, std::optional<double> shared_unit = {});

  // That power of two. It refuses weights that are negative or not finite.
  static double unit_of(VectorView<double> given);

  double operator[](Index row) const { return values_.empty() ? 1 : values_[row]; }
  [[nodiscard]] bool uniform() const { return values_.empty(); }

  [[nodiscard]] double total(Range range) const {
    return uniform()
               ? static_cast<double>(range.size())
               : std::accumulate(values_.data() + range.begin, values_.data() + range.end, 0.0);
  }

  template <class T>
  void write(Range range, T* out) const {
    if (uniform()) {
      std::fill_n(out, range.size(), 1);
    } else {
      std::copy_n(&values_[range.begin], range.size(), out);
    }
  }

  [[nodiscard]] std::vector<double> spelled_out(Index rows) const {
    return uniform() ? std::vector<double>(rows, 1) : values_;
  }

  // Sets the weight of one of `rows` to 0.
  void leave_out(Index row, Index rows) {
    values_.resize(rows, 1);
    values_[row] = 0;
  }

  // The least weight that is not 0, as a share of about the largest.
  [[nodiscard]] double least() const { return least_; }
  // Refuses weights of which some were too small beside the largest to count as more than 0.
  void require_none_lost() const;

  // A weighted sum in the caller's units.
  [[nodiscard]] double restore(double sum) const { return sum * unit_; }

 private:
  std::vector<double> values_;
  double unit_ = 1;
  double least_ = 1;
  Index first_lost_ = -1;
};

}  // namespace effclust
