#include "distance/sparse_ruler.hpp"

#include <Eigen/Core>
#include <cstring>
#include <optional>

#include "kernels/dispatch.hpp"

namespace effclust {
namespace {

constexpr double kTolerance = 1e-8;

// The points, column by column, so that a row meets all of them with one pass over its entries.
class ByFeature {
 public:
  ByFeature(const SparseRows& rows, const SparseRuler& ruler, Points points, Team& team)
      : rows_(rows), ruler_(ruler), k_(count_of(points)), values_(rows.cols() * k_), squares_(k_) {
    std::vector<double> scales(k_, 1);
    for (Label p = 0; p < k_; ++p) {
      squares_[p] = ruler.ordinary_square(p);
      if (rows.shape().unit_length) scales[p] = inverse_or_zero(ruler.stored_length(p));
    }
    longest_ = static_cast<Label>(greatest(squares_, 1)[0]);
    const auto transpose = [&](auto view) {
      team.for_blocks(view.cols, kBatch, static_cast<double>(2 * k_), [&](Range part, int) {
        for (Index p = 0; p < k_; ++p) {
          for (Index j = part.begin; j < part.end; ++j) {
            values_[j * k_ + p] = view.row(p)[j] * scales[p];
          }
        }
      });
    };
    std::visit(transpose, points.view);
  }

  struct Scratch {
    std::vector<const double*> features;
    std::vector<double> factors;
    std::vector<double> dominant;
  };

  void measure(Index row, Scratch& scratch, Eigen::ArrayXd& line) const {
    scratch.features.clear();
    scratch.factors.clear();
    scratch.dominant.clear();
    double row_square = 0;
    rows_.with_entries([&](const auto& entries_of) {
      rows_.split(
          entries_of(row),
          [&](Index column, double value) {
            scratch.features.push_back(&values_[column * k_]);
            scratch.factors.push_back(2 * value);
            row_square += value * value;
          },
          [&](Index /*place*/, double value) { scratch.dominant.push_back(value); });
    });
    const Index entries = length(scratch.factors);
    kernels::active().subtract_rows(squares_.data(), scratch.features.data(),
                                    scratch.factors.data(), entries, k_, line.data());
    line += row_square;
    for (Index place = 0; place < length(scratch.dominant); ++place) {
      const Eigen::Map<const Eigen::ArrayXd> feature(&values_[rows_.dominant()[place] * k_], k_);
      line += (feature - scratch.dominant[place]).square();
    }
    // The longest point has the greatest error, so one test mostly serves for all.
    if (ruler_.trusts(entries, longest_, line.minCoeff<Eigen::PropagateNaN>()) &&
        line.sum() < INFINITY) {
      return;
    }
    for (Label p = 0; p < k_; ++p) {
      if (!ruler_.trusts(entries, p, line[p])) line[p] = ruler_.exact(row, p);
    }
  }

