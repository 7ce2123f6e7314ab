#include "effclust/lasso.hpp"

#include "check.hpp"
#include "samples.hpp"

namespace {

using namespace effclust;

TEST(codes_meet_the_optimality_conditions) {
  const Matrix<double> x = test::groups<double>(150, 21, 2, 1);
  for (const LassoSolver solver : {LassoSolver::kCoordinateDescent, LassoSolver::kIsta}) {
    LassoOptions options;
    options.solver = solver;
    options.positive = solver == LassoSolver::kIsta;
    options.tol = 0;
    const Reconstruction result = sparse_reconstruction(x.view(), options);
    CHECK(result.unconverged == 0);
    for (Index i = 0; i < x.rows; ++i) {
      std::vector<double> residual(x.row(i), x.row(i + 1));
      std::vector<double> weights(x.rows);
      result.codes.for_each_in_row(i, [&](Index other, double weight) {
        weights[other] = weight;
        for (Index j = 0; j < x.cols; ++j) residual[j] -= weight * x.row(other)[j];
      });
      CHECK(weights[i] == 0);
      for (Index other = 0; other < x.rows; ++other) {
        const double pull = std::inner_product(residual.begin(), residual.end(), x.row(other), 0.0);
        CHECK(other == i || (options.positive ? pull : std::abs(pull)) < options.alpha + 1e-6);
        CHECK(weights[other] == 0 ||
              test::near(pull, std::copysign(options.alpha, weights[other]), 1e-5));
      }
    }
  }
}

}  // namespace
