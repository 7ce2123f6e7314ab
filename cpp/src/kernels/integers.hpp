// Products of small integers packed into the lanes, which Eigen does not wrap.
//
// A code's integers run from -kLevels to kLevels, and a row's are stored with kOffset added.
// `add_products` adds to each lane of `sums` the products of that lane's integers.
#pragma once

#include "kernels/simd.hpp"

namespace effclust::kernels {
namespace {

// Sums have the type of their additions. As Eigen's packets, g++ copies each one in every round.
using Sums32 = std::uint32_t __attribute__((vector_size(sizeof(Floats))));
using Sums16 = std::uint16_t __attribute__((vector_size(sizeof(Floats))));

template <class To, class From>
EIGEN_ALWAYS_INLINE To as(From lanes) {
  return __builtin_bit_cast(To, lanes);
}

// The low bits of each lane, side by side. Each must be a Stored, signed if that has 16 bits.
template <class Stored>
EIGEN_ALWAYS_INLINE auto narrowed(Ints lanes) {
#if defined(EIGEN_VECTORIZE_AVX2) && !defined(EIGEN_VECTORIZE_AVX512)
  const __m128i shorts =
      _mm_packs_epi32(_mm256_castsi256_si128(lanes), _mm256_extracti128_si256(lanes, 1));
  if constexpr (sizeof(Stored) == 2) {
    return shorts;
  } else {
    return _mm_cvtsi128_si64(_mm_shuffle_epi8(shorts, _mm_set1_epi64x(0x0e0c0a0806040200)));
  }
#else
  // NOLINTNEXTLINE(modernize-use-using): g++ drops the attribute from a dependent alias.
  typedef Stored Narrow __attribute__((vector_size(sizeof(Stored) * kLanes<float>)));
  return __builtin_convertvector(as<Sums32>(preinterpret<Floats>(lanes)), Narrow);
#endif
}

// Sums of 32 bits, which last for a whole row.
struct WideSums {
  using Sums = Sums32;
  static constexpr bool kNarrow = false;
  // Rounding lengthens a row by at most 128, and the square of the total is below 2^31. So by
  // Cauchy and Schwarz is any product of two rows.
  static constexpr float kLongest = 46'000;
};

struct Shorts : WideSums {
  using Stored = std::uint16_t;
  static constexpr int kLevels = 32767;
  static constexpr int kOffset = 0;

  static EIGEN_ALWAYS_INLINE Sums add_products(Sums sums, Ints row, Ints center) {
#if defined(EIGEN_VECTORIZE_AVX512)
    return as<Sums>(_mm512_dpwssd_epi32(as<Ints>(sums), row, center));
#elif defined(EIGEN_VECTORIZE_AVX2)
    return sums + as<Sums>(_mm256_madd_epi16(row, center));
#elif defined(EIGEN_VECTORIZE_SSE2)
    return sums + as<Sums>(_mm_madd_epi16(row, center));
#elif defined(__aarch64__)
    const int16x8_t a = vreinterpretq_s16_s32(row);
    const int16x8_t b = vreinterpretq_s16_s32(center);
    return sums +
           as<Sums>(vpaddq_s32(vmull_s16(vget_low_s16(a), vget_low_s16(b)), vmull_high_s16(a, b)));
#else
    using Signed = std::int32_t __attribute__((vector_size(sizeof(Floats))));
    const auto high = [](Sums pairs) { return as<Signed>(pairs) >> 16; };
    const Sums a = as<Sums>(row);
    const Sums b = as<Sums>(center);
    return sums + as<Sums>(high(a) * high(b)) + as<Sums>(high(a << 16) * high(b << 16));
#endif
  }
};

// x86 wants one side's bytes unsigned.
#if defined(EIGEN_VECTORIZE_AVX512)
struct Bytes : WideSums {
  using Stored = std::uint8_t;
  static constexpr int kLevels = 127;
  static constexpr int kOffset = 128;

  static EIGEN_ALWAYS_INLINE Sums add_products(Sums sums, Ints row, Ints center) {
    return as<Sums>(_mm512_dpbusd_epi32(as<Ints>(sums), row, center));
  }
};
#elif defined(EIGEN_VECTORIZE_AVX2)
// Widening each product would take a second multiplication. So a lane holds two sums of 16 bits,
// for the low and the high bytes of its words, which are widened once in a run. They may wrap
// around meanwhile, as long as they end in range.
struct Bytes {
  using Sums = Sums16;
  using Stored = std::uint8_t;
  // vpmaddubsw saturates its sums of two products at 32767, and 2 * 180 * 90 stays below that.
  static constexpr int kLevels = 90;
  static constexpr int kOffset = 90;
  static constexpr bool kNarrow = true;
  // Of the 32 integers in one sum. Rounding adds under 3, and 181^2 is below 2^15.
  static constexpr float kLongest = 178;
  static_assert(2 * kRunWords == 32);

  static EIGEN_ALWAYS_INLINE Sums add_products(Sums sums, Ints row, Ints center) {
    return sums + as<Sums>(_mm256_maddubs_epi16(row, center));
  }

  static EIGEN_ALWAYS_INLINE Sums32 widen(Sums sums) {
    return as<Sums32>(_mm256_madd_epi16(as<__m256i>(sums), _mm256_set1_epi16(1)));
  }

  // From a run's squares, added up packet by packet, the totals for its two sums.
  static EIGEN_ALWAYS_INLINE Floats total_for_each_sum(Floats squares) {
    squares = padd(squares, _mm256_permute2f128_ps(squares, squares, 1));
    return padd(squares, _mm256_permute_ps(squares, _MM_SHUFFLE(2, 3, 0, 1)));
  }
};
#elif defined(__ARM_FEATURE_DOTPROD)
struct Bytes : WideSums {
  using Stored = std::uint8_t;
  static constexpr int kLevels = 127;
  static constexpr int kOffset = 0;

  static EIGEN_ALWAYS_INLINE Sums add_products(Sums sums, Ints row, Ints center) {
    return as<Sums>(
        vdotq_s32(as<int32x4_t>(sums), vreinterpretq_s8_s32(row), vreinterpretq_s8_s32(center)));
  }
};
#else
#define EFFCLUST_NO_BYTE_PRODUCTS
#endif

}  // namespace
}  // namespace effclust::kernels
