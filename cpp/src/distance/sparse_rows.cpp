#include "distance/sparse_rows.hpp"

#include <Eigen/Core>

#include "distance/sparse_ruler.hpp"
#include "runtime/checks.hpp"

namespace effclust {
namespace {

// NaN if any entry is.
template <class T, class Integer>
double largest_magnitude(const CsrView<T, Integer>& view, Team& team) {
  constexpr Index kBlock = 1 << 16;
  const Index entries = view.offsets[view.rows];
  Eigen::ArrayXd parts = Eigen::ArrayXd::Zero(1 + entries / kBlock);
  team.for_blocks(entries, kBlock, 1, [&](Range range, int /*worker*/) {
    const Eigen::Map<const Eigen::ArrayX<T>> values(view.values + range.begin, range.size());
    parts[range.begin / kBlock] = values.abs().template maxCoeff<Eigen::PropagateNaN>();
  });
  return parts.maxCoeff<Eigen::PropagateNaN>();
}

template <class Entries>
double row_length(const Entries& row) {
  return length_from([&](double scale, double* partial) {
    for (Index e = 0; e < row.size; ++e) {
      const double value = row.value(e) * scale;
      partial[static_cast<std::size_t>(row.column(e)) % kernels::kPartialSums] += value * value;
    }
  });
}

// A column's values in a sample of rows.
struct ColumnSample {
  Index column = 0;
  Index entries = 0;
  double sum = 0;
  double squares = 0;
};

}  // namespace

template <class T, class Integer>
void require_structure(const CsrView<T, Integer>& view, Team& team) {
  require(view.cols <= std::numeric_limits<std::int32_t>::max(), "X has ", view.cols,
          " features, and a centre can hold 2147483647.");
  require(view.offsets != nullptr && view.offsets[0] == 0 &&
              view.offsets[view.rows] <= view.entries &&
              std::is_sorted(view.offsets, view.offsets + view.rows + 1) &&
              (view.entries == 0 || (view.values != nullptr && view.columns != nullptr)),
          "Malformed CSR matrix: the offsets must rise from 0 to at most the number of entries.");
  const double cycles = 2 + static_cast<double>(view.entries) / static_cast<double>(view.rows);
  team.for_ranges(view.rows, cycles, [&](Range range, int /*worker*/) {
    for (Index row = range.begin; row < range.end; ++row) {
      const Integer* first = view.columns + view.offsets[row];
      const Integer* last = view.columns + view.offsets[row + 1];
      require(first == last || (*first >= 0 && last[-1] < view.cols &&
                                std::adjacent_find(first, last, std::greater_equal()) == last),
              "Malformed CSR matrix: the columns of row ", row, " must rise from 0 to below ",
              view.cols, ".");
    }
  });
}

template void require_structure(const CsrView<float, std::int32_t>&, Team&);
template void require_structure(const CsrView<float, std::int64_t>&, Team&);
template void require_structure(const CsrView<double, std::int32_t>&, Team&);
template void require_structure(const CsrView<double, std::int64_t>&, Team&);

SparseRows::SparseRows(const Dataset& data, Metric metric, Team& team) : Rows(shape_of(data)) {
  require(metric == Metric::kEuclidean || metric == Metric::kCosine,
          "Sparse X takes the Euclidean and the cosine metric only.");
  visit_if_sparse(data, [&](const auto& view) {
    require_structure(view, team);
    data_ = view;
  });
  const auto length_at = [this](Index row) {
    double length = 0;
    with_entries([&](const auto& entries_of) { length = row_length(entries_of(row)); });
    return length;
  };
  if (metric == Metric::kCosine) {
    scale_to_unit_length(length_at, team);
  } else {
    const double largest =
        std::visit([&](const auto& view) { return largest_magnitude(view, team); }, data_);
    // Only values this large, or NaN, could keep a row's squares from having a finite sum.
    for (Index row = 0; !(largest < 0x1p490) && row < size(); ++row) require_finite(length_at(row));
  }
  find_dominant_columns();
}

// Any choice gives the same labels, so a few rows may make it. Each counts as if it had length 1,
// so that no outlier decides.
void SparseRows::find_dominant_columns() {
  constexpr Index kRowsToSample = 32;
  // Products lose this factor of their precision before differences take over.
  constexpr double kDominance = 32;
  constexpr Index kFewColumns = 16;
  const Index count = std::min(size(), kRowsToSample);
  const auto sampled = [&](Index i) { return (2 * i + 1) * size() / (2 * count); };
  std::vector<std::pair<Index, double>> entries;
  with_entries([&](const auto& entries_of) {
    for (Index i = 0; i < count; ++i) {
      const auto row = entries_of(sampled(i));
      const double inverse = inverse_or_zero(row_length(row));
      for (Index e = 0; e < row.size; ++e)
        entries.emplace_back(row.column(e), row.value(e) * inverse);
    }
  });
  std::sort(entries.begin(), entries.end());
  std::vector<ColumnSample> columns;
  for (const auto& [column, value] : entries) {
    if (columns.empty() || columns.back().column != column) columns.push_back({column});
    ++columns.back().entries;
    columns.back().sum += value;
    columns.back().squares += value * value;
  }

  // Only a column that many rows fill can dominate, which keeps their number near that of a row's
  // entries. A few need only dwarf the rest. Many must dwarf their own spread too, or it is rather
  // the rest that is negligible.
  const auto common =
      std::stable_partition(columns.begin(), columns.end(),
                            [&](const auto& sample) { return 8 * sample.entries < count; });
  std::stable_sort(common, columns.end(),
                   [](const auto& a, const auto& b) { return a.squares < b.squares; });
  double rest = 0;
  auto first = columns.begin();
  for (; first != columns.end(); rest += first++->squares) {
    const double spread = first->squares - first->sum * first->sum / static_cast<double>(count);
    const bool few = rest > 0 && columns.end() - first <= kFewColumns;
    if (first >= common && first->squares > kDominance * (few ? rest : std::max(rest, spread)))
      break;
  }
  for (; first != columns.end(); ++first) dominant_.push_back(first->column);
  std::sort(dominant_.begin(), dominant_.end());

  std::vector<double> reaches;
  with_entries([&](const auto& entries_of) {
    for (Index i = 0; i < count; ++i) {
      double largest = 0;
      split(
          entries_of(sampled(i)),
          [&](Index, double value) { largest = std::max(largest, std::abs(value)); },
          [](Index, double) {});
      if (largest > 0) reaches.push_back(largest);
    }
  });
  if (reaches.empty()) return;
  const auto middle = reaches.begin() + length(reaches) / 2;
  std::nth_element(reaches.begin(), middle, reaches.end());
  reach_ = *middle;
}

void SparseRows::read_batch(const Index* rows, Index count, double* out) const {
  std::fill_n(out, count * cols(), 0.0);
  with_entries([&](const auto& entries_of) {
    for (Index i = 0; i < count; ++i, out += cols()) {
      const auto stored = entries_of(rows[i]);
      for (Index e = 0; e < stored.size; ++e) out[stored.column(e)] = stored.value(e);
    }
  });
}

void SparseRows::add_offsets(const Transfer* transfers, int count, double* squares) const {
  with_entries([&](const auto& entries_of) {
    for (int i = 0; i < count; ++i) {
      const Transfer& transfer = transfers[i];
      squares[i] = merged_square(
          entries_of(transfer.row), entries_of(transfer.anchor),
          [sum = transfer.sum, weight = transfer.weight](Index column, double difference) {
            sum[column] += weight * difference;
          });
    }
  });
}

std::unique_ptr<Ruler> SparseRows::ruler(MatrixView<double> centers, Team& team) const {
  return std::make_unique<SparseRuler>(*this, centers, false, team);
}

std::unique_ptr<Screen> SparseRows::screen(const Screen::Plan& /*plan*/, Team& /*team*/) const {
  return make_sparse_screen(*this);
}

double SparseRows::find_value(Index row, bool (*test)(double)) const {
  return std::visit(
      [&](const auto& view) {
        const auto stored = entries(view, row, 1);
        for (Index e = 0; e < stored.size; ++e) {
          if (test(stored.value(e))) return stored.value(e);
        }
        return 0.0;
      },
      data_);
}

}  // namespace effclust
