// Compressed sparse rows, which are never made dense as a whole.
#pragma once

#include <memory>

#include "distance/rows.hpp"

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

  // The largest magnitude of any entry.
  [[nodiscard]] double reach() const { return reach_; }

  void read_batch(const Index* rows, Index count, double* out) const override;
  void add_offsets(const Transfer* transfers, int count, double* squares) const override;
  [[nodiscard]] std::unique_ptr<Ruler> ruler(MatrixView<double> centers, Team& team) const override;
  [[nodiscard]] std::unique_ptr<Screen> screen(const Screen::Plan& plan, Team& team) const override;

  // Writes each row's Euclidean or cosine distance to each point.
  void distances(MatrixView<double> points, Output out, Team& team) const;

 private:
  template <class T, class Integer>
  static Entries<T, Integer> entries(const CsrView<T, Integer>& view, Index row, double scale) {
    const Index first = view.offsets[row];
    return {view.columns + first, view.values + first, view.offsets[row + 1] - first, scale};
  }

  [[nodiscard]] std::unique_ptr<Rows> copy() const override {
    return std::make_unique<SparseRows>(*this);
  }
  [[nodiscard]] double first_non_finite(Index row) const override;

  std::variant<CsrView<float, std::int32_t>, CsrView<float, std::int64_t>,
               CsrView<double, std::int32_t>, CsrView<double, std::int64_t>>
      data_;
  double reach_ = 1;
};

std::unique_ptr<Screen> make_sparse_screen(const SparseRows& rows);

}  // namespace effclust
