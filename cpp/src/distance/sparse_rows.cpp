#include "distance/sparse_rows.hpp"

#include <Eigen/Core>
#include <limits>
#include <mutex>

#include "distance/dense_rows.hpp"
#include "kernels/dispatch.hpp"
#include "runtime/checks.hpp"

namespace effclust {
namespace {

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

void ignore(Index /*column*/, double /*difference*/) {}

template <class Entries>
double row_length(const Entries& row) {
  return length_from([&](double scale, double* partial) {
    for (Index e = 0; e < row.size; ++e) {
      const double value = row.value(e) * scale;
      partial[static_cast<std::size_t>(row.column(e)) % kernels::kPartialSums] += value * value;
    }
  });
}

class SparseRuler final : public Ruler {
 public:
  SparseRuler(const SparseRows& rows, MatrixView<double> centers, Team& team)
      : Ruler(kTolerance), rows_(rows), centers_(centers), about_(centers.rows) {
    team.for_ranges(centers.rows, static_cast<double>(centers.cols), [&](Range range, int) {
      for (Index c = range.begin; c < range.end; ++c) {
        about_[c].square = std::pow(length_of(centers.row(c), centers.cols), 2);
      }
    });
  }

  // |x - c|^2 = |c|^2 + the sum of x (x - 2c) over the row's entries.
  void measure(const Index* rows, const Label* centers, Index count,
               double* squares) const override {
    rows_.with_entries([&](const auto& entries_of) {
      for (Index i = 0; i < count; ++i) {
        const auto row = entries_of(rows[i]);
        const double* center = centers_.row(centers[i]);
        double sum = 0;
        for (Index e = 0; e < row.size; ++e)
          sum += row.value(e) * (row.value(e) - 2 * center[row.column(e)]);
        squares[i] = checked(rows[i], row.size, centers[i], about_[centers[i]].square + sum);
      }
    });
  }

  [[nodiscard]] double center_square(Label center) const { return about_[center].square; }

  // Whether enough of a square from that expansion is left after cancelling.
  [[nodiscard]] bool trusts(Index entries, Label center, double square) const {
    const Index terms = entries + centers_.cols / kernels::kPartialSums + 16;
    const double error =
        static_cast<double>(terms) * 0x1p-50 * (about_[center].square + std::abs(square)) +
        0x1p-900;
    return error < kTolerance * square;
  }

  [[nodiscard]] double checked(Index row, Index entries, Label center, double square) const {
    return trusts(entries, center, square) ? square : exact(row, center);
  }

  [[nodiscard]] double exact(Index row, Label center) const override {
    About& about = about_[center];
    std::call_once(about.listed, [&] {
      for (std::int32_t j = 0; j < centers_.cols; ++j) {
        if (centers_.row(center)[j] == 0) continue;
        about.columns.push_back(j);
        about.values.push_back(centers_.row(center)[j]);
      }
    });
    const SparseRows::Entries<double, std::int32_t> point{about.columns.data(), about.values.data(),
                                                          length(about.columns), 1};
    double square = 0;
    rows_.with_entries(
        [&](const auto& entries_of) { square = merged_square(entries_of(row), point, ignore); });
    return square;
  }

 private:
  static constexpr double kTolerance = 1e-8;

  // Exact distances are rare, so a centre's entries are listed when first needed.
  struct About {
    double square = 0;
    std::once_flag listed;
    std::vector<std::int32_t> columns;
    std::vector<double> values;
  };

  const SparseRows& rows_;
  MatrixView<double> centers_;
  mutable std::vector<About> about_;
};

}  // namespace

SparseRows::SparseRows(const Dataset& data, Metric metric, Team& team) : Rows(shape_of(data)) {
  require(metric == Metric::kEuclidean || metric == Metric::kCosine,
          "Sparse X takes the Euclidean and the cosine metric only.");
  std::visit(
      [&](const auto& view) {
        if constexpr (std::is_assignable_v<decltype(data_)&, decltype(view)>) {
          require_structure(view, team);
          data_ = view;
        }
      },
      data);
  const auto length_at = [this](Index row) {
    double length = 0;
    with_entries([&](const auto& entries_of) { length = row_length(entries_of(row)); });
    return length;
  };
  if (metric == Metric::kCosine) {
    scale_to_unit_length(length_at, team);
    return;
  }
  reach_ = std::visit([&](const auto& view) { return largest_magnitude(view, team); }, data_);
  // Only values this large, or NaN, could keep a row's squares from having a finite sum.
  for (Index row = 0; !(reach_ < 0x1p490) && row < size(); ++row) require_finite(length_at(row));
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
  return std::make_unique<SparseRuler>(*this, centers, team);
}

std::unique_ptr<Screen> SparseRows::screen(const Screen::Plan& /*plan*/, Team& /*team*/) const {
  return make_sparse_screen(*this);
}

void SparseRows::distances(MatrixView<double> points, Output out, Team& team) const {
  const bool cosine = shape().unit_length;
  const Matrix<double> directions = cosine ? directions_of(points) : Matrix<double>{};
  if (cosine) points = directions;
  const SparseRuler ruler(*this, points, team);
  const Index k = points.rows;
  Buffer<double> by_feature(cols() * k);
  team.for_blocks(cols(), kBatch, static_cast<double>(2 * k), [&](Range part, int /*worker*/) {
    for (Index p = 0; p < k; ++p) {
      for (Index j = part.begin; j < part.end; ++j) by_feature[j * k + p] = points.row(p)[j];
    }
  });
  std::vector<double> point_squares(k);
  for (Label p = 0; p < k; ++p) point_squares[p] = ruler.center_square(p);
  const auto longest = static_cast<Label>(greatest(point_squares, 1)[0]);

  team.for_ranges(size(), cycles() * static_cast<double>(k) / 8, [&](Range range, int /*worker*/) {
    std::vector<const double*> features;
    std::vector<double> factors;
    Eigen::ArrayXd line(k);
    for (Index row = range.begin; row < range.end; ++row) {
      features.clear();
      factors.clear();
      double row_square = 0;
      with_entries([&](const auto& entries_of) {
        const auto stored = entries_of(row);
        for (Index e = 0; e < stored.size; ++e) {
          features.push_back(&by_feature[stored.column(e) * k]);
          factors.push_back(2 * stored.value(e));
          row_square += stored.value(e) * stored.value(e);
        }
      });
      kernels::active().subtract_rows(point_squares.data(), features.data(), factors.data(),
                                      length(factors), k, line.data());
      line += row_square;
      // The longest point has the greatest error, so one test mostly serves for all.
      if (!ruler.trusts(length(factors), longest, line.minCoeff<Eigen::PropagateNaN>()) ||
          line.sum() == INFINITY) {
        for (Label p = 0; p < k; ++p) line[p] = ruler.checked(row, length(factors), p, line[p]);
      }
      if (cosine) {
        for (Label p = 0; p < k; ++p)
          line[p] = row_square == 0 || point_squares[p] == 0 ? 1 : line[p] / 2;
      } else {
        line = line.sqrt();
      }
      std::visit([&](auto* values) { std::copy_n(line.data(), k, values + row * k); }, out);
    }
  });
}

double SparseRows::first_non_finite(Index row) const {
  return std::visit(
      [row](const auto& view) {
        const auto stored = entries(view, row, 1);
        for (Index e = 0; e < stored.size; ++e) {
          if (!std::isfinite(stored.value(e))) return stored.value(e);
        }
        return 0.0;
      },
      data_);
}

}  // namespace effclust
