#include "effclust/kmeans.hpp"

#include "check.hpp"
#include "samples.hpp"

namespace {

using namespace effclust;

template <class T>
std::vector<Label> plain_lloyd(const Matrix<T>& x, Matrix<double> centers, int steps) {
  for (int step = 0; step < steps; ++step) {
    const std::vector<Label> labels = test::nearest(x, centers);
    Matrix<double> sums(centers.rows, x.cols);
    std::vector<double> counts(centers.rows);
    for (Index i = 0; i < x.rows; ++i) {
      ++counts[labels[i]];
      for (Index j = 0; j < x.cols; ++j) sums.row(labels[i])[j] += x.row(i)[j];
    }
    for (Index c = 0; c < centers.rows; ++c) {
      CHECK(counts[c] > 0);
      for (Index j = 0; j < x.cols; ++j) {
        centers.row(c)[j] = static_cast<T>(sums.row(c)[j] / counts[c]);
      }
    }
  }
  return test::nearest(x, centers);
}

template <class T>
void check_against_plain_lloyd(Index rows, Index cols, int k) {
  const Matrix<T> x = test::groups<T>(rows, cols, 3, 4);
  KMeansOptions options;
  options.n_clusters = k;
  options.init = [&](int /*start*/) { return test::first_rows(x, k); };
  options.max_iter = 4;
  options.tol = 0;
  const std::vector<Label> expected = plain_lloyd(x, options.init(0), options.max_iter);
  const KMeansResult first = kmeans(x.view(), options);
  for (const Algorithm algorithm : {Algorithm::kAuto, Algorithm::kLloyd, Algorithm::kElkan}) {
    for (const int threads : {1, 3}) {
      options.algorithm = algorithm;
      options.n_threads = threads;
      const KMeansResult fit = kmeans(x.view(), options);
      CHECK(fit.labels == expected);
      CHECK(fit.centers.values == first.centers.values);
      CHECK(fit.inertia == first.inertia);
    }
  }
  CHECK(nearest_centers(x.view(), first.centers) == expected);
  CHECK(inertia(x.view(), first.centers) == first.inertia);
}

TEST(kmeans_follows_a_plain_lloyd_on_awkward_shapes) {
  struct Shape {
    Index rows, cols;
    int k;
  };
  for (const Shape shape : {Shape{1, 1, 1},
                            {400, 1, 5},
                            {9000, 3, 11},
                            {8300, 3, 20},
                            {8200, 2, 256},
                            {37, 5, 37},
                            {700, 9, 1},
                            {900, 17, 140},
                            {1200, 29, 50},
                            {500, 103, 35}}) {
    check_against_plain_lloyd<float>(shape.rows, shape.cols, shape.k);
    check_against_plain_lloyd<double>(shape.rows, shape.cols, shape.k);
  }
}

TEST(ties_go_to_the_lower_centre) {
  Matrix<float> x = test::groups<float>(300, 40, 3, 2);
  for (float& value : x.values) value = std::floor(value);
  Matrix<double> centers = test::first_rows(x, 200);
  std::copy(centers.row(0), centers.row(50), centers.row(150));
  CHECK(nearest_centers(x.view(), centers) == test::nearest(x, centers));
}

TEST(seeding_finds_separate_groups_and_skips_weightless_rows) {
  const Matrix<float> x = test::groups<float>(6000, 30, 6, 0.001);
  std::vector<double> weights(x.rows, 1);
  std::fill_n(weights.begin(), 3000, 0);
  PlusPlusOptions options;
  options.n_clusters = 6;
  options.sample_weight = weights;
  std::set<Index> found;
  for (const Index row : kmeans_plusplus(x.view(), options)) {
    CHECK(row >= 3000);
    found.insert(row % 6);
  }
  CHECK(found.size() == 6);
}

TEST(progress_and_cancelling_reach_the_caller) {
  const Matrix<double> x = test::groups<double>(20'000, 4, 1, 1);
  KMeansOptions options;
  options.n_init = 2;
  std::vector<int> iterations;
  options.on_progress = [&](const Progress& now) {
    iterations.push_back(now.iteration);
    return now.iteration == 2;
  };
  const KMeansResult fit = kmeans(x.view(), options);
  CHECK(iterations == std::vector{0, 1, 2, 0, 1, 2});
  CHECK(!fit.converged && fit.labels == test::nearest(x, fit.centers));

  options.should_cancel = [&] { return iterations.size() > 7; };
  CHECK(test::throws<Cancelled>("cancelled", [&] { kmeans(x.view(), options); }));
}

TEST(kmeans_names_what_it_refuses) {
  Matrix<double> x = test::groups<double>(5, 2, 2, 1);
  KMeansOptions options;
  const auto fit = [&] { kmeans(x.view(), options); };
  CHECK(test::throws("n_clusters=8", fit));
  options.n_clusters = 2;
  x.row(3)[1] = NAN;
  CHECK(test::throws("NaN, first in row 3", fit));
  options.max_iter = 0;
  CHECK(test::throws("max_iter=0", fit));
  CHECK(test::throws("shape (0, 0)", [] { kmeans(MatrixView<float>{}, {}); }));
}

}  // namespace
