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
  [[nodiscard]] const Matrix<double>& returned() const { return returned_; }
  // What rows are compared with: the returned centres, or their directions.
  [[nodiscard]] MatrixView<double> view() const { return rescaled() ? directions_ : returned_; }

  // Moves a centre to `point`, which it overwrites, and gives the squared shift. Different centres
  // may be placed in parallel.
  double place(Index center, double* point);

 private:
  [[nodiscard]] bool rescaled() const { return shape_.unit_length; }

  Rows::Shape shape_;
  Matrix<double> returned_;
  Matrix<double> directions_;
};

// Refuses starting centres of the wrong shape or with bad values.
Centers checked_centers(Matrix<double> init, Index n_clusters, const Rows::Shape& shape);

// Rows of zeros, which have no direction, get weight 0 under the cosine.
Weights fitting_weights(const Rows& rows, VectorView<double> given, bool may_all_be_zero = false);

// The loss that users see, from the sum of squares under `fitting_weights`. Also gives rows without
// a direction their label.
double finish_labels(const Rows& rows, double total_square, const Weights& weights,
                     VectorView<double> given, std::vector<Label>& labels);

}  // namespace effclust
