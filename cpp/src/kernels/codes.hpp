// Rounding rows to small integers, whose products run two to four times as fast as floats'.
#pragma once

#include "kernels/integers.hpp"

namespace effclust::kernels {
namespace {

template <class Code>
constexpr Index kPerWord = 4 / sizeof(typename Code::Stored);
template <class Code>
constexpr Index kRunCols = kRunWords * kPerWord<Code>;

template <class Code>
constexpr Index words_for(Index cols) {
  return (cols + kPerWord<Code> - 1) / kPerWord<Code>;
}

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
  if (whole < cols) {
    fetch_ahead(next + cols - 1);
    const Floats last = read<Floats, true>(row, cols - kLane, frame);
    pstoreu(values + cols - kLane, last);
    take(pand(last, lanes_from<float>(whole + kLane - cols)));
  }
  for (Index first = 0, j = 0; first < kHop; first += kLane) {
    for (Index to = first; to < whole; to += kHop, j += kLane) {
      fetch_ahead(next + j);
      const Floats packet = read<Floats, true>(row, j, frame);
      pstoreu(values + to, packet);
      take(packet);
    }
  }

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
void write_biases(float* code, Index words) {
  float* const biases = code + words + kCodeFields;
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

// Rounds a placed row to multiples of `step`, and writes its integers and fields.
template <class Code>
EIGEN_ALWAYS_INLINE void write_code(const float* values, Index cols, float step, int offset,
                                    float* code) {
  const Index words = words_for<Code>(cols);
  const Floats inverse = splat(1 / step);
  Floats residuals = splat(0.0F);
  Ints squares = splat(0);
  const auto round = [&](Index j) {
    const Floats value = load(values + j);
    const Floats rounded = print(pmul(value, inverse));
    const Floats residual = pnmadd(rounded, splat(step), value);
    const Ints integers = pcast<Floats, Ints>(rounded);
    residuals = pmadd(residual, residual, residuals);
    squares = padd(squares, pmul(integers, integers));
    return narrowed<typename Code::Stored>(padd(integers, splat(offset)));
  };
  Index j = 0;
  for (; j + kLanes<float> <= cols; j += kLanes<float>) {
    const auto stored = round(j);
    std::memcpy(code + j / kPerWord<Code>, &stored, sizeof stored);
  }
  if (j < cols) {
    const auto stored = round(j);
    for (Index w = 0; w < kLanes<float> / kPerWord<Code>; ++w) {
      // Words past the last land on the fields, which are yet to be written.
      std::memcpy(code + lesser(j / kPerWord<Code> + w, words),
                  reinterpret_cast<const char*>(&stored) + w * sizeof *code, sizeof *code);
    }
  }
  const float square = step * step * static_cast<float>(predux(squares));
  // To the measured residual go the rounding of that measure, at most 2^16 u of it, and of the
  // row's place in the frame, a few u of its length.
  const float residual =
      1.01F * __builtin_sqrtf(predux(residuals)) + 0x1p-21F * WideSums::kLongest * step + 0x1p-60F;
  code[words + kStep] = step;
  code[words + kSquaredNorm] = square;
  code[words + kResidual] = square + residual < kLongestSquared ? residual : INFINITY;
}

// Needs rows of at least a packet. A value that is not finite makes the residual infinite.
template <class Code, class T>
void encode(const T* const* rows, int count, Index cols, Frame<T> frame, bool as_centers,
            float* codes, Index stride, float* scratch) {
  // Keeps the inverse of the step finite, and covers squares that underflow.
  constexpr float kLeastStep = 0x1p-60F;
  // Short rows go several at a time, so that none waits for its step.
  constexpr int kMostTogether = 8;
  constexpr Index kShort = 128;
  alignas(64) float short_rows[kMostTogether * kShort];
  const int together = cols <= kShort ? lesser(kMostTogether, count) : 1;
  float* const values = cols <= kShort ? short_rows : scratch;
  const Index padded = (cols + kRunCols<Code> - 1) / kRunCols<Code> * kRunCols<Code>;
  for (int i = 0; i < together; ++i)
    std::memset(values + i * kShort + cols, 0, (padded - cols) * sizeof(float));

  const int ahead = cols <= kShort ? 2 * kMostTogether : 2;
  for (int first = 0; first < count; first += together) {
    const int size = lesser(together, count - first);
    float steps[kMostTogether];
    for (int i = 0; i < size; ++i) {
      // Past the list, rows mostly follow.
      const int next = first + i + ahead;
      const T* upcoming = next < count ? rows[next] : rows[count - 1] + (next - count + 1) * cols;
      const Size own = place<Code>(rows[first + i], upcoming, cols, frame, values + i * kShort);
      steps[i] = kLeastStep + greater(own.largest * (1.0F / Code::kLevels),
                                      __builtin_sqrtf(own.square) * (1 / Code::kLongest));
    }
    for (int i = 0; i < size; ++i, codes += stride) {
      write_code<Code>(values + i * kShort, cols, steps[i], as_centers ? 0 : Code::kOffset, codes);
      if (as_centers && Code::kOffset != 0) write_biases<Code>(codes, words_for<Code>(cols));
    }
  }
}

}  // namespace
}  // namespace effclust::kernels
