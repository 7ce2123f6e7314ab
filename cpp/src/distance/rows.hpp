// The one way in which K-means reaches its samples, whatever their type and storage.
#pragma once

#include <cmath>
#include <memory>
#include <vector>

#include "distance/screen.hpp"
#include "effclust/matrix.hpp"
#include "effclust/options.hpp"
#include "runtime/team.hpp"

namespace effclust {

// A centre, and a row's squared distance to it.
struct Candidate {
  Label center = 0;
  double square = 0;
};

// Measures squared distances from rows to a set of centres, which must outlive it.
class Ruler {
 public:
  explicit Ruler(double tolerance = 0) : tolerance_(tolerance) {}
  virtual ~Ruler() = default;

  [[nodiscard]] double tolerance() const { return tolerance_; }

  // The distance of each pair `rows[i]`, `centers[i]`, within the tolerance of the exact one.
  virtual void measure(const Index* rows, const Label* centers, Index count,
                       double* squares) const = 0;

  [[nodiscard]] virtual double exact(Index row, Label center) const {
    double square = 0;
    measure(&row, &center, 1, &square);
    return square;
  }

  // Whether `a` beats `b`, both as measured: by the exact distance, and then by the lower index.
  [[nodiscard]] bool beats(Index row, Candidate a, Candidate b) const {
    if (a.center != b.center &&
        std::abs(a.square - b.square) < tolerance_ * (a.square + b.square)) {
      a.square = exact(row, a.center);
      b.square = exact(row, b.center);
    }
    return a.square < b.square || (a.square == b.square && a.center < b.center);
  }

 private:
  double tolerance_;  // Relative.
};

// Asks for weight * (row - anchor) to be added to `sum`.
struct Transfer {
  Index row;
  Index anchor;
  double weight;
  double* sum;
};

class SparseRows;

class Rows {
 public:
  struct Shape {
    Index rows = 0;
    Index cols = 0;
    double entries_per_row = 0;
    double bytes = 0;
    bool single_precision = false;  // Results are rounded to float32.
    bool unit_length = false;       // Rows are read scaled to length 1.
    Index features = cols;          // With any columns that were dropped for being empty.
  };

  explicit Rows(const Shape& shape) : shape_(shape) {}
  virtual ~Rows() = default;

  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] Index size() const { return selection_ ? length(*selection_) : shape_.rows; }
  [[nodiscard]] Index cols() const { return shape_.cols; }
  [[nodiscard]] virtual const SparseRows* as_sparse() const { return nullptr; }
  void stand_for_features(Index features) { shape_.features = features; }
  // A rough cost of fetching a row and measuring one exact distance.
  [[nodiscard]] double cycles() const { return 10 + shape_.entries_per_row; }

  // Writes up to a batch of rows, one after the other.
  virtual void read_batch(const Index* rows, Index count, double* out) const = 0;
  void read(Index row, double* out) const { read_batch(&row, 1, out); }
  // Makes up to a batch of transfers in order, and gives each row's squared distance to its anchor.
  virtual void add_offsets(const Transfer* transfers, int count, double* squares) const = 0;
  [[nodiscard]] virtual std::unique_ptr<Ruler> ruler(MatrixView<double> centers,
                                                     Team& team) const = 0;
  // One that may be faster and have a wider tolerance, for telling which centre is nearer.
  [[nodiscard]] virtual std::unique_ptr<Ruler> rough_ruler(MatrixView<double> centers,
                                                           Team& team) const {
    return ruler(centers, team);
  }
  [[nodiscard]] virtual std::unique_ptr<Screen> screen(const Screen::Plan& plan,
                                                       Team& team) const = 0;

  // A view of the rows that `selection` lists. The list may change while the view is in use.
  [[nodiscard]] std::unique_ptr<Rows> select(const std::vector<Index>& selection) const {
    std::unique_ptr<Rows> view = copy();
    view->selection_ = &selection;
    return view;
  }

