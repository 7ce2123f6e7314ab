#include "check.hpp"
#include "effclust/kmeans.hpp"
#include "samples.hpp"

namespace {

using namespace effclust;

// Keeps one value in `sparsity`, and adds `offset` to one column.
void check_against_dense(Index rows, Index cols, Index sparsity, double offset) {
  Matrix<double> x = test::groups<double>(rows, cols, 4, 3);
  SparseMatrix packed;
  for (Index i = 0; i < x.rows; ++i) {
    std::vector<Index> columns;
    std::vector<double> values;
    for (Index j = 0; j < x.cols; ++j) {
      if ((i * i + j * j) % sparsity != 1) x.row(i)[j] = 0;
      if (j == 9) x.row(i)[j] += offset;
      if (x.row(i)[j] == 0) continue;
      columns.push_back(j);
      values.push_back(x.row(i)[j]);
    }
    packed.append_row(columns, values);
  }
  std::vector<std::int64_t> columns(packed.columns.begin(), packed.columns.end());
  std::vector<std::int64_t> offsets(packed.offsets.begin(), packed.offsets.end());
  const CsrView<double, std::int64_t> csr{
      packed.values.data(), columns.data(), offsets.data(), x.rows, x.cols, offsets.back()};
  KMeansOptions options;
  options.n_clusters = 70;
  for (const Metric metric : {Metric::kEuclidean, Metric::kCosine}) {
    options.metric = metric;
    const KMeansResult fit = kmeans(csr, options);
    CHECK(fit.centers.values == kmeans(x.view(), options).centers.values);
    PredictOptions predict;
    predict.metric = metric;
    CHECK(nearest_centers(csr, fit.centers, predict) == fit.labels);
  }
  columns[5] = x.cols;
  CHECK(test::throws("the columns of row", [&] { kmeans(csr, options); }));
  offsets[3] = -1;
  CHECK(test::throws("the offsets", [&] { kmeans(csr, options); }));
}

TEST(sparse_rows_give_the_dense_fit_and_malformed_ones_are_refused) {
  check_against_dense(900, 45, 7, 0);
  check_against_dense(900, 45, 7, 2000);
  check_against_dense(200, 3000, 2999, 2000);  // Most columns are empty.
}

}  // namespace
