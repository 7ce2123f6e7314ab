// Labels and loss for given centres.
#include "effclust/kmeans.hpp"
#include "kmeans/centers.hpp"
#include "kmeans/given_centers.hpp"

namespace effclust {
namespace {

// Labels the rows, and measures the loss if `sample_weight` is not null.
double label(const Dataset& data, Points centers, const PredictOptions& options,
             const VectorView<double>* sample_weight, std::vector<Label>& labels) {
  Team team(options);
  const auto rows = make_rows(data, options.metric, team);
  const GivenCenters given(*rows, centers, team);
  given.assign(labels);
  if (sample_weight == nullptr) return finish_labels(*rows, 0, {}, {}, labels);
  const Weights weights = fitting_weights(*rows, *sample_weight);
  return finish_labels(*rows, given.loss(labels, weights), weights, *sample_weight, labels);
}

}  // namespace

std::vector<Label> nearest_centers(const Dataset& data, Points centers,
                                   const PredictOptions& options) {
  std::vector<Label> labels;
  label(data, centers, options, nullptr, labels);
  return labels;
}

double inertia(const Dataset& data, Points centers, VectorView<double> sample_weight,
               const PredictOptions& options) {
  std::vector<Label> labels;
  return label(data, centers, options, &sample_weight, labels);
}

}  // namespace effclust
