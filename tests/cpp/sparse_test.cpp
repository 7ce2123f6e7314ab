#include "check.hpp"
#include "effclust/kmeans.hpp"
#include "samples.hpp"

namespace {

using namespace effclust;

TEST(sparse_rows_give_the_dense_fit_and_malformed_ones_are_refused) {
  Matrix<double> x = test::groups<double>(900, 45, 4, 3);
  SparseMatrix packed;
  for (Index i = 0; i < x.rows; ++i) {
    std::vector<Index> columns;
    std::vector<double> values;
    for (Index j = 0; j < x.cols; ++j) {
      if ((i * i + j * j) % 7 != 1) x.row(i)[j] = 0;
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
    CHECK(kmeans(csr, options).centers.values == kmeans(x.view(), options).centers.values);
  }
  columns[5] = x.cols;
  CHECK(test::throws("the columns of row", [&] { kmeans(csr, options); }));
  offsets[3] = -1;
  CHECK(test::throws("the offsets", [&] { kmeans(csr, options); }));
}

}  // namespace
