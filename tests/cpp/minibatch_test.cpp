#include "effclust/minibatch.hpp"

#include "check.hpp"
#include "samples.hpp"

namespace {

using namespace effclust;

TEST(minibatch_finds_groups_with_the_same_bits_on_any_number_of_threads) {
  const Matrix<float> x = test::groups<float>(6000, 33, 7, 0.01);
  MiniBatchOptions options;
  options.n_clusters = 7;
  options.n_threads = 1;
  const MiniBatchResult fit = minibatch_kmeans(x.view(), options);
  CHECK(test::finds_groups(fit.labels, 7));
  CHECK(fit.labels == test::nearest(x, fit.centers));
  options.n_threads = 3;
  CHECK(minibatch_kmeans(x.view(), options).centers.values == fit.centers.values);
}

TEST(a_stream_takes_single_rows_after_its_first_batch) {
  const Matrix<double> x = test::groups<double>(60, 4, 3, 0.01);
  MiniBatchOptions options;
  options.n_clusters = 3;
  MiniBatchState state = minibatch_step(MatrixView<double>{x.row(0), 9, 4}, {}, options).state;
  for (Index row = 9; row < x.rows; ++row) {
    state = minibatch_step(MatrixView<double>{x.row(row), 1, 4}, state, options).state;
  }
  CHECK(state.steps == 52 && state.weights == std::vector<double>(3, 20));
  CHECK(test::finds_groups(nearest_centers(x.view(), state.centers), 3));
}

}  // namespace
