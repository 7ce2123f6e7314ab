#include "effclust/lasso.hpp"

#include "lasso/coder.hpp"

namespace effclust {

Reconstruction sparse_reconstruction(const Dataset& data, const LassoOptions& options) {
  Team team(options);
  const DenseRows<double> rows(data, Metric::kEuclidean, team);
  rows.require_all_finite(team);
  const auto* stored = std::get_if<MatrixView<double>>(&data);
  const Matrix<double> widened = stored ? Matrix<double>{} : rows.gather(indices({0, rows.size()}));
  const std::vector<Code> codes =
      Coder(stored ? *stored : widened.view(), options, rows.size(), team).code_own_rows();
  return {to_matrix(codes, rows.size()),
          std::count_if(codes.begin(), codes.end(), [](const Code& c) { return !c.converged; })};
}

}  // namespace effclust
