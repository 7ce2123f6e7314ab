#include "distance/rows.hpp"

#include <Eigen/Core>

#include "distance/dense_rows.hpp"
#include "distance/sparse_rows.hpp"
#include "kernels/dispatch.hpp"
#include "runtime/checks.hpp"
#include "runtime/limits.hpp"

namespace effclust {
namespace {

[[noreturn]] void refuse_value(const char* name, double value, Index row) {
  throw BadRow(sentence("Input ", name, " contains ", std::isnan(value) ? "NaN" : "infinity"), row);
}

}  // namespace

Matrix<double> Rows::gather(const std::vector<Index>& rows) const {
  Matrix<double> points(length(rows), cols());
  for (Index i = 0; i < points.rows; ++i) read(rows[i], points.row(i));
  return points;
}

void Rows::scale_to_unit_length(const std::function<double(Index)>& length_of, Team& team) {
  std::vector<double> inverses(size());
  team.for_ranges(size(), cycles(), [&](Range range, int /*worker*/) {
    for (Index row = range.begin; row < range.end; ++row) {
      const double row_length = length_of(row);
      require_finite(row_length);
      inverses[row] = std::isnormal(row_length) ? 1 / row_length : 0;
    }
  });
  inverse_lengths_ = std::make_shared<const std::vector<double>>(std::move(inverses));
  shape_.unit_length = true;
}

void Rows::refuse_values() const {
  for (Index row = 0; row < shape_.rows; ++row) {
    if (const double value = first_non_finite(row); value != 0) refuse_value("X", value, row);
  }
  refuse_size("X");
}

std::unique_ptr<Rows> make_rows(const Dataset& data, Metric metric, Team& team) {
  require(metric == Metric::kEuclidean || metric == Metric::kCosine,
          "The metric must be Euclidean or cosine.");
  if (is_sparse(data)) return std::make_unique<SparseRows>(data, metric, team);
  // Scaled rows are not floats, and the exact distance needs all their digits.
  if (metric == Metric::kCosine || std::holds_alternative<MatrixView<double>>(data)) {
    return std::make_unique<DenseRows<double>>(data, metric, team);
  }
  return std::make_unique<DenseRows<float>>(data, metric, team);
}

double spare_bytes_for(const Rows& rows) {
  // Labels, weights and the sums' ranges take the rest of the promised 96 bytes a row.
  constexpr double kBytesPerRow = 56;
  return spare_memory(0.5 * rows.shape().bytes + kBytesPerRow * static_cast<double>(rows.size()));
}

double exact_square(const double* a, const double* b, Index cols) {
  double square = 0;
  kernels::active().f64.exact_squares(&a, &b, 1, cols, &square);
  return square;
}

double length_of(const double* values, Index size) {
  return length_from([&](double scale, double* partial) {
    Index j = 0;
    const auto add = [&](int l) {
      partial[l] += (values[j + l] * scale) * (values[j + l] * scale);
    };
    for (; j + kernels::kPartialSums <= size; j += kernels::kPartialSums) {
      for (int l = 0; l < kernels::kPartialSums; ++l) add(l);
    }
    for (int l = 0; j + l < size; ++l) add(l);
  });
}

void normalize(double* values, Index size) {
  const double length = length_of(values, size);
  if (std::isnormal(length)) Eigen::Map<Eigen::ArrayXd>(values, size) *= 1 / length;
}

Matrix<double> directions_of(MatrixView<double> points) {
  Matrix<double> directions(points);
  for (Index p = 0; p < points.rows; ++p) normalize(directions.row(p), points.cols);
  return directions;
}

void require_points(MatrixView<double> points, Index cols, const char* name) {
  require(points.rows > 0 && points.data != nullptr, name, " has no rows.");
  require(points.cols == cols, name, " has ", points.cols, " features, but X has ", cols, ".");
  for (Index row = 0; row < points.rows; ++row) {
    const Eigen::Map<const Eigen::VectorXd> point(points.row(row), cols);
    if (std::isfinite(point.squaredNorm())) continue;
    for (const double value : point) {
      if (!std::isfinite(value)) refuse_value(name, value, row);
    }
    refuse_size(name);
  }
}

}  // namespace effclust
