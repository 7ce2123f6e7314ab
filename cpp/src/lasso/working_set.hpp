// One sample's L1 problem, restricted to a few rows of the dictionary, in terms of inner products.
#pragma once

#include <vector>

#include "distance/dictionary.hpp"
#include "effclust/lasso.hpp"
#include "lasso/cholesky.hpp"

namespace effclust {

class WorkingSet {
 public:
  WorkingSet(const Dictionary& dictionary, const LassoOptions& options, Team& team)
      : dictionary_(&dictionary), options_(&options), team_(&team) {}

  // Starts on a sample of this squared length, with no rows and this weight on the L1 norm.
  void reset(double squared_length, double penalty);
  // Keeps only the rows in use, and adds these, given with the product of each with the residual.
  void renew(const std::vector<Neighbor>& joining);
  // Improves the weights until they are optimal on this set. False if the iterations run out.
  bool solve();

  // Whether the duality gap is small enough, if no row outside pulls harder than `outside`.
  [[nodiscard]] bool solved(double outside = 0) const;
  [[nodiscard]] double penalty() const { return penalty_; }
  void set_penalty(double penalty) { penalty_ = penalty; }
  [[nodiscard]] const std::vector<Index>& rows() const { return rows_; }
  [[nodiscard]] const std::vector<double>& weights() const { return weights_; }

 private:
  [[nodiscard]] Index size() const { return length(rows_); }
  // How hard a gradient pulls a weight of 0 in a direction that it may take.
  [[nodiscard]] double pull(double gradient) const {
    return options_->positive ? gradient : std::abs(gradient);
  }
  [[nodiscard]] double shrink(double value, double threshold) const {
    return std::copysign(std::max(pull(value) - threshold, 0.0), value);
  }
  bool spend_iteration();
  const double* column(Index i);
  void gradients_at(const std::vector<double>& weights, std::vector<double>& gradients);

  void descend_coordinates();
  void shrink_gradient_steps();
  bool finish();
  void activate(Index i, double sign);
  bool step_to_optimum();

  const Dictionary* dictionary_;
  const LassoOptions* options_;
  Team* team_;
  double squared_length_ = 0;
  double penalty_ = 0;
  int iterations_ = 0;

  std::vector<Index> rows_;
  std::vector<double> targets_;  // Each row's product with the sample.
  std::vector<double> weights_;
  std::vector<double> gradients_;  // Minus the gradient of the smooth part.
  // The products between the rows, with the ridge on the diagonal. Most rows never get a weight,
  // so a column is filled in when first needed.
  std::vector<double> gram_;
  std::vector<char> filled_;

  std::vector<Index> active_;
  std::vector<double> signs_;
  std::vector<double> slopes_;
  std::vector<double> steps_;
  GrowingCholesky factor_;
};

}  // namespace effclust
