#include "effclust/distances.hpp"

#include "check.hpp"
#include "samples.hpp"

namespace {

using namespace effclust;

template <class T>
double plain_distance(const T* a, const double* b, Index cols, Metric metric) {
  double sum = 0;
  double largest = 0;
  double product = 0;
  for (Index j = 0; j < cols; ++j) {
    sum += std::abs(a[j] - b[j]);
    largest = std::max(largest, std::abs(a[j] - b[j]));
    product += a[j] * b[j];
  }
  const std::vector<double> zeros(cols);
  const double lengths = test::square(a, zeros.data(), cols) * test::square(b, zeros.data(), cols);
  if (metric == Metric::kManhattan) return sum;
  if (metric == Metric::kChebyshev) return largest;
  if (metric == Metric::kCosine) return 1 - product / std::sqrt(lengths);
  const double square = test::square(a, b, cols);
  return metric == Metric::kEuclidean ? std::sqrt(square) : square;
}

template <class T>
void check_every_metric(Index cols) {
  const Matrix<T> x = test::groups<T>(77, cols, 3, 2);
  const Matrix<double> points = test::first_rows(x, 35);
  for (const Metric metric : {Metric::kEuclidean, Metric::kSquaredEuclidean, Metric::kManhattan,
                              Metric::kChebyshev, Metric::kCosine}) {
    Matrix<T> out(x.rows, points.rows);
    distances(x.view(), points, metric, out.row(0));
    for (Index i = 0; i < x.rows; ++i) {
      for (Index j = 0; j < points.rows; ++j) {
        const double expected = plain_distance(x.row(i), points.row(j), cols, metric);
        CHECK(std::abs(out.row(i)[j] - expected) <= 1e-5 * (expected + 0.01));
        CHECK(i != j || out.row(i)[j] == 0);
      }
    }
  }
}

TEST(distances_match_plain_ones_at_any_width) {
  for (const Index cols : {1, 2, 3, 4, 7, 8, 9, 16, 21, 70}) {
    check_every_metric<float>(cols);
    check_every_metric<double>(cols);
  }
}

}  // namespace
