// Rows rounded to bytes, whose products run two to four times as fast as floats'.
#pragma once

#include "kernels/tiles.hpp"

namespace effclust::kernels {
namespace {

#ifdef EFFCLUST_NO_BYTE_PRODUCTS

template <class T>
constexpr decltype(TypedKernels<T>::encode) encode = nullptr;
constexpr decltype(Kernels::compare_codes) compare_codes = nullptr;

#else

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

// Needs rows of at least a packet. A value that is not finite makes the residual NaN.
template <class T>
void encode(const T* const* rows, int count, Index cols, Frame<T> frame, bool as_centers,
            float* codes, float* scratch) {
  // Keeps the inverse of the step finite.
  constexpr float kLeastStep = 0x1p-60F;
  const Index words = (cols + 3) / 4;
  const int offset = as_centers ? 0 : kByteOffset;
  for (int i = 0; i < count; ++i, codes += words + kCodeFields) {
    const float largest = place(rows[i], rows[lesser(i + 2, count - 1)], cols, frame, scratch);
    const float step = largest / kByteLevels + kLeastStep;
    const Floats inverse = splat(1 / step);
    Floats residuals = splat(0.0F);
    Ints squares = splat(0);
    for (Index j = 0; j < cols; j += kLanes<float>) {
      const Floats value = load(scratch + j);
      const Floats level = print(pmul(value, inverse));
      const Floats residual = pnmadd(level, splat(step), value);
      residuals = pmadd(residual, residual, residuals);
      squares = padd(squares, pcast<Floats, Ints>(pmul(level, level)));
      pstoreu(scratch + j, preinterpret<Floats>(pcast<Floats, Ints>(level)));
    }
    const auto level = [scratch](Index j) {
      std::uint32_t integer = 0;
      std::memcpy(&integer, scratch + j, sizeof integer);
      return integer;
    };
    auto* __restrict bytes = reinterpret_cast<unsigned char*>(codes);
    for (Index j = 0; j < 4 * words; ++j) bytes[j] = static_cast<unsigned char>(level(j) + offset);
    // A product with a row starts from this, to take back the row's offset. Sums wrap around.
    std::uint32_t bias = 0;
    if (as_centers) {
      for (Index j = 0; j < cols; ++j) bias -= kByteOffset * level(j);
    }
    float* fields = codes + words;
    fields[kStep] = step;
    fields[kSquaredNorm] = step * step * static_cast<float>(predux(squares));
    fields[kResidual] = __builtin_sqrtf(predux(residuals));
    std::memcpy(fields + kBias, &bias, sizeof bias);
  }
}

struct CodeDistance {
  using Sum = Ints;
  static constexpr int kPoints = kRegisters / 4;

  static Sum start(const float* center, Index words) {
    return preinterpret<Ints>(pload1<Floats>(center + words + kBias));
  }

  static Sum step(Sum sum, Floats x, Floats center) {
    return add_byte_products(sum, preinterpret<Ints>(x), preinterpret<Ints>(center));
  }

  static Floats finish(Sum sum, const float* row, const float* center) {
    const auto field = [row](CodeField name) { return load(row + name * kTileRows<float>); };
    const Floats steps = pmul(field(kStep), splat(-2 * center[kStep]));
    return pmadd(pcast<Ints, Floats>(sum), steps,
                 padd(field(kSquaredNorm), splat(center[kSquaredNorm])));
  }
};

void compare_codes(const float* tiles, int rows, Index words, const float* const* centers,
                   int n_centers, float* squares) {
  compare_tiles<CodeDistance>(tiles, rows, words, kCodeFields, centers, n_centers, squares,
                              kStride);
}

#endif

}  // namespace
}  // namespace effclust::kernels
