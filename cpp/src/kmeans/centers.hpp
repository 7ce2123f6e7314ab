// Centres as a fit will return them.
#pragma once

#include "distance/rows.hpp"
#include "runtime/weights.hpp"

namespace effclust {

// Every centre is rounded to the result's precision as it is placed, so that labels belong to the
// returned centres and not to some finer ones.
class Centers {
 public:
  Centers(Matrix<double> start, const Rows::Shape& shape);

  [[nodiscard]] Index size() const { return returned_.rows; }
  [[nodiscard]] Index cols() const { return returned_.cols; }
  [[nodiscard]] const Rows::Shape& shape() const { return shape_; }
  [[nodiscard]] bool unit_length() const { return shape_.unit_length; }
  [[nodiscard]] const Matrix<double>& returned() const { return returned_; }
  // What rows are compared with: the returned centres, or their directions.
  [[nodiscard]] MatrixView<double> view() const { return unit_length() ? directions_ : returned_; }

  // Moves a centre to `point`, which it overwrites, and gives the squared shift. Different centres
  // may be placed in parallel.
  double place(Index center, double* point);

  void append(const double* point);
  // Drops all but the centres with these rising numbers.
  void keep(const std::vector<Index>& numbers);
  // Gives up the returned centres.
  Matrix<double> release() { return std::move(returned_); }

  // Adds a weighted point to the mean that a centre of weight `mass` stands for.
  void absorb(Index center, double& mass, const double* point, double weight);

  // Under the cosine, a centre of zeros is at distance 1 from every row, though the squared
  // distance would put it at 1 / 2. So it becomes a copy of another centre. True if any has
  // changed.
  bool give_all_a_direction();

 private:
  Rows::Shape shape_;
  Matrix<double> returned_;
  Matrix<double> directions_;
};

// What some rows pull a centre with, and their loss about the best centre for them.
struct Spread {
  double mass = 0;
  double loss = 0;
};

// Those are the rows' weight and scatter. But under the cosine the mass is the length of their sum,
// and the loss twice what that falls short of their weight.
Spread spread_of(double weight, double scatter, bool cosine);

// Moves `mean`, of that weight, to its mean with `other`, and gives the weight of both.
double blend(double* mean, double weight, const double* other, double other_weight, Index cols);

// Both refuse starting centres of the wrong shape or with bad values.
void require_init(const Matrix<double>& init, Index n_clusters, Index cols);
Centers checked_centers(Matrix<double> init, Index n_clusters, const Rows::Shape& shape);

// Rows of zeros, which have no direction, get weight 0 under the cosine.
Weights fitting_weights(const Rows& rows, VectorView<double> given,
                        std::optional<double> shared_unit = {});

// The loss that users see, from the sum of squares under `fitting_weights`. Also gives rows without
// a direction their label.
double finish_labels(const Rows& rows, double total_square, const Weights& weights,
                     VectorView<double> given, std::vector<Label>& labels);

}  // namespace effclust
