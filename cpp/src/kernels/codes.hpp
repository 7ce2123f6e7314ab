// Rounding rows to small integers, whose products run two to four times as fast as floats'.
#pragma once

#include "kernels/integers.hpp"

namespace effclust::kernels {
namespace {

template <class Code>
constexpr Index kPerWord = 4 / sizeof(typename Code::Stored);
template <class Code>
constexpr Index kRunCols = kRunWords * kPerWord<Code>;

// What limits how fine a row's step can be: its largest magnitude, and the greatest squared length
// of the values that meet in one sum.
struct Size {
  float largest;
  float square;
};

// Writes the row as it stands in the frame, padded with zeros to whole runs. For narrow sums it is
// dealt out among the runs, so that they are about equally long wherever its large values lie.
template <class Code, class T>
EIGEN_ALWAYS_INLINE Size place(const T* row, const T* next, Index cols, Frame<T> frame,
                               float* values) {
  constexpr Index kLane = kLanes<float>;
  constexpr Index kHop = Code::kNarrow ? kRunCols<Code> : kLane;
  const Index whole = cols / kLane * kLane;
  Floats largest = splat(0.0F);
  Floats squares = splat(0.0F);
  const auto take = [&](Floats packet) {
    largest = pmax(largest, pabs(packet));
    if constexpr (!Code::kNarrow) squares = pmadd(packet, packet, squares);
  };
  if (whole < cols) pstoreu(values + cols - kLane, read<Floats, true>(row, cols - kLane, frame));
  for (Index first = 0, j = 0; first < kHop; first += kLane) {
    for (Index to = first; to < whole; to += kHop, j += kLane) {
      fetch_ahead(next + j);
      const Floats packet = read<Floats, true>(row, j, frame);
      pstoreu(values + to, packet);
      take(packet);
    }
  }
  if (whole < cols) take(load(values + whole));

  if constexpr (Code::kNarrow) {
    for (Index first = 0; first < cols; first += kHop) {
      Floats run = splat(0.0F);
      for (Index j = first; j < first + kHop; j += kLane)
        run = pmadd(load(values + j), load(values + j), run);
      squares = pmax(squares, Code::total_for_each_sum(run));
    }
    return {predux_max(largest), predux_max(squares)};
  } else {
    return {predux_max(largest), predux(squares)};
  }
}

// A centre's products with a row start from these, one for each run, to take back the row's offset.
template <class Code>
void write_biases(const float* code, Index words, float* biases) {
  constexpr int kOnes = kPerWord<Code> == 4 ? 0x01010101 : 0x00010001;
  const Ints offsets = splat(static_cast<std::int32_t>(1U * Code::kOffset * kOnes));
  for (Index first = 0; first < words; first += kRunWords) {
    typename Code::Sums sum{};
    for (Index j = first; j < lesser(words, first + kRunWords); ++j) {
      sum = Code::add_products(sum, offsets, preinterpret<Ints>(pload1<Floats>(code + j)));
    }
    sum = -sum;
    std::memcpy(biases + first / kRunWords, &sum, sizeof *biases);
  }
}

// Needs rows of at least a packet. A value that is not finite makes the residual infinite.
template <class Code, class T>
void encode(const T* const* rows, int count, Index cols, Frame<T> frame, bool as_centers,
            float* codes, Index stride, float* scratch) {
  using Stored = typename Code::Stored;
  // Keeps the inverse of the step finite, and covers squares that underflow.
  constexpr float kLeastStep = 0x1p-60F;
  const Index words = (cols + kPerWord<Code> - 1) / kPerWord<Code>;
  const int offset = as_centers ? 0 : Code::kOffset;
  for (Index j = cols; j % kRunCols<Code> != 0; ++j) scratch[j] = 0;
  for (int i = 0; i < count; ++i, codes += stride) {
    const Size size = place<Code>(rows[i], rows[lesser(i + 2, count - 1)], cols, frame, scratch);
    const float step = kLeastStep + greater(size.largest * (1.0F / Code::kLevels),
                                            __builtin_sqrtf(size.square) * (1 / Code::kLongest));
    const Floats inverse = splat(1 / step);
    Floats residuals = splat(0.0F);
    Ints squares = splat(0);
    const auto code = [&](Index j) {
      const Floats value = load(scratch + j);
      const Floats rounded = print(pmul(value, inverse));
      const Floats residual = pnmadd(rounded, splat(step), value);
      const Ints integers = pcast<Floats, Ints>(rounded);
      residuals = pmadd(residual, residual, residuals);
      squares = padd(squares, pmul(integers, integers));
      return narrowed<Stored>(padd(integers, splat(offset)));
    };
    Index j = 0;
    for (; j + kLanes<float> <= cols; j += kLanes<float>) {
      const auto stored = code(j);
      std::memcpy(codes + j / kPerWord<Code>, &stored, sizeof stored);
    }
    if (j < cols) {
      const auto stored = code(j);
      const Index first = j / kPerWord<Code>;
      for (Index w = 0; w < kLanes<float> / kPerWord<Code>; ++w) {
        // Words past the last land on the fields, which are yet to be written.
        std::memcpy(codes + lesser(first + w, words), reinterpret_cast<const float*>(&stored) + w,
                    sizeof *codes);
      }
    }
    float* fields = codes + words;
    if (as_centers && Code::kOffset != 0) write_biases<Code>(codes, words, fields + kCodeFields);
    fields[kStep] = step;
    fields[kSquaredNorm] = step * step * static_cast<float>(predux(squares));
    // To the measured residual go the rounding of that measure, at most 2^16 u of it, and of the
    // row's place in the frame, a few u of its length.
    fields[kResidual] =
        1.01F * __builtin_sqrtf(predux(residuals)) + 0x1p-21F * 46'000 * step + 0x1p-60F;
    const bool sound = fields[kSquaredNorm] + fields[kResidual] < kLongestSquared;
    if (!sound) fields[kResidual] = INFINITY;
  }
}

}  // namespace
}  // namespace effclust::kernels
