#include "distance/used_columns.hpp"

#include "distance/dense_rows.hpp"
#include "distance/sparse_rows.hpp"

namespace effclust {
namespace {

using kernels::kPartialSums;

// The columns are marked in the bits of words.
constexpr Index kWord = 64;
// The rows are copied only if the centres hold this many values for each of their entries, which
// keeps the copy's time and memory below theirs.
constexpr Index kCenterValuesPerEntry = 8;

Index count_bits(const std::vector<std::uint64_t>& words) {
  Index count = 0;
  for (const std::uint64_t word : words) count += __builtin_popcountll(word);
  return count;
}

template <class T>
void mark_nonzeros(MatrixView<T> points, std::vector<std::uint64_t>& used, Team& team) {
  constexpr Index kBlock = 32 * kWord;
  team.for_blocks(points.cols, kBlock, static_cast<double>(points.rows), [&](Range part, int) {
    T sizes[kBlock] = {};
    for (Index p = 0; p < points.rows; ++p) {
      const T* values = points.row(p) + part.begin;
      for (Index j = 0; j < part.size(); ++j) sizes[j] += std::abs(values[j]);
    }
    for (Index j = 0; j < part.size(); ++j) {
      used[(part.begin + j) / kWord] |= std::uint64_t{sizes[j] != 0} << (j % kWord);
    }
  });
}

}  // namespace

UsedColumns::UsedColumns(const Dataset& data, Index k, const std::optional<Points>& points,
                         Team& team)
    : data_(data), features_(shape_of(data).cols) {
  const auto drop_unused = [&](const auto& view) {
    if (features_ < kWord || view.entries * kCenterValuesPerEntry >= k * features_) return;
    require_structure(view, team);
    std::vector<std::uint64_t> used(ceil_div(features_, kWord));
    for (Index e = 0; e < view.offsets[view.rows]; ++e) {
      used[view.columns[e] / kWord] |= std::uint64_t{1} << (view.columns[e] % kWord);
    }
    if (points) std::visit([&](auto given) { mark_nonzeros(given, used, team); }, points->view);
    if (2 * count_bits(used) <= features_) renumber(view, used, team);
  };
  visit_if_sparse(data, drop_unused);
}

template <class T, class Integer>
void UsedColumns::renumber(const CsrView<T, Integer>& view, const std::vector<std::uint64_t>& used,
                           Team& team) {
  // For each word, the next slot for each remainder. A column's own follows from the bits below it.
  constexpr std::uint64_t kSameRemainder = 0x0101010101010101;
  static_assert(kPartialSums == 8);
  Matrix<std::int32_t> next(length(used) + 1, kPartialSums);
  std::iota(next.row(0), next.row(1), 0);
  origins_.assign(kPartialSums, -1);
  for (Index word = 0; word < length(used); ++word) {
    std::int32_t* slots = next.row(word + 1);
    std::copy_n(next.row(word), kPartialSums, slots);
    for (std::uint64_t bits = used[word]; bits != 0; bits &= bits - 1) {
      const int bit = __builtin_ctzll(bits);
      std::int32_t& slot = slots[bit % kPartialSums];
      if (slot >= length(origins_)) origins_.resize(origins_.size() + kPartialSums, -1);
      origins_[slot] = static_cast<std::int32_t>(word * kWord + bit);
      slot += kPartialSums;
    }
  }
  const auto slot_of = [&](Index column) {
    const std::uint64_t below = used[column / kWord] & ((std::uint64_t{1} << (column % kWord)) - 1);
    return next.row(column / kWord)[column % kPartialSums] +
           kPartialSums * __builtin_popcountll(below & (kSameRemainder << (column % kPartialSums)));
  };

  offsets_.assign(view.offsets, view.offsets + view.rows + 1);
  columns_.resize(offsets_.back());
  auto& values = values_.emplace<std::vector<T>>(offsets_.back());
  team.for_ranges(view.rows, 10 + 40 * shape_of(view).entries_per_row, [&](Range range, int) {
    std::vector<std::pair<std::int32_t, T>> entries;
    for (Index row = range.begin; row < range.end; ++row) {
      entries.clear();
      for (Index e = offsets_[row]; e < offsets_[row + 1]; ++e) {
        entries.emplace_back(slot_of(view.columns[e]), view.values[e]);
      }
      std::sort(entries.begin(), entries.end(), [](auto a, auto b) { return a.first < b.first; });
      for (Index e = 0; e < length(entries); ++e) {
        std::tie(columns_[offsets_[row] + e], values[offsets_[row] + e]) = entries[e];
      }
    }
  });
  data_ = CsrView<T, std::int64_t>{values.data(), columns_.data(),  offsets_.data(),
                                   view.rows,     length(origins_), offsets_.back()};
}

std::unique_ptr<Rows> UsedColumns::rows(Metric metric, Team& team) const {
  std::unique_ptr<Rows> made = make_rows(data_, metric, team);
  made->stand_for_features(features_);
  return made;
}

Matrix<double> UsedColumns::narrow(Points points, Team& team) const {
  Matrix<double> narrowed = large_matrix(count_of(points), shape_of(data_).cols);
  team.for_ranges(narrowed.rows, 4.0 * static_cast<double>(narrowed.cols), [&](Range range, int) {
    for (Index p = range.begin; p < range.end; ++p) {
      std::visit([&](auto view) { narrow(view.row(p), narrowed.row(p)); }, points.view);
    }
  });
  return narrowed;
}

Matrix<double> UsedColumns::widen(Matrix<double> points, Team& team) const {
  if (!drops_any()) return points;
  Matrix<double> wide = large_matrix(points.rows, features_);
  team.for_ranges(points.rows, 4.0 * static_cast<double>(points.cols), [&](Range range, int) {
    for (Index p = range.begin; p < range.end; ++p) widen(points.row(p), wide.row(p));
  });
  return wide;
}

}  // namespace effclust