 private:
  const SparseRows& rows_;
  const SparseRuler& ruler_;
  const Index k_;
  Buffer<double> values_;
  std::vector<double> squares_;
  Label longest_ = 0;
};

}  // namespace

SparseRuler::SparseRuler(const SparseRows& rows, Points centers, bool normalize, Team& team)
    : Ruler(kTolerance), rows_(rows), centers_(centers), about_(count_of(centers)) {
  const auto survey = [&](auto view) {
    team.for_ranges(view.rows, static_cast<double>(view.cols), [&](Range range, int /*worker*/) {
      for (Index c = range.begin; c < range.end; ++c) {
        About& about = about_[c];
        about.length = length_of(view.row(c), view.cols);
        if (normalize) about.scale = inverse_or_zero(about.length);
        const double ordinary =
            rows.dominant().empty() ? about.length : rows.ordinary_length(view.row(c));
        about.square = std::pow(ordinary * about.scale, 2);
      }
    });
  };
  std::visit(survey, centers.view);
}

void SparseRuler::measure(const Index* rows, const Label* centers, Index count,
                          double* squares) const {
  const auto measure_all = [&](const auto& entries_of, auto view) {
    for (Index i = 0; i < count; ++i) {
      const auto row = entries_of(rows[i]);
      const auto* center = view.row(centers[i]);
      const auto* next = view.row(centers[std::min(i + 1, count - 1)]);
      const double scale = about_[centers[i]].scale;
      double sum = 0;
      double dominant = 0;
      rows_.split(
          row,
          [&](Index column, double value) {
            __builtin_prefetch(next + column);
            sum += value * (value - 2 * (center[column] * scale));
          },
          [&](Index place, double value) {
            const double difference = value - center[rows_.dominant()[place]] * scale;
            dominant += difference * difference;
          });
      const double square = about_[centers[i]].square + sum + dominant;
      squares[i] = trusts(row.size, centers[i], square) ? square : exact(rows[i], centers[i]);
    }
  };
  rows_.with_entries([&](const auto& entries_of) {
    std::visit([&](auto view) { measure_all(entries_of, view); }, centers_.view);
  });
}

bool SparseRuler::trusts(Index entries, Label center, double square) const {
  const Index terms =
      entries + 2 * length(rows_.dominant()) + rows_.cols() / kernels::kPartialSums + 16;
  const double error =
      static_cast<double>(terms) * 0x1p-50 * (about_[center].square + std::abs(square)) + 0x1p-900;
  return error < kTolerance * square;
}

double SparseRuler::exact(Index row, Label center) const {
  About& about = about_[center];
  const auto list = [&](auto view) {
    const auto* values = view.row(center);
    static constexpr std::remove_reference_t<decltype(*values)> kZeros[kBatch] = {};
    for_each_block({0, view.cols}, kBatch, [&](Range part) {
      if (std::memcmp(values + part.begin, kZeros, part.size() * sizeof *values) == 0) return;
      for (Index j = part.begin; j < part.end; ++j) {
        if (values[j] == 0) continue;
        about.columns.push_back(static_cast<std::int32_t>(j));
        about.values.push_back(values[j]);
      }
    });
  };
  std::call_once(about.listed, [&] { std::visit(list, centers_.view); });
  const SparseRows::Entries<double, std::int32_t> point{about.columns.data(), about.values.data(),
                                                        length(about.columns), about.scale};
  double square = 0;
  rows_.with_entries([&](const auto& entries_of) {
    square = merged_square(entries_of(row), point, [](Index /*column*/, double /*difference*/) {});
  });
  return square;
}

void sparse_distances(const SparseRows& rows, Points points, Output out, Team& team) {
  const bool cosine = rows.shape().unit_length;
  const SparseRuler ruler(rows, points, cosine, team);
  const Index k = count_of(points);
  for (Label p = 0; p < k; ++p) {
    if (!std::isfinite(ruler.stored_length(p))) refuse_points(points, "centers");
  }
  std::optional<ByFeature> by_feature;
  if (!rows.touch_few_columns()) by_feature.emplace(rows, ruler, points, team);

  team.for_ranges(rows.size(), rows.cycles() * static_cast<double>(k) / 8, [&](Range range, int) {
    ByFeature::Scratch scratch;
    Eigen::ArrayXd line(k);
    for (Index row = range.begin; row < range.end; ++row) {
      if (by_feature) {
        by_feature->measure(row, scratch, line);
      } else {
        for (Label p = 0; p < k; ++p) ruler.measure(&row, &p, 1, &line[p]);
      }
      if (cosine) {
        for (Label p = 0; p < k; ++p) {
          const bool blank = rows.lacks_direction(row) || !std::isnormal(ruler.stored_length(p));
          line[p] = blank ? 1 : line[p] / 2;
        }
      } else {
        line = line.sqrt();
      }
      std::visit([&](auto* values) { std::copy_n(line.data(), k, values + row * k); }, out);
    }
  });
}

}  // namespace effclust
