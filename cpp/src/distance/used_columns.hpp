// Sparse rows without the columns that none of them uses.
#pragma once

#include <optional>
#include <vector>

#include "distance/rows.hpp"

namespace effclust {

// Centres are dense, so each step of a fit takes time in proportion to the width. Hashed features
// leave most of that width empty, in the rows and therefore in their means. This drops those
// columns.
//
// A column keeps its number modulo kPartialSums, and its order among the columns that share that.
// So every exact distance keeps its bits.
class UsedColumns {
 public:
  // For rows that will meet `k` centres. The columns in which `points` are not 0 stay too. Nothing
  // is dropped from dense rows, or where it would save too little.
  UsedColumns(const Dataset& data, Index k, const std::optional<Points>& points, Team& team);
  UsedColumns(const UsedColumns&) = delete;
  UsedColumns& operator=(const UsedColumns&) = delete;

  // The rows in the columns that stay.
  [[nodiscard]] const Dataset& data() const { return data_; }
  [[nodiscard]] std::unique_ptr<Rows> rows(Metric metric, Team& team) const;
  [[nodiscard]] bool drops_any() const { return !origins_.empty(); }

  // The values of one point in the columns that stay.
  template <class T>
  void narrow(const T* wide, double* out) const {
    if (!drops_any()) return static_cast<void>(std::copy_n(wide, features_, out));
    for (const std::int32_t origin : origins_) *out++ = origin < 0 ? 0 : wide[origin];
  }
  [[nodiscard]] Matrix<double> narrow(Points points, Team& team) const;

  // Writes those values back, and leaves the other columns as they are.
  template <class T>
  void widen(const double* narrow, T* wide) const {
    if (!drops_any()) return static_cast<void>(std::copy_n(narrow, features_, wide));
    for (Index slot = 0; slot < length(origins_); ++slot) {
      if (origins_[slot] >= 0) wide[origins_[slot]] = static_cast<T>(narrow[slot]);
    }
  }
  // With zeros in the other columns.
  [[nodiscard]] Matrix<double> widen(Matrix<double> points, Team& team) const;

 private:
  template <class T, class Integer>
  void renumber(const CsrView<T, Integer>& view, const std::vector<std::uint64_t>& used,
                Team& team);

  Dataset data_;
  const Index features_;
  std::vector<std::int32_t> origins_;  // The column that each of those was, or -1 for padding.
  std::variant<std::vector<float>, std::vector<double>> values_;
  std::vector<std::int64_t> columns_;
  std::vector<std::int64_t> offsets_;
};

}  // namespace effclust
