// Compressed sparse rows, which are never made dense as a whole.
#pragma once

#include <limits>
#include <memory>
#include <numeric>

#include "distance/dense_rows.hpp"

namespace effclust {

class SparseRows final : public Rows {
 public:
  // Checks the structure and the values. Under `Metric::kCosine` rows have length 1.
  SparseRows(const Dataset& data, Metric metric, Team& team);

  // One row's stored entries.
  template <class T, class Integer>
  struct Entries {
    const Integer* columns;
    const T* values;
    Index size;
    double scale;

    [[nodiscard]] Index column(Index e) const { return columns[e]; }
    [[nodiscard]] double value(Index e) const { return values[e] * scale; }
  };

  // Calls `action(entries_of)`, where `entries_of(row)` gives `Entries` of the stored types.
  template <class Action>
  void with_entries(const Action& action) const {
    std::visit(
        [&](const auto& view) {
          action([&](Index row) {
            return entries(view, source(row), shape().unit_length ? inverse_length(row) : 1);
          });
        },
        data_);
  }

  // The columns, in rising order, whose values dwarf those of all the ordinary ones together, as
  // years do beside word frequencies. Distances take differences there, and products elsewhere.
  [[nodiscard]] const std::vector<Index>& dominant() const { return dominant_; }

  // Calls `ordinary(column, value)` for a row's entries in ordinary columns, and
  // `dominant(place, value)` for each dominant column, with or without an entry.
  template <class Row, class Ordinary, class Dominant>
  void split(const Row& row, const Ordinary& ordinary, const Dominant& dominant) const {
    Index e = 0;
    for (Index place = 0; place < length(dominant_); ++place) {
      const Index column = dominant_[place];
      for (; e < row.size && row.column(e) < column; ++e) ordinary(row.column(e), row.value(e));
      dominant(place, e < row.size && row.column(e) == column ? row.value(e++) : 0);
    }
    for (; e < row.size; ++e) ordinary(row.column(e), row.value(e));
  }

  // A dense point's length in the ordinary columns.
  template <class T>
  [[nodiscard]] double ordinary_length(const T* point) const {
    double total = 0;
    Index first = 0;
    for (const Index column : dominant_) {
      total = std::hypot(total, length_of(point + first, column - first));
      first = column + 1;
    }
    return std::hypot(total, length_of(point + first, cols() - first));
  }

  // The largest magnitude of a typical row in the ordinary columns.
  [[nodiscard]] double reach() const { return reach_; }

  // Whether the rows have so few entries that a pass over a centre costs more than meeting them
  // all.
  [[nodiscard]] bool touch_few_columns() const {
    return 2 * shape().entries_per_row * static_cast<double>(size()) < static_cast<double>(cols());
  }

  [[nodiscard]] const SparseRows* as_sparse() const override { return this; }
  void read_batch(const Index* rows, Index count, double* out) const override;
  void add_offsets(const Transfer* transfers, int count, double* squares) const override;
  [[nodiscard]] std::unique_ptr<Ruler> ruler(MatrixView<double> centers, Team& team) const override;
  [[nodiscard]] std::unique_ptr<Screen> screen(const Screen::Plan& plan, Team& team) const override;

 private:
  template <class T, class Integer>
  static Entries<T, Integer> entries(const CsrView<T, Integer>& view, Index row, double scale) {
    const Index first = view.offsets[row];
    return {view.columns + first, view.values + first, view.offsets[row + 1] - first, scale};
  }

  [[nodiscard]] std::unique_ptr<Rows> copy() const override {
    return std::make_unique<SparseRows>(*this);
  }
  [[nodiscard]] double find_value(Index row, bool (*test)(double)) const override;

  void find_dominant_columns();

  std::variant<CsrView<float, std::int32_t>, CsrView<float, std::int64_t>,
               CsrView<double, std::int32_t>, CsrView<double, std::int64_t>>
      data_;
  std::vector<Index> dominant_;
  double reach_ = 1;
};

// Calls `action(view)` if the data is sparse.
template <class Action>
void visit_if_sparse(const Dataset& data, const Action& action) {
  std::visit(
      [&](const auto& view) {
        if constexpr (!kIsDense<std::decay_t<decltype(view)>>) action(view);
      },
      data);
}

// Refuses offsets and columns that are out of order or out of range.
template <class T, class Integer>
void require_structure(const CsrView<T, Integer>& view, Team& team);

// The exact squared distance. Columns in which both are 0 would add 0, so skipping them gives the
// dense kernel's bits. Each difference also goes to `visit(column, difference)`.
template <class A, class B, class Visit>
double merged_square(const A& a, const B& b, const Visit& visit) {
  constexpr Index kPastEnd = std::numeric_limits<Index>::max();
  double partial[kernels::kPartialSums] = {};
  for (Index i = 0, j = 0; i < a.size || j < b.size;) {
    const Index in_a = i < a.size ? a.column(i) : kPastEnd;
    const Index in_b = j < b.size ? b.column(j) : kPastEnd;
    const Index column = std::min(in_a, in_b);
    const double difference =
        (in_a == column ? a.value(i++) : 0) - (in_b == column ? b.value(j++) : 0);
    visit(column, difference);
    partial[static_cast<std::size_t>(column) % kernels::kPartialSums] += difference * difference;
  }
  return std::accumulate(partial, partial + kernels::kPartialSums, 0.0);
}

std::unique_ptr<Screen> make_sparse_screen(const SparseRows& rows);

}  // namespace effclust
