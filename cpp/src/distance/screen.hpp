// Cheap estimates of distances with a proven error. They only ever rule centres out.
#pragma once

#include <cmath>
#include <vector>

#include "effclust/matrix.hpp"
#include "kernels/kernels.hpp"
#include "runtime/buffer.hpp"
#include "runtime/team.hpp"

namespace effclust {

using kernels::kBatch;
using kernels::kLongestSquared;
using kernels::kStride;

class Screen;

// One worker's rows, loaded for estimates, and their latest estimates.
struct Batch {
  explicit Batch(Index group_size) : squares(round_up(group_size, kBatch) * kStride) {}

  const Index* rows = nullptr;
  int size = 0;
  Buffer<float> squares;  // To the group's centre c at `c * kStride + row`.
  kernels::Errors errors{};
  // If not null, what was taken off the distances to each of those centres. Lower bounds hold as
  // they are, and an upper bound needs `upper_despite`.
  const float* excess = nullptr;
  GrowingBuffer<float> scratch;

  // Dense rows.
  const Screen* loader = nullptr;
  bool has_errors = false;
  const float* codes[kBatch] = {};
  GrowingBuffer<float> tiles;
  GrowingBuffer<double> wide_tiles;
  GrowingBuffer<double> wide_squares;
  kernels::Ahead ahead{};

  // Sparse rows.
  std::vector<kernels::SparseEntry> entries;
  Index ends[kBatch] = {};
  float row_squares[kBatch] = {};
};

// Centres in groups of `size`, the last perhaps smaller.
struct Groups {
  std::vector<Label> order;
  Index size = 1;
  bool allow_excess = true;  // See `Batch::excess`.

  // All centres in their own order.
  Groups(Index centers, Index group_size) : order(centers), size(group_size) {
    std::iota(order.begin(), order.end(), 0);
  }

  [[nodiscard]] Index count() const { return ceil_div(length(order), size); }
  [[nodiscard]] Range places(Index group) const { return block_of(length(order), size, group); }
};

// Rows loaded, pairs estimated, and the pairs that those estimates left to measure.
struct Effort {
  Index loads = 0;
  Index estimates = 0;
  Index measured = 0;
};

class Screen {
 public:
  struct Plan {
    Index centers = 0;         // How many each row will meet in a pass.
    double bytes_to_keep = 0;  // The memory that may go to making later passes faster.
  };

  virtual ~Screen() = default;

  // Estimates and bounds are of distances times this power of two, which keeps them in range.
  [[nodiscard]] virtual double scale() const = 0;
  // Rough costs for one row, of an estimate and of being loaded.
  [[nodiscard]] virtual double cycles_per_estimate() const = 0;
  [[nodiscard]] virtual double cycles_per_load() const = 0;
  [[nodiscard]] virtual double bytes_kept() const { return 0; }

  // The centres must last while they are estimated and reported on.
  virtual void set_centers(MatrixView<double> centers, const Groups& groups, Team& team) = 0;

  // These may run in parallel, each worker with a batch of its own.
  virtual void load(const Index* rows, int count, Batch& batch) const = 0;
  virtual void estimate(Index group, Batch& batch) const = 0;

  // A screen that proves too loose for the data changes to a finer one, until `reconsider`.
  virtual void report(const Effort& /*effort*/) {}
  virtual void reconsider() {}

  // Whether it would pay to `refine`: to keep a finer and larger form of the rows, for good.
  [[nodiscard]] virtual bool outgrown() const { return false; }
  virtual void refine(Team& /*team*/) {}
};

// The power of two that brings `magnitude` near 1, between 1 / limit and limit.
inline double scale_for(double magnitude, double limit) {
  if (magnitude == 0) return 1;
  return std::clamp(std::ldexp(1.0, -std::ilogb(magnitude)), 1 / limit, limit);
}

// With no scale beyond this, the exact distance underflows only far inside an estimate's error,
// and overflows only where the estimate does too.
constexpr double kWidestScale = 0x1p400;

// Exceeds all that underflow can take from an estimate's distance.
constexpr float kUnderflow = 0x1p-60F;

// Discounting took off the excess and, through its own bounds, up to twice the root of `squared`.
inline float upper_despite(float excess, float upper, const kernels::Errors& errors, int row) {
  return (upper + 2 * excess + 2 * std::sqrt(errors.squared[row])) * (1 + 8 * errors.relative);
}

// Bounds from a measured squared distance. The margins cover the rounding, and a tolerance of 1e-7.
inline float bound_below(double square, double scale) {
  const double bound = std::sqrt(square) * scale * (1 - 0x1p-22) - kUnderflow;
  return static_cast<float>(std::min<double>(bound, kernels::kFar));
}

inline float bound_above(double square, double scale) {
  const double bound = std::sqrt(square) * scale * (1 + 0x1p-22) + kUnderflow;
  return bound < kernels::kFar ? static_cast<float>(bound) : INFINITY;
}

}  // namespace effclust
