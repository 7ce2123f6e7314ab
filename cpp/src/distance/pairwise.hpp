// Blocks of distances between two sets of dense rows.
#pragma once

#include "distance/dense_rows.hpp"

namespace effclust {

// Rows packed into tiles once, to be compared with many others.
template <class T>
class PackedRows {
 public:
  // Under `Metric::kCosine` the rows, and those that they meet, must have been made with it.
  PackedRows(const DenseRows<T>& rows, Metric metric, Team& team);

  // The most packed rows in one block.
  static constexpr Index kWidth = 4 * kBatch;

  // Writes the distance from `points` of `others` to packed rows `columns`, which start on a
  // multiple of kBatch, to `out[point * stride + column]`. It may write a whole batch of columns.
  void measure(const DenseRows<T>& others, Range points, Range columns, T* out, Index stride) const;

  [[nodiscard]] double cycles_per_pair() const {
    return 1 + static_cast<double>(rows_.cols() * sizeof(T)) / 48;
  }

 private:
  void recompute(const T* point, Index column, T& distance) const;

  const DenseRows<T>& rows_;
  const Metric metric_;
  Buffer<T> tiles_;
};

// Writes the distance from row i of `rows` to row j of `columns` to `out[i * stride + j]`. If both
// are the same object, each pair is measured once.
template <class T>
void pairwise(const DenseRows<T>& rows, const DenseRows<T>& columns, Metric metric, Team& team,
              T* out, Index stride);

}  // namespace effclust
