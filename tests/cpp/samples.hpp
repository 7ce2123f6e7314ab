// Data with a known answer, and plain float64 arithmetic to check results with.
#pragma once

#include <set>
#include <vector>

#include "effclust/matrix.hpp"
#include "runtime/random.hpp"

namespace test {

using effclust::Index;
using effclust::Label;
using effclust::Matrix;

// Row i is within `spread` of corner i % k, in each column. The corners are whole numbers.
template <class T>
Matrix<T> groups(Index rows, Index cols, Index k, double spread) {
  effclust::Random random(7);
  Matrix<T> x(rows, cols);
  for (Index i = 0; i < rows; ++i) {
    for (Index j = 0; j < cols; ++j) {
      const Index corner = (i % k * (j + 1)) % (k + j);
      x.row(i)[j] = static_cast<T>(static_cast<double>(corner) + spread * random.uniform());
    }
  }
  return x;
}

inline bool finds_groups(const std::vector<Label>& labels, std::size_t k) {
  for (std::size_t i = k; i < labels.size(); ++i) {
    if (labels[i] != labels[i - k]) return false;
  }
  return std::set<Label>(labels.begin(), labels.end()).size() == k;
}

template <class A, class B>
double square(const A* a, const B* b, Index cols) {
  double total = 0;
  for (Index first = 0; first < 8; ++first) {
    double partial = 0;
    for (Index j = first; j < cols; j += 8) {
      const double difference = static_cast<double>(a[j]) - static_cast<double>(b[j]);
      partial += difference * difference;
    }
    total += partial;
  }
  return total;
}

template <class T>
std::vector<Label> nearest(const Matrix<T>& x, const Matrix<double>& centers) {
  std::vector<Label> labels(x.rows);
  for (Index i = 0; i < x.rows; ++i) {
    double best = INFINITY;
    for (Label c = 0; c < centers.rows; ++c) {
      const double distance = square(x.row(i), centers.row(c), x.cols);
      if (distance < best) labels[i] = c;
      best = std::min(best, distance);
    }
  }
  return labels;
}

template <class T>
Matrix<double> first_rows(const Matrix<T>& x, Index count) {
  Matrix<double> rows(count, x.cols);
  std::copy(x.row(0), x.row(count), rows.row(0));
  return rows;
}

}  // namespace test
