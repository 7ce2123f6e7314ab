// Rows rounded to small integers, whose products run two to four times as fast as floats'.
#pragma once

#include "kernels/tiles.hpp"

namespace effclust::kernels {
namespace {

// Writes the row as it stands in the frame, padded with zeros to whole packets, and gives its
// largest magnitude.
template <class T>
EIGEN_ALWAYS_INLINE float place(const T* row, const T* next, Index cols, Frame<T> frame,
                                float* values) {
  pstoreu(values + (cols - 1) / kLanes<float> * kLanes<float>, splat(0.0F));
  Floats largest = splat(0.0F);
  for (Index start = 0; start < cols; start += kLanes<float>) {
    const Index j = lesser(start, cols - kLanes<float>);
    fetch_ahead(next + j);
    const Floats packet = read<Floats, true>(row, j, frame);
    pstoreu(values + j, packet);
    largest = pmax(largest, pabs(packet));
  }
  return predux_max(largest);
}

// Needs rows of at least a packet. A value that is not finite makes the residual infinite.
template <class Code, class T>
void encode(const T* const* rows, int count, Index cols, Frame<T> frame, bool as_centers,
            float* codes, float* scratch) {
  using Stored = typename Code::Stored;
  constexpr Index kPerWord = 4 / sizeof(Stored);
  // Keeps the inverse of the step finite.
  constexpr float kLeastStep = 0x1p-60F;
  // No sum of products can overflow an int32.
  const float levels = lesser<float>(
      Code::kLevels, __builtin_floorf(46'000 / __builtin_sqrtf(static_cast<float>(cols))));
  const Index words = (cols + kPerWord - 1) / kPerWord;
  const int offset = as_centers ? 0 : Code::kOffset;
  const auto level = [scratch](Index j) {
    std::uint32_t integer = 0;
    std::memcpy(&integer, scratch + j, sizeof integer);
    return integer;
  };
  for (int i = 0; i < count; ++i, codes += words + kCodeFields) {
    const float largest = place(rows[i], rows[lesser(i + 2, count - 1)], cols, frame, scratch);
    const float step = largest / levels + kLeastStep;
    const Floats inverse = splat(1 / step);
    Floats residuals = splat(0.0F);
    Ints squares = splat(0);
    for (Index j = 0; j < cols; j += kLanes<float>) {
      const Floats value = load(scratch + j);
      const Floats rounded = print(pmul(value, inverse));
      const Floats residual = pnmadd(rounded, splat(step), value);
      const Ints integers = pcast<Floats, Ints>(rounded);
      residuals = pmadd(residual, residual, residuals);
      squares = padd(squares, pmul(integers, integers));
      pstoreu(scratch + j, preinterpret<Floats>(integers));
    }
    auto* __restrict bytes = reinterpret_cast<unsigned char*>(codes);
    for (Index j = 0; j < kPerWord * words; ++j) {
      const auto stored = static_cast<Stored>(level(j) + offset);
      std::memcpy(bytes + j * sizeof stored, &stored, sizeof stored);
    }
    // A product with a row starts from this, to take back the row's offset. Sums wrap around.
    std::uint32_t bias = 0;
    for (Index j = 0; as_centers && Code::kOffset != 0 && j < cols; ++j)
      bias -= Code::kOffset * level(j);
    float* fields = codes + words;
    fields[kStep] = step;
    fields[kSquaredNorm] = step * step * static_cast<float>(predux(squares));
    // To the measured residual go the rounding of that measure, at most 2^16 u of it, and of the
    // row's place in the frame, a few u of its length.
    fields[kResidual] =
        1.01F * __builtin_sqrtf(predux(residuals)) + 0x1p-21F * 46'000 * step + 0x1p-60F;
    std::memcpy(fields + kBias, &bias, sizeof bias);
    const bool sound = fields[kSquaredNorm] + fields[kResidual] < kLongestSquared;
    if (!sound) fields[kResidual] = INFINITY;
  }
}

template <class Code>
struct CodeDistance {
  using Sum = Ints;
  static constexpr int kPoints = kRegisters / 4;

  static Sum start(const float* center, Index words) {
    return preinterpret<Ints>(pload1<Floats>(center + words + kBias));
  }

  static Sum step(Sum sum, Floats x, Floats center) {
    return Code::add_products(sum, preinterpret<Ints>(x), preinterpret<Ints>(center));
  }

  static Floats finish(Sum sum, const float* row, const float* center) {
    const auto field = [row](CodeField name) { return load(row + name * kTileRows<float>); };
    const Floats steps = pmul(field(kStep), splat(-2 * center[kStep]));
    return pmadd(pcast<Ints, Floats>(sum), steps,
                 padd(field(kSquaredNorm), splat(center[kSquaredNorm])));
  }
};

template <class Code>
void compare_codes(const float* tiles, int rows, Index words, const float* const* centers,
                   int n_centers, float* squares, Index stride) {
  compare_tiles<CodeDistance<Code>>(tiles, rows, words, kCodeFields, centers, n_centers, squares,
                                    stride);
}

template <class Code>
constexpr Coding coding() {
  return {4 / sizeof(typename Code::Stored), encode<Code, float>, encode<Code, double>,
          compare_codes<Code>};
}

}  // namespace
}  // namespace effclust::kernels
