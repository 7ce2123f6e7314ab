// The arrays that go into and come out of the library.
//
// A view owns nothing: its memory must stay alive and unchanged for the call that receives it, and
// no call keeps it afterwards. Results own their memory. None of these types throws, but for
// std::bad_alloc, and all may be read from many threads at once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <variant>
#include <vector>

namespace effclust {

using Index = std::ptrdiff_t;

/// The number of a cluster.
using Label = std::int32_t;

/// The bits of an IEEE 754 half-precision number.
struct Half {
  std::uint16_t bits;
};

/// Consecutive values. An empty view stands for "not given".
template <class T>
struct VectorView {
  const T* data = nullptr;
  Index size = 0;

  VectorView() = default;
  VectorView(const T* first, Index count) : data(first), size(count) {}
  VectorView(const std::vector<T>& values)
      : data(values.data()), size(static_cast<Index>(values.size())) {}

  [[nodiscard]] bool empty() const { return size == 0; }
  const T& operator[](Index i) const { return data[i]; }
  [[nodiscard]] const T* begin() const { return data; }
  [[nodiscard]] const T* end() const { return data + size; }
};

/// A row-major matrix without gaps between rows.
template <class T>
struct MatrixView {
  const T* data = nullptr;
  Index rows = 0;
  Index cols = 0;

  [[nodiscard]] const T* row(Index i) const { return data + i * cols; }
};

/// A row-major matrix that owns its values.
template <class T>
struct Matrix {
  Index rows = 0;
  Index cols = 0;
  std::vector<T> values;

  Matrix() = default;
  Matrix(Index n_rows, Index n_cols)
      : rows(n_rows), cols(n_cols), values(static_cast<std::size_t>(n_rows * n_cols)) {}
  explicit Matrix(MatrixView<T> source)
      : rows(source.rows), cols(source.cols), values(source.data, source.row(source.rows)) {}

  [[nodiscard]] T* row(Index i) { return values.data() + i * cols; }
  [[nodiscard]] const T* row(Index i) const { return values.data() + i * cols; }
  [[nodiscard]] MatrixView<T> view() const { return {values.data(), rows, cols}; }
  operator MatrixView<T>() const { return view(); }

  /// `first` points at `cols` values outside this matrix.
  void append_row(const T* first) {
    values.insert(values.end(), first, first + cols);
    ++rows;
  }
};

/// Compressed sparse rows. Row i holds entries `offsets[i]` to `offsets[i + 1]`, and its columns
/// strictly increase.
template <class T, class Integer>
struct CsrView {
  const T* values = nullptr;
  const Integer* columns = nullptr;
  const Integer* offsets = nullptr;  ///< `rows + 1` of them.
  Index rows = 0;
  Index cols = 0;
  Index entries = 0;  ///< The length of `values` and `columns`.
};

/// Compressed sparse rows that own their values.
struct SparseMatrix {
  std::vector<double> values;
  std::vector<Index> columns;
  std::vector<Index> offsets{0};
  Index cols = 0;

  [[nodiscard]] Index rows() const { return static_cast<Index>(offsets.size()) - 1; }

  void append_row(const std::vector<Index>& row_columns, const std::vector<double>& row_values) {
    columns.insert(columns.end(), row_columns.begin(), row_columns.end());
    values.insert(values.end(), row_values.begin(), row_values.end());
    offsets.push_back(static_cast<Index>(values.size()));
  }

  /// Calls `visit(column, value)` for each entry of the row.
  template <class Visit>
  void for_each_in_row(Index row, const Visit& visit) const {
    const Index* bounds = offsets.data() + row;
    for (Index at = bounds[0]; at < bounds[1]; ++at) visit(columns.data()[at], values.data()[at]);
  }
};

/// Samples, one a row, read in place. Results have float64 precision for `double` samples, and
/// float32 precision for the others.
using Dataset =
    std::variant<MatrixView<float>, MatrixView<double>, MatrixView<Half>, MatrixView<std::uint8_t>,
                 CsrView<float, std::int32_t>, CsrView<float, std::int64_t>,
                 CsrView<double, std::int32_t>, CsrView<double, std::int64_t>>;

/// Centres or other points, as `double` or as `float`.
struct Points {
  std::variant<MatrixView<double>, MatrixView<float>> view;

  Points(MatrixView<double> points) : view(points) {}
  Points(MatrixView<float> points) : view(points) {}
  template <class T>
  Points(const Matrix<T>& points) : view(points.view()) {}
  template <class T>
  Points(const T* data, Index rows, Index cols) : view(MatrixView<T>{data, rows, cols}) {}
};

/// The caller's memory for a large row-major result. Its type sets the working precision.
using Output = std::variant<float*, double*>;

}  // namespace effclust
