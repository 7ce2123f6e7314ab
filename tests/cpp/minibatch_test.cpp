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

TEST(a_sorted_stream_finds_every_group_with_the_same_bits_on_any_number_of_threads) {
  constexpr Index kGroups = 6;
  constexpr Index kRows = 1500;
  for (const Index cols : {3, 40, 5000}) {
    const Index rows = cols < 5000 ? kRows : 10;
    const Matrix<float> x = test::groups<float>(kGroups * rows, cols, kGroups, 0.01);
    const auto run = [&](int threads) {
      MiniBatchOptions options;
      options.n_clusters = kGroups;
      options.n_threads = threads;
      MiniBatchState state;
      for (Index group = 0; group < kGroups; ++group) {
        Matrix<float> batch(0, cols);
        for (Index i = 0; i < rows; ++i) batch.append_row(x.row(i * kGroups + group));
        const MiniBatchResult step = minibatch_step(batch.view(), state, options);
        CHECK(step.labels == test::nearest(batch, step.centers));
        state = step.state;
      }
      return state;
    };
    const MiniBatchState state = run(1);
    CHECK(test::finds_groups(nearest_centers(x.view(), state.centers), kGroups));
    CHECK(state.weights == std::vector(kGroups, static_cast<double>(rows)));
    CHECK(run(3).centers.values == state.centers.values);
  }
}

}  // namespace