  [[nodiscard]] Matrix<double> gather(const std::vector<Index>& rows) const;

  // True for a row of zeros that should have been scaled to length 1.
  [[nodiscard]] bool lacks_direction(Index row) const {
    return shape_.unit_length && (*inverse_lengths_)[source(row)] == 0;
  }

  // A row at no more than this squared distance is on its centre. A direction is rounded on its way
  // into a centre, and is then not quite the row's.
  [[nodiscard]] double on_center() const {
    return !shape_.unit_length ? 0 : shape_.single_precision ? 0x1p-46 : 0x1p-100;
  }

  // Bad values cost no pass of their own. They make some distance or sum non-finite, and only
  // then are the rows searched for the cause.
  void require_finite(double result) const {
    if (!std::isfinite(result)) refuse_values();
  }

  // Refuses rows whose values are all so small that no square keeps its digits.
  void require_some_magnitude() const;
  // Refuses a row that differs from its centre, though the square of their distance is 0.
  void require_no_underflow(MatrixView<double> centers, const Label* labels, Team& team) const;

 protected:
  [[nodiscard]] Index source(Index row) const { return selection_ ? (*selection_)[row] : row; }
  [[nodiscard]] double inverse_length(Index row) const { return (*inverse_lengths_)[source(row)]; }
  // Reads rows scaled to length 1 from now on. `length_of(row)` measures one as it is stored.
  void scale_to_unit_length(const std::function<double(Index)>& length_of, Team& team);

  const std::vector<Index>* selection_ = nullptr;

 private:
  [[nodiscard]] virtual std::unique_ptr<Rows> copy() const = 0;
  // The first stored value of a row that passes the test, or 0.
  [[nodiscard]] virtual double find_value(Index row, bool (*test)(double)) const = 0;
  [[noreturn]] void refuse_values() const;

  Shape shape_;
  std::shared_ptr<const std::vector<double>> inverse_lengths_;
};

// Checks the shape. Under `Metric::kCosine`, rows are read scaled to length 1.
std::unique_ptr<Rows> make_rows(const Dataset& data, Metric metric, Team& team);

// The memory that may go to coded rows and bounds: half the input and a little more for each row.
double spare_bytes_for(const Rows& rows);

// The exact squared distance between two points.
double exact_square(const double* a, const double* b, Index cols);

// A Euclidean length from `add_squares(scale, partial)`, which adds the square of `scale` times
// feature j to partial sum j mod kPartialSums. So zeros, stored or not, change no bit.
template <class AddSquares>
double length_from(const AddSquares& add_squares) {
  const auto scaled_length = [&](double scale) {
    double partial[kernels::kPartialSums] = {};
    add_squares(scale, partial);
    return std::sqrt(std::accumulate(partial, partial + kernels::kPartialSums, 0.0)) / scale;
  };
  // Squares of tiny values underflow, so those are measured again, magnified.
  const double plain = scaled_length(1);
  return plain <= 0x1p-450 ? scaled_length(0x1p600) : plain;
}

// The Euclidean length, also where squares underflow.
template <class T>
double length_of(const T* values, Index size);

inline double inverse_or_zero(double length) { return std::isnormal(length) ? 1 / length : 0; }

// Scales to length 1, unless all values are 0.
void normalize(double* values, Index size);

Matrix<double> directions_of(MatrixView<double> points);

inline Index count_of(Points points) {
  return std::visit([](auto view) { return view.rows; }, points.view);
}

// The points themselves if they are doubles, and otherwise a copy, which it leaves in `room`.
MatrixView<double> as_doubles(Points points, Matrix<double>& room);

// Refuses no points, and points of the wrong width.
void require_shape(Points points, Index cols, const char* name);

// For points that are known to hold a bad value, which it names.
[[noreturn]] void refuse_points(Points points, const char* name);

// Refuses points of the wrong width, and values that are not finite or whose squares are not.
void require_points(MatrixView<double> points, Index cols, const char* name);

}  // namespace effclust
