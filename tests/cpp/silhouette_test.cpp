#include "effclust/silhouette.hpp"

#include "check.hpp"
#include "samples.hpp"

namespace {

using namespace effclust;

TEST(silhouettes_from_samples_match_those_from_a_plain_matrix) {
  const Matrix<double> x = test::groups<double>(601, 5, 4, 2);
  Matrix<double> plain(x.rows, x.rows);
  for (Index i = 0; i < x.rows; ++i) {
    for (Index j = 0; j < x.rows; ++j)
      plain.row(i)[j] = std::sqrt(test::square(x.row(i), x.row(j), x.cols));
  }
  for (const int k : {2, 4, 400}) {
    std::vector<Label> labels(x.rows);
    for (Label i = 0; i < x.rows; ++i) labels[i] = -(i % k);
    const std::vector<double> fast = silhouette_samples(Samples{x.view()}, labels, {3, {}});
    const std::vector<double> slow = silhouette_samples(Precomputed{plain.view()}, labels);
    for (Index i = 0; i < x.rows; ++i) CHECK(std::abs(fast[i] - slow[i]) < 1e-12);
  }
}

TEST(a_row_alone_has_silhouette_zero) {
  const std::vector<float> line{0, 2, 10, 30};
  const std::vector<Label> labels{7, 7, 3, 12};
  CHECK(
      test::near(silhouette_score(Samples{MatrixView<float>{line.data(), 4, 1}}, labels), 0.3875));
}

}  // namespace
