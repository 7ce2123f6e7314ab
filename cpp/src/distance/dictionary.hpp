// Float64 rows with their inner products, and the search for the largest ones.
#pragma once

#include <vector>

#include "distance/dense_rows.hpp"
#include "kernels/dispatch.hpp"

namespace effclust {

struct Neighbor {
  Index row = 0;
  double product = 0;
};

// Larger products first, and of equal ones the lower row.
inline bool comes_before(const Neighbor& a, const Neighbor& b) {
  return a.product > b.product || (a.product == b.product && a.row < b.row);
}

// Leaves in `found`, in no order, the `most` largest of the values above `floor`, and any others
// within `margin` of those.
template <class T>
void find_largest(const T* values, Index count, Index most, T floor, T margin,
                  std::vector<Neighbor>& found);

class Dictionary {
 public:
  // The rows must be finite and outlive this. If they are few, and `uses` products between them
  // will be asked for, all are worked out at once.
  Dictionary(MatrixView<double> rows, double uses, Team& team);

  [[nodiscard]] Index size() const { return rows_.rows; }
  [[nodiscard]] Index cols() const { return rows_.cols; }
  [[nodiscard]] const double* row(Index i) const { return rows_.row(i); }

  // Row i's product with every row, or null if those are not kept.
  [[nodiscard]] const double* kept_products(Index i) const {
    return gram_.data() == nullptr ? nullptr : &gram_[i * size()];
  }
  // Its product with each of some rows.
  void products(Index i, const Index* others, Index count, double* out) const;
  void products(const double* point, const Index* others, Index count, double* out) const;
  // Each point's product with every row.
  void all_products(const double* const* points, Index count, double* out) const;

 private:
  MatrixView<double> rows_;
  std::vector<const double*> pointers_;
  Buffer<double> gram_;
};

// Finds the rows of a dictionary with the largest inner products. Integer products rule most out,
// and float64 ones rank the rest. Rows that are too wide for the integers' sums use float64 for
// both.
class NeighborSearch {
 public:
  NeighborSearch(const Dictionary& dictionary, Team& team);

  // One worker's estimates for up to a batch of points.
  struct Estimates {
    Estimates(const NeighborSearch& search, Index most_points);
    std::vector<double> padded;
    Buffer<float> scratch;
    Buffer<float> codes;
    Buffer<float> products;
  };

  void estimate(const double* const* points, int count, Estimates& estimates) const;
  // For point number i of those, the `most` best rows but `skipped`, best first.
  void select(const double* point, int i, Index skipped, Index most, Estimates& estimates,
              std::vector<Neighbor>& found) const;

 private:
  [[nodiscard]] Index record() const { return words_ + kernels::kCodeFields; }
  [[nodiscard]] bool coded() const { return cols_ <= kernels::kMostCodedCols; }
  // Codes the point divided by `length`, as number i.
  float* encode(const double* point, double length, int i, Estimates& estimates) const;

  const kernels::Coding& coding_ = kernels::active().shorts;
  const Dictionary& dictionary_;
  const Index cols_;  // With padding.
  const Index words_;
  const Index stride_;
  const std::vector<double> origin_;
  double longest_ = 0;
  Buffer<float> tiles_;  // The rows, scaled so that the longest has length 1.
  float error_ = 0;      // The most that coding has moved one.
};

}  // namespace effclust
