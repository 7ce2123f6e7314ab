// Labels and loss for given centres.
#include "distance/assigner.hpp"
#include "effclust/kmeans.hpp"
#include "kmeans/centers.hpp"

namespace effclust {
namespace {

// Labels the rows, and measures the loss if `sample_weight` is not null.
double label(const Dataset& data, MatrixView<double> centers, const PredictOptions& options,
             const VectorView<double>* sample_weight, std::vector<Label>& labels) {
  Team team(options);
  const auto rows = make_rows(data, options.metric, team);
  require_points(centers, rows->cols(), "centers");
  const bool cosine = rows->shape().unit_length;
  const Matrix<double> directions = cosine ? directions_of(centers) : Matrix<double>{};
  if (cosine) centers = directions;
  labels = nearest(*rows, centers, team);
  if (sample_weight == nullptr) return finish_labels(*rows, 0, {}, {}, labels);
  const Weights weights = fitting_weights(*rows, *sample_weight);
  const double total = total_square(*rows, centers, labels.data(), weights, team);
  return finish_labels(*rows, total, weights, *sample_weight, labels);
}

}  // namespace

std::vector<Label> nearest_centers(const Dataset& data, MatrixView<double> centers,
                                   const PredictOptions& options) {
  std::vector<Label> labels;
  label(data, centers, options, nullptr, labels);
  return labels;
}

double inertia(const Dataset& data, MatrixView<double> centers, VectorView<double> sample_weight,
               const PredictOptions& options) {
  std::vector<Label> labels;
  return label(data, centers, options, &sample_weight, labels);
}

}  // namespace effclust
