#include "kmeans/centers.hpp"

#include "runtime/checks.hpp"

namespace effclust {

Centers::Centers(Matrix<double> start, const Rows::Shape& shape)
    : shape_(shape), returned_(std::move(start)) {
  if (rescaled()) directions_ = Matrix<double>(size(), cols());
  for (Index c = 0; c < size(); ++c) place(c, returned_.row(c));
}

double Centers::place(Index center, double* point) {
  if (rescaled()) {
    // Rows that cancel out favour no direction, so the old one is as good as any.
    if (length_of(point, cols()) == 0) return 0;
    normalize(point, cols());
  }
  if (shape_.single_precision) {
    for (Index j = 0; j < cols(); ++j) point[j] = static_cast<float>(point[j]);
  }
  const double shift = exact_square(point, returned_.row(center), cols());
  if (point != returned_.row(center)) std::copy_n(point, cols(), returned_.row(center));
  if (rescaled()) {
    std::copy_n(point, cols(), directions_.row(center));
    normalize(directions_.row(center), cols());
  }
  return shift;
}

Centers checked_centers(Matrix<double> init, Index n_clusters, const Rows::Shape& shape) {
  const auto require_match = [&](bool matches, const char* what, Index expected) {
    require(matches, "The shape of the initial centers (", init.rows, ", ", init.cols,
            ") does not match the number of ", what, " ", expected, ".");
  };
  require_match(init.rows == n_clusters, "clusters", n_clusters);
  require_match(init.cols == shape.cols, "features of the data", shape.cols);
  require(length(init.values) == init.rows * init.cols, "init holds too few or too many values.");
  require_points(init, shape.cols, "init");
  Centers centers(std::move(init), shape);
  require_points(centers.view(), shape.cols, "init, rounded to the precision of X,");
  return centers;
}

Weights fitting_weights(const Rows& rows, VectorView<double> given, bool may_all_be_zero) {
  Weights weights(given, rows.size(), may_all_be_zero);
  for (Index row = 0; rows.shape().unit_length && row < rows.size(); ++row) {
    if (rows.lacks_direction(row)) weights.leave_out(row, rows.size());
  }
  return weights;
}

double finish_labels(const Rows& rows, double total_square, const Weights& weights,
                     VectorView<double> given, std::vector<Label>& labels) {
  double loss = weights.restore(total_square);
  if (!rows.shape().unit_length) return loss;
  loss /= 2;
  for (Index row = 0; row < rows.size(); ++row) {
    if (!rows.lacks_direction(row)) continue;
    labels[row] = 0;
    loss += given.empty() ? 1 : given[row];
  }
  return loss;
}

}  // namespace effclust
