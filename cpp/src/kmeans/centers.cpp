#include "kmeans/centers.hpp"

#include "runtime/checks.hpp"

namespace effclust {

Centers::Centers(Matrix<double> start, const Rows::Shape& shape)
    : shape_(shape), returned_(std::move(start)) {
  if (unit_length()) directions_ = Matrix<double>(size(), cols());
  const bool as_given = !shape.single_precision && !unit_length();
  for (Index c = 0; c < size() && !as_given; ++c) place(c, returned_.row(c));
  give_all_a_direction();
}

bool Centers::give_all_a_direction() {
  if (!unit_length()) return false;
  const auto has_direction = [&](Index c) {
    return std::any_of(directions_.row(c), directions_.row(c + 1), [](double x) { return x != 0; });
  };
  std::vector<Index> order = indices({0, size()});
  const auto blank = std::stable_partition(order.begin(), order.end(), has_direction);
  if (blank == order.begin()) return false;
  for (auto c = blank; c != order.end(); ++c) {
    for (Matrix<double>* points : {&returned_, &directions_}) {
      std::copy_n(points->row(order[0]), cols(), points->row(*c));
    }
  }
  return blank != order.end();
}

double Centers::place(Index center, double* point) {
  if (unit_length()) {
    // Rows that cancel out favour no direction, so the old one is as good as any.
    if (length_of(point, cols()) == 0) return 0;
    normalize(point, cols());
  }
  if (shape_.single_precision) {
    for (Index j = 0; j < cols(); ++j) point[j] = static_cast<float>(point[j]);
  }
  const double shift = exact_square(point, returned_.row(center), cols());
  if (point != returned_.row(center)) std::copy_n(point, cols(), returned_.row(center));
  if (unit_length()) {
    std::copy_n(point, cols(), directions_.row(center));
    normalize(directions_.row(center), cols());
  }
  return shift;
}

void Centers::append(const double* point) {
  returned_.append_row(point);
  if (unit_length()) directions_.append_row(point);
  place(size() - 1, returned_.row(size() - 1));
}

void Centers::keep(const std::vector<Index>& numbers) {
  for (Matrix<double>* points : {&returned_, &directions_}) {
    if (points->rows == 0) continue;
    for (Index c = 0; c < length(numbers); ++c) {
      if (numbers[c] > c) std::copy_n(points->row(numbers[c]), cols(), points->row(c));
    }
    points->rows = length(numbers);
    points->values.resize(points->rows * cols());
  }
}

// Under the cosine, the mass is the length of the sum of the rows, which makes the direction exact.
void Centers::absorb(Index center, double& mass, const double* point, double weight) {
  std::vector<double> mean(view().row(center), view().row(center + 1));
  mass = blend(mean.data(), mass, point, weight, cols());
  if (unit_length()) mass *= length_of(mean.data(), cols());
  place(center, mean.data());
}

Spread spread_of(double weight, double scatter, bool cosine) {
  scatter = std::max(0.0, scatter);
  if (!cosine) return {weight, scatter};
  const double mean_length = std::sqrt(std::max(0.0, 1 - scatter / weight));
  return {weight * mean_length, 2 * scatter / (1 + mean_length)};
}

double blend(double* mean, double weight, const double* other, double other_weight, Index cols) {
  const double share = other_weight / (weight + other_weight);
  // Starting from the heavier of the two keeps its digits.
  if (share <= 0.5) {
    for (Index j = 0; j < cols; ++j) mean[j] += share * (other[j] - mean[j]);
  } else {
    const double rest = weight / (weight + other_weight);
    for (Index j = 0; j < cols; ++j) mean[j] = other[j] + rest * (mean[j] - other[j]);
  }
  return weight + other_weight;
}

void require_init(const Matrix<double>& init, Index n_clusters, Index cols) {
  const auto require_match = [&](bool matches, const char* what, Index expected) {
    require(matches, "The shape of the initial centers (", init.rows, ", ", init.cols,
            ") does not match the number of ", what, " ", expected, ".");
  };
  require_match(init.rows == n_clusters, "clusters", n_clusters);
  require_match(init.cols == cols, "features of the data", cols);
  require(length(init.values) == init.rows * init.cols, "init holds too few or too many values.");
  require_points(init, cols, "init");
}

Centers checked_centers(Matrix<double> init, Index n_clusters, const Rows::Shape& shape) {
  require_init(init, n_clusters, shape.cols);
  Centers centers(std::move(init), shape);
  require_points(centers.view(), shape.cols, "init, rounded to the precision of X,");
  return centers;
}

Weights fitting_weights(const Rows& rows, VectorView<double> given,
                        std::optional<double> shared_unit) {
  Weights weights(given, rows.size(), shared_unit);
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
