#include "effclust/fuzzy.hpp"

#include "check.hpp"
#include "samples.hpp"

namespace {

using namespace effclust;

template <class T>
Matrix<double> plain_memberships(const Matrix<T>& x, const Matrix<double>& centers, double m) {
  Matrix<double> u(x.rows, centers.rows);
  for (Index i = 0; i < x.rows; ++i) {
    double total = 0;
    for (Index c = 0; c < centers.rows; ++c) {
      u.row(i)[c] = std::pow(test::square(x.row(i), centers.row(c), x.cols), -1 / (m - 1));
      total += u.row(i)[c];
    }
    for (Index c = 0; c < centers.rows; ++c) u.row(i)[c] /= total;
  }
  return u;
}

template <class T>
void check_one_step(Index cols, int k, double m) {
  const Matrix<T> x = test::groups<T>(1003, cols, k, 1);
  Matrix<double> start = test::first_rows(x, k);
  for (double& value : start.values) value = static_cast<T>(value + 0.25);
  const Matrix<double> u = plain_memberships(x, start, m);
  Matrix<T> memberships(x.rows, k);
  fuzzy_memberships(x.view(), start, m, memberships.row(0));
  for (std::size_t i = 0; i < u.values.size(); ++i) {
    CHECK(std::abs(memberships.values[i] - u.values[i]) < 1e-5);
  }

  FuzzyOptions options;
  options.n_clusters = k;
  options.m = m;
  options.max_iter = 1;
  options.init = [&](int /*start*/) { return start; };
  const FuzzyResult fit = fuzzy_cmeans(x.view(), options);
  CHECK(fit.labels == test::nearest(x, fit.centers));
  CHECK(fit.objective == fuzzy_objective(x.view(), fit.centers, m));
  for (Index at = 0; at < k * cols; ++at) {
    double sum = 0;
    double total = 0;
    for (Index i = 0; i < x.rows; ++i) {
      const double pull = std::pow(u.row(i)[at / cols], m);
      sum += pull * x.row(i)[at % cols];
      total += pull;
    }
    CHECK(test::near(fit.centers.values[at], sum / total, 1e-5));
  }
}

TEST(a_fuzzy_step_is_the_textbook_one) {
  for (const Index cols : {1, 3, 5, 9, 19}) {
    for (const double m : {1.4, 2.0}) {
      check_one_step<float>(cols, 13, m);
      check_one_step<double>(cols, 3, m);
    }
  }
}

TEST(the_default_m_falls_until_the_centres_stay_apart) {
  const Matrix<float> noise = test::groups<float>(400, 60, 1, 1);
  FuzzyOptions options;
  options.n_clusters = 3;
  const FuzzyResult chosen = fuzzy_cmeans(noise.view(), options);
  CHECK(chosen.m < 2 && !chosen.collapsed);
  options.m = 2;
  CHECK(fuzzy_cmeans(noise.view(), options).collapsed);
}

}  // namespace
