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
      inverses[row] = inverse_or_zero(row_length);
    }
  });
  inverse_lengths_ = std::make_shared<const std::vector<double>>(std::move(inverses));
  shape_.unit_length = true;
}

void Rows::refuse_values() const {
  for (Index row = 0; row < shape_.rows; ++row) {
    const double value = find_value(row, [](double x) { return !std::isfinite(x); });
    if (value != 0) refuse_value("X", value, row);
  }
  refuse_size("X");
}

void Rows::require_some_magnitude() const {
  if (shape_.single_precision || shape_.unit_length) return;
  bool all_zero = true;
  for (Index row = 0; row < shape_.rows; ++row) {
    // The square of a smaller value has fewer digits than a float.
    if (find_value(row, [](double x) { return !(std::abs(x) < 0x1p-525); }) != 0) return;
    all_zero = all_zero && find_value(row, [](double x) { return x != 0; }) == 0;
  }
  if (!all_zero) refuse_tiny_values();
}

void Rows::require_no_underflow(MatrixView<double> centers, const Label* labels, Team& team) const {
  if (shape_.single_precision || shape_.unit_length) return;
  // Two larger values differ by enough for the square to be positive.
  const auto is_tiny = [](double x) { return x != 0 && std::abs(x) < 0x1p-480; };
  team.for_ranges(size(), cycles(), [&](Range range, int /*worker*/) {
    for (Index row = range.begin; row < range.end; ++row) {
      if (find_value(source(row), is_tiny) == 0) continue;
      const std::vector<double> values = gather({row}).values;
      const double* center = centers.row(labels[row]);
      if (exact_square(values.data(), center, cols()) > 0) continue;
      if (!std::equal(values.begin(), values.end(), center)) refuse_tiny_values();
    }
  });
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

template <class T>
double length_of(const T* values, Index size) {
  return length_from([&](double scale, double* partial) {
    partial[0] = kernels::typed<T>().sum_of_squares(values, size, scale);
  });
}

template double length_of(const float*, Index);
template double length_of(const double*, Index);

void normalize(double* values, Index size) {
  const double length = length_of(values, size);
  if (std::isnormal(length)) Eigen::Map<Eigen::ArrayXd>(values, size) *= 1 / length;
}

Matrix<double> directions_of(MatrixView<double> points) {
  Matrix<double> directions(points);
  for (Index p = 0; p < points.rows; ++p) normalize(directions.row(p), points.cols);
  return directions;
}

MatrixView<double> as_doubles(Points points, Matrix<double>& room) {
  if (const auto* doubles = std::get_if<MatrixView<double>>(&points.view)) return *doubles;
  const auto floats = std::get<MatrixView<float>>(points.view);
  room = large_matrix(floats.rows, floats.cols);
  std::copy(floats.data, floats.row(floats.rows), room.row(0));
  return room;
}

void require_shape(Points points, Index cols, const char* name) {
  const auto check = [&](auto view) {
    require(view.rows > 0 && view.data != nullptr, name, " has no rows.");
    require(view.cols == cols, name, " has ", view.cols, " features, but X has ", cols, ".");
  };
  std::visit(check, points.view);
}

void refuse_points(Points points, const char* name) {
  const auto name_bad_value = [&](auto view) {
    for (Index at = 0; at < view.rows * view.cols; ++at) {
      if (!std::isfinite(view.data[at])) refuse_value(name, view.data[at], at / view.cols);
    }
  };
  std::visit(name_bad_value, points.view);
  refuse_size(name);
}

void require_points(MatrixView<double> points, Index cols, const char* name) {
  require_shape(points, cols, name);
  for (Index row = 0; row < points.rows; ++row) {
    const Eigen::Map<const Eigen::VectorXd> point(points.row(row), cols);
    if (!std::isfinite(point.squaredNorm())) refuse_points(points, name);
  }
}

}  // namespace effclust
