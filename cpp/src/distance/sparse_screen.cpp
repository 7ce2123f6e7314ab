// The screen for sparse rows: |x|^2 + |c|^2 - 2 x.c in floats, with centres across the lanes.
// Dominant columns are left out of that, and add their squared differences in doubles.
//
// With u = 2^-24 and e entries, that errs by under g (|x|^2 + |c|^2) for g = (e + 16) u, and so by
// under g (3 |x|^2 + 2 |x - c|^2).
#include "distance/sparse_rows.hpp"
#include "kernels/dispatch.hpp"

namespace effclust {
namespace {

class SparseScreen final : public Screen {
 public:
  explicit SparseScreen(const SparseRows& rows)
      : rows_(rows), scale_(scale_for(rows.reach(), kWidestScale)) {}

  [[nodiscard]] double scale() const override { return scale_; }
  [[nodiscard]] double cycles_per_estimate() const override {
    return 2 + (rows_.shape().entries_per_row + static_cast<double>(n_dominant_)) / 6;
  }
  [[nodiscard]] double cycles_per_load() const override { return 4 * rows_.cycles(); }

  void set_centers(MatrixView<double> centers, const Groups& groups, Team& team) override {
    const Index cols = centers.cols;
    const Index width = round_up(groups.size, kernels_.f32.lanes);
    if (width != width_ || groups.size != group_size_ || centers.rows != length(squares_)) {
      panels_ = Buffer<float>(groups.count() * cols * width);
    }
    width_ = width;
    group_size_ = groups.size;
    survey_centers(centers, groups, team);
    constexpr Index kColumns = 128;
    team.for_blocks(cols, kColumns, 2.0 * static_cast<double>(centers.rows), [&](Range part, int) {
      for (Index group = 0; group < groups.count(); ++group) {
        const Range places = groups.places(group);
        float* panel = &panels_[group * cols * width];
        std::fill(panel + part.begin * width, panel + part.end * width, 0.0F);
        for (Index c = 0; c < places.size(); ++c) {
          if (squares_[places.begin + c] == INFINITY) continue;
          const double* center = centers.row(groups.order[places.begin + c]);
          for (Index j = part.begin; j < part.end; ++j) {
            panel[j * width + c] = static_cast<float>(center[j] * scale_);
          }
        }
      }
    });
  }

  void load(const Index* rows, int count, Batch& batch) const override {
    batch.rows = rows;
    batch.size = count;
    double* dominant = batch.wide_tiles.room_for(n_dominant_ * kBatch);
    rows_.with_entries([&](const auto& entries_of) {
      Index total = 0;
      Index longest = 0;
      for (int i = 0; i < count; ++i) {
        total += entries_of(rows[i]).size;
        longest = std::max(longest, entries_of(rows[i]).size);
      }
      batch.entries.resize(std::max(length(batch.entries), total));
      const float error = std::expm1(static_cast<float>(longest + 16) * 0x1.1p-24F);
      kernels::SparseEntry* entry = batch.entries.data();
      for (int i = 0; i < count; ++i) {
        double square = 0;
        rows_.split(
            entries_of(rows[i]),
            [&](Index column, double stored) {
              const double value = stored * scale_;
              *entry++ = {static_cast<std::int32_t>(column), static_cast<float>(value)};
              square += value * value;
            },
            [&](Index place, double value) { dominant[place * kBatch + i] = value; });
        batch.ends[i] = entry - batch.entries.data();
        batch.row_squares[i] = static_cast<float>(square);
        batch.errors.squared[i] = 3 * error * batch.row_squares[i];
        batch.errors.absolute[i] = square < kLongestSquared && error < 0.1F ? kUnderflow : INFINITY;
      }
      batch.errors.relative = 2 * error;
    });
    batch.errors.center = 0;
  }

  void estimate(Index group, Batch& batch) const override {
    const Range places = block_of(length(squares_), group_size_, group);
    kernels_.sparse_squares({batch.entries.data(), batch.ends, batch.row_squares, batch.size},
                            {&panels_[group * rows_.cols() * width_], width_,
                             &squares_[places.begin], static_cast<int>(places.size())},
                            batch.scratch.room_for(kBatch * width_), batch.squares.data());
    for (Index c = 0; n_dominant_ > 0 && c < places.size(); ++c) {
      add_dominant(dominant_.row(places.begin + c), batch, &batch.squares[c * kStride]);
    }
  }

 private:
  // A centre too long for floats gets no panel and the estimate infinity, which says that it is at
  // least kFar away. So it is, from any row whose own error is finite.
  void survey_centers(MatrixView<double> centers, const Groups& groups, Team& team) {
    squares_.resize(centers.rows);
    dominant_ = Matrix<double>(centers.rows, n_dominant_);
    team.for_ranges(centers.rows, static_cast<double>(centers.cols), [&](Range places, int) {
      for (Index p = places.begin; p < places.end; ++p) {
        const double* center = centers.row(groups.order[p]);
        const double reach = rows_.ordinary_length(center) * scale_;
        squares_[p] = reach < 2 * kernels::kFar ? static_cast<float>(reach * reach) : INFINITY;
        for (Index h = 0; h < n_dominant_; ++h) dominant_.row(p)[h] = center[rows_.dominant()[h]];
      }
    });
  }

  void add_dominant(const double* center, const Batch& batch, float* squares) const {
    double sums[kBatch] = {};
    for (Index h = 0; h < n_dominant_; ++h) {
      const double* values = batch.wide_tiles.data() + h * kBatch;
      for (int i = 0; i < batch.size; ++i)
        sums[i] += (values[i] - center[h]) * (values[i] - center[h]);
    }
    for (int i = 0; i < batch.size; ++i)
      squares[i] += static_cast<float>(sums[i] * scale_ * scale_);
  }

  const kernels::Kernels& kernels_ = kernels::active();
  const SparseRows& rows_;
  const double scale_;
  const Index n_dominant_ = length(rows_.dominant());
  Index group_size_ = 0;
  Index width_ = 0;
  Buffer<float> panels_;
  std::vector<float> squares_;  // The centres' squared lengths in the ordinary columns.
  Matrix<double> dominant_;     // Their values in the others.
};

}  // namespace

std::unique_ptr<Screen> make_sparse_screen(const SparseRows& rows) {
  return std::make_unique<SparseScreen>(rows);
}

}  // namespace effclust
