#include "lasso/working_set.hpp"

namespace effclust {
namespace {

// The first-order methods find roughly which rows matter. On rows as alike as neighbours are, they
// would need thousands of steps more for what the active-set method does in a few.
constexpr int kSweeps = 1;
constexpr int kGradientSteps = 50;
// This share of a row's squared length keeps the factor regular when rows depend on each other.
// It only damps the steps, and does not move the optimum.
constexpr double kDamping = 1e-13;
// The gap is a difference of sums as large as the squared sum of the terms' lengths, and below this
// share of that it is lost in rounding.
constexpr double kLeastGap = 1e-14;

}  // namespace

void WorkingSet::reset(double squared_length, double penalty) {
  squared_length_ = squared_length;
  penalty_ = penalty;
  iterations_ = 0;
  rows_.clear();
  targets_.clear();
  weights_.clear();
  gradients_.clear();
}

void WorkingSet::renew(const std::vector<Neighbor>& joining) {
  Index kept = 0;
  for (Index i = 0; i < size(); ++i) {
    if (weights_[i] == 0) continue;
    rows_[kept] = rows_[i];
    targets_[kept] = targets_[i];
    weights_[kept] = weights_[i];
    gradients_[kept++] = gradients_[i];
  }
  const Index total = kept + length(joining);
  rows_.resize(total);
  for (auto* values : {&targets_, &weights_, &gradients_}) values->resize(total);
  for (Index i = kept; i < total; ++i) {
    rows_[i] = joining[i - kept].row;
    targets_[i] = gradients_[i] = joining[i - kept].product;
    weights_[i] = 0;
  }
  gram_.resize(std::max(length(gram_), total * total));
  filled_.assign(total, 0);
  for (Index used = 0; used < kept; ++used) {
    const double* products = column(used);
    for (Index i = kept; i < total; ++i) targets_[i] += weights_[used] * products[i];
  }
}

const double* WorkingSet::column(Index i) {
  double* products = &gram_[i * size()];
  if (filled_[i] == 0) {
    dictionary_->products(rows_[i], rows_.data(), size(), products);
    products[i] += options_->ridge;
    filled_[i] = 1;
  }
  return products;
}

void WorkingSet::gradients_at(const std::vector<double>& weights, std::vector<double>& gradients) {
  gradients = targets_;
  for (Index i = 0; i < size(); ++i) {
    const double weight = weights[i];
    if (weight == 0) continue;
    const double* products = column(i);
    for (Index j = 0; j < size(); ++j) gradients[j] -= weight * products[j];
  }
}

// The dual point is the residual, scaled down until no row pulls harder than the penalty. The ridge
// counts as part of the residual.
bool WorkingSet::solved(double outside) const {
  double hardest = std::max(outside, penalty_);
  double explained = 0;
  double along = 0;
  double norm = 0;
  double lengths = std::sqrt(squared_length_);
  for (Index i = 0; i < size(); ++i) {
    hardest = std::max(hardest, pull(gradients_[i]));
    if (weights_[i] == 0) continue;
    lengths += std::abs(weights_[i]) * std::sqrt(gram_[i * (size() + 1)]);
    explained += weights_[i] * targets_[i];
    along += weights_[i] * gradients_[i];
    norm += std::abs(weights_[i]);
  }
  const double scale = hardest > 0 ? penalty_ / hardest : 1;
  const double residual = squared_length_ - explained - along;
  const double gap = (1 - scale) * (1 - scale) * residual / 2 + penalty_ * norm - scale * along;
  return gap <= std::max(options_->tol * squared_length_, kLeastGap * lengths * lengths);
}

bool WorkingSet::spend_iteration() {
  if (size() > kBatch) team_->checkpoint();
  if (iterations_ == options_->max_iter) return false;
  ++iterations_;
  return true;
}

bool WorkingSet::solve() {
  if (iterations_ == options_->max_iter) return false;
  options_->solver == LassoSolver::kIsta ? shrink_gradient_steps() : descend_coordinates();
  return finish();
}

void WorkingSet::descend_coordinates() {
  for (int sweep = 0; sweep < kSweeps && spend_iteration(); ++sweep) {
    for (Index i = 0; i < size(); ++i) {
      if (weights_[i] == 0 && pull(gradients_[i]) <= penalty_) continue;
      const double* products = column(i);
      const double weight =
          shrink(gradients_[i] + products[i] * weights_[i], penalty_) / products[i];
      const double change = weight - weights_[i];
      weights_[i] = weight;
      for (Index j = 0; j < size(); ++j) gradients_[j] -= change * products[j];
    }
  }
}

void WorkingSet::shrink_gradient_steps() {
  // No eigenvalue exceeds the largest sum of a row's magnitudes.
  double steepest = 0;
  for (Index i = 0; i < size(); ++i) {
    const double* products = column(i);
    double sum = 0;
    for (Index j = 0; j < size(); ++j) sum += std::abs(products[j]);
    steepest = std::max(steepest, sum);
  }
  std::vector<double> ahead = weights_;
  double pace = 1;
  for (int step = 0; step < kGradientSteps && steepest > 0 && spend_iteration(); ++step) {
    gradients_at(ahead, gradients_);
    const double next_pace = (1 + std::sqrt(1 + 4 * pace * pace)) / 2;
    for (Index i = 0; i < size(); ++i) {
      const double weight = shrink(ahead[i] + gradients_[i] / steepest, penalty_ / steepest);
      ahead[i] = weight + (pace - 1) / next_pace * (weight - weights_[i]);
      weights_[i] = weight;
    }
    pace = next_pace;
  }
  gradients_at(weights_, gradients_);
}

// With the signs of the active weights fixed, the problem is a linear system. Solve it, dropping
// each weight that would cross 0, then take in the row that pulls hardest, until none does.
// A ridge keeps any rows independent, and then all that pull may come in together.
bool WorkingSet::finish() {
  active_.clear();
  signs_.clear();
  factor_.clear();
  for (Index i = 0; i < size(); ++i) {
    if (weights_[i] != 0) activate(i, std::copysign(1.0, weights_[i]));
  }
  while (step_to_optimum()) {
    if (solved()) return true;
    Index hardest = -1;
    for (Index i = 0; i < size(); ++i) {
      if (weights_[i] != 0 || pull(gradients_[i]) <= penalty_) continue;
      if (options_->ridge > 0) {
        activate(i, std::copysign(1.0, gradients_[i]));
      } else if (hardest < 0 || pull(gradients_[i]) > pull(gradients_[hardest])) {
        hardest = i;
      }
    }
    if (hardest >= 0) activate(hardest, std::copysign(1.0, gradients_[hardest]));
  }
  return solved();
}

void WorkingSet::activate(Index i, double sign) {
  const double* products = column(i);
  const double damping = kDamping * products[i];
  factor_.append([&](Index place) { return products[active_[place]]; }, products[i] + damping,
                 damping);
  active_.push_back(i);
  signs_.push_back(sign);
}

bool WorkingSet::step_to_optimum() {
  slopes_.resize(active_.size());
  for (Index a = 0; a < length(active_); ++a) {
    slopes_[a] = gradients_[active_[a]] - penalty_ * signs_[a];
  }
  bool arrived = false;
  while (!arrived && spend_iteration()) {
    steps_ = slopes_;
    factor_.solve(steps_.data());
    double share = 1;
    Index blocking = -1;
    for (Index a = 0; a < length(active_); ++a) {
      if ((weights_[active_[a]] + share * steps_[a]) * signs_[a] >= 0) continue;
      share = -weights_[active_[a]] / steps_[a];
      blocking = a;
    }
    for (Index a = 0; a < length(active_); ++a) {
      weights_[active_[a]] += share * steps_[a];
      slopes_[a] *= 1 - share;
    }
    arrived = blocking < 0;
    for (Index a = length(active_) - 1; a >= 0; --a) {
      const double size_now = weights_[active_[a]] * signs_[a];
      const bool on_its_way = !arrived && size_now == 0 && steps_[a] * signs_[a] > 0;
      if (a != blocking && (size_now > 0 || on_its_way)) continue;
      weights_[active_[a]] = 0;
      factor_.remove(a);
      active_.erase(active_.begin() + a);
      signs_.erase(signs_.begin() + a);
      slopes_.erase(slopes_.begin() + a);
    }
  }
  gradients_at(weights_, gradients_);
  return arrived;
}

}  // namespace effclust
