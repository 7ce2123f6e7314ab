// The screen for sparse rows: |x|^2 + |c|^2 - 2 x.c in floats, with centres across the lanes.
//
// With u = 2^-24 and e entries, that errs by under g (|x|^2 + |c|^2) for g = (e + 12) u, and so by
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
    return 2 + rows_.shape().entries_per_row / 6;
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
    constexpr Index kColumns = 128;
    team.for_blocks(cols, kColumns, 2.0 * static_cast<double>(centers.rows), [&](Range part, int) {
      for (Index group = 0; group < groups.count(); ++group) {
        const Range places = groups.places(group);
        float* panel = &panels_[group * cols * width];
        std::fill(panel + part.begin * width, panel + part.end * width, 0.0F);
        for (Index c = 0; c < places.size(); ++c) {
          const double* center = centers.row(groups.order[places.begin + c]);
          for (Index j = part.begin; j < part.end; ++j) {
            panel[j * width + c] = static_cast<float>(center[j] * scale_);
          }
        }
      }
    });
    squares_.resize(centers.rows);
    team.for_ranges(centers.rows, static_cast<double>(cols), [&](Range places, int /*worker*/) {
      for (Index p = places.begin; p < places.end; ++p) {
        const double center_length = length_of(centers.row(groups.order[p]), cols) * scale_;
        squares_[p] = static_cast<float>(center_length * center_length);
      }
    });
    sound_ = *std::max_element(squares_.begin(), squares_.end()) < kLongestSquared;
  }

  void load(const Index* rows, int count, Batch& batch) const override {
    batch.rows = rows;
    batch.size = count;
    rows_.with_entries([&](const auto& entries_of) {
      Index longest = 0;
      for (int i = 0; i < count; ++i) {
        batch.ends[i] = (i == 0 ? 0 : batch.ends[i - 1]) + entries_of(rows[i]).size;
        longest = std::max(longest, entries_of(rows[i]).size);
      }
      batch.entries.resize(std::max(length(batch.entries), batch.ends[count - 1]));
      const float error = std::expm1(static_cast<float>(longest + 12) * 0x1.1p-24F);
      kernels::SparseEntry* entry = batch.entries.data();
      for (int i = 0; i < count; ++i) {
        const auto row = entries_of(rows[i]);
        double square = 0;
        for (Index e = 0; e < row.size; ++e) {
          const double value = row.value(e) * scale_;
          *entry++ = {static_cast<std::int32_t>(row.column(e)), static_cast<float>(value)};
          square += value * value;
        }
        batch.row_squares[i] = static_cast<float>(square);
        batch.errors.squared[i] = 3 * error * batch.row_squares[i];
        batch.errors.absolute[i] = square < kLongestSquared && error < 0.1F ? kUnderflow : INFINITY;
      }
      batch.errors.relative = 2 * error;
    });
    batch.errors.center = sound_ ? 0 : INFINITY;
  }

  void estimate(Index group, Batch& batch) const override {
    const Range places = block_of(length(squares_), group_size_, group);
    kernels_.sparse_squares({batch.entries.data(), batch.ends, batch.row_squares, batch.size},
                            {&panels_[group * rows_.cols() * width_], width_,
                             &squares_[places.begin], static_cast<int>(places.size())},
                            batch.scratch.room_for(kBatch * width_), batch.squares.data());
  }

 private:
  const kernels::Kernels& kernels_ = kernels::active();
  const SparseRows& rows_;
  const double scale_;
  Index group_size_ = 0;
  Index width_ = 0;
  Buffer<float> panels_;
  std::vector<float> squares_;  // The centres' squared lengths.
  bool sound_ = true;
};

}  // namespace

std::unique_ptr<Screen> make_sparse_screen(const SparseRows& rows) {
  return std::make_unique<SparseScreen>(rows);
}

}  // namespace effclust
