// A Cholesky factor that gains and loses one variable at a time, each in quadratic time.
#pragma once

#include <cmath>
#include <vector>

#include "runtime/ranges.hpp"

namespace effclust {

class GrowingCholesky {
 public:
  void clear() { size_ = 0; }

  // `entry(j)` is the new variable's entry with variable j. The pivot is kept at or above `floor`.
  template <class Entry>
  void append(const Entry& entry, double diagonal, double floor) {
    lower_.resize(std::max(length(lower_), start(size_ + 1)));
    inverse_pivots_.resize(size_ + 1);
    double* added = row(size_);
    for (Index j = 0; j < size_; ++j) added[j] = entry(j);
    solve_lower(added);
    for (Index j = 0; j < size_; ++j) diagonal -= added[j] * added[j];
    added[size_] = std::sqrt(std::max(diagonal, floor));
    inverse_pivots_[size_] = 1 / added[size_];
    ++size_;
  }

  // Each later row moves up with one entry too many, which a rotation of two columns clears.
  void remove(Index variable) {
    for (Index j = variable; j + 1 < size_; ++j) {
      const double a = row(j + 1)[j];
      const double b = row(j + 1)[j + 1];
      const double inverse = 1 / std::sqrt(a * a + b * b);
      for (Index i = j + 1; i < size_; ++i) {
        double* pair = row(i) + j;
        const double first = (a * pair[0] + b * pair[1]) * inverse;
        pair[1] = (a * pair[1] - b * pair[0]) * inverse;
        pair[0] = first;
      }
      std::copy_n(row(j + 1), j + 1, row(j));
      inverse_pivots_[j] = inverse;
    }
    --size_;
  }

  void solve(double* values) {
    solve_lower(values);
    for (Index i = size_ - 1; i >= 0; --i) {
      const double value = values[i] *= inverse_pivots_[i];
      const double* entries = row(i);
      for (Index j = 0; j < i; ++j) values[j] -= entries[j] * value;
    }
  }

 private:
  static Index start(Index i) { return i * (i + 1) / 2; }
  double* row(Index i) { return &lower_[start(i)]; }

  void solve_lower(double* values) {
    for (Index i = 0; i < size_; ++i) {
      const double* entries = row(i);
      double value = values[i];
      for (Index j = 0; j < i; ++j) value -= entries[j] * values[j];
      values[i] = value * inverse_pivots_[i];
    }
  }

  Index size_ = 0;
  std::vector<double> lower_;  // Row by row, without the zeros.
  std::vector<double> inverse_pivots_;
};

}  // namespace effclust
