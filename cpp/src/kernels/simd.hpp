// Eigen's packets, and the few instructions that Eigen does not wrap.
//
// Every kernel lives in an unnamed namespace, and Eigen in a namespace of this instruction set's
// own, so the linker cannot hand wide code to a baseline caller. Keep std:: templates out of here.
#pragma once

#include <Eigen/Core>
#include <cmath>
#include <cstdint>
#include <cstring>

#include "kernels/kernels.hpp"

namespace effclust::kernels {
namespace {

using namespace Eigen::internal;

template <class T>
using Packet = typename packet_traits<T>::type;
template <class T>
constexpr int kLanes = packet_traits<T>::size;

using Floats = Packet<float>;
using Ints = Packet<std::int32_t>;

// With two packets a tile, each broadcast value feeds two instructions.
constexpr int kTilePackets = 2;
template <class T>
constexpr int kTileRows = kTilePackets * kLanes<T>;

#if defined(EIGEN_VECTORIZE_AVX512) || defined(__aarch64__)
constexpr int kRegisters = 32;
#else
constexpr int kRegisters = 16;
#endif

template <class T>
constexpr T lesser(T a, T b) {
  return b < a ? b : a;
}

template <class T>
Packet<T> splat(T value) {
  return pset1<Packet<T>>(value);
}

template <class T>
Packet<T> load(const T* values) {
  return ploadu<Packet<T>>(values);
}

// A packet, or a scalar, of a row's values from feature j on, as they stand in the frame.
template <class P, bool kFramed, class S>
EIGEN_ALWAYS_INLINE P read(const S* row, Index j, Frame<S> frame) {
  using Traits = unpacket_traits<P>;
  if constexpr (sizeof(typename Traits::type) == sizeof(S)) {
    const P values = ploadu<P>(row + j);
    if constexpr (!kFramed) return values;
    return pmul(psub(values, ploadu<P>(frame.origin + j)), pset1<P>(frame.scale));
  } else if constexpr (Traits::size == 1) {
    return static_cast<P>(read<S, kFramed>(row, j, frame));
  } else {
    using Wide = typename find_packet_by_size<S, Traits::size / 2>::type;
    return pcast<Wide, P>(read<Wide, kFramed>(row, j, frame),
                          read<Wide, kFramed>(row, j + Traits::size / 2, frame));
  }
}

EIGEN_ALWAYS_INLINE void fetch_ahead(const void* address) { __builtin_prefetch(address); }

// Bit l is set where lane l of a comparison is true.
EIGEN_ALWAYS_INLINE std::uint64_t bits(Floats mask) {
#if defined(EIGEN_VECTORIZE_AVX512)
  return _mm512_movepi32_mask(_mm512_castps_si512(mask));
#elif defined(EIGEN_VECTORIZE_AVX2)
  return static_cast<std::uint64_t>(_mm256_movemask_ps(mask));
#elif defined(EIGEN_VECTORIZE_SSE2)
  return static_cast<std::uint64_t>(_mm_movemask_ps(mask));
#else
  return vaddvq_u32(vandq_u32(vreinterpretq_u32_f32(mask), uint32x4_t{1, 2, 4, 8}));
#endif
}

// Small integers packed into the lanes. `add_products` adds to each lane of `sums` the products of
// that lane's integers. They run from -kLevels to kLevels, and a row's hold kOffset more.
struct Shorts {
  using Stored = std::uint16_t;
  static constexpr int kLevels = 32767;
  static constexpr int kOffset = 0;

  static EIGEN_ALWAYS_INLINE Ints add_products(Ints sums, Ints row, Ints center) {
#if defined(EIGEN_VECTORIZE_AVX512)
    return _mm512_dpwssd_epi32(sums, row, center);
#elif defined(EIGEN_VECTORIZE_AVX2)
    return _mm256_add_epi32(sums, _mm256_madd_epi16(row, center));
#elif defined(EIGEN_VECTORIZE_SSE2)
    return _mm_add_epi32(sums, _mm_madd_epi16(row, center));
#else
    const int16x8_t a = vreinterpretq_s16_s32(row);
    const int16x8_t b = vreinterpretq_s16_s32(center);
    return vaddq_s32(sums,
                     vpaddq_s32(vmull_s16(vget_low_s16(a), vget_low_s16(b)), vmull_high_s16(a, b)));
#endif
  }
};

// x86 wants one side's bytes unsigned.
#if defined(EIGEN_VECTORIZE_AVX512)
struct Bytes {
  using Stored = std::uint8_t;
  static constexpr int kLevels = 127;
  static constexpr int kOffset = 128;
  static constexpr bool kOutrunShorts = true;

  static EIGEN_ALWAYS_INLINE Ints add_products(Ints sums, Ints row, Ints center) {
    return _mm512_dpbusd_epi32(sums, row, center);
  }
};
#elif defined(EIGEN_VECTORIZE_AVX2)
// vpmaddubsw saturates its sums of two products at 32767, and 2 * 180 * 90 stays below that.
struct Bytes {
  using Stored = std::uint8_t;
  static constexpr int kLevels = 90;
  static constexpr int kOffset = 90;
  static constexpr bool kOutrunShorts = false;

  static EIGEN_ALWAYS_INLINE Ints add_products(Ints sums, Ints row, Ints center) {
    return Shorts::add_products(sums, _mm256_maddubs_epi16(row, center), _mm256_set1_epi16(1));
  }
};
#elif defined(__ARM_FEATURE_DOTPROD)
struct Bytes {
  using Stored = std::uint8_t;
  static constexpr int kLevels = 127;
  static constexpr int kOffset = 0;
  static constexpr bool kOutrunShorts = true;

  static EIGEN_ALWAYS_INLINE Ints add_products(Ints sums, Ints row, Ints center) {
    return vdotq_s32(sums, vreinterpretq_s8_s32(row), vreinterpretq_s8_s32(center));
  }
};
#else
#define EFFCLUST_NO_BYTE_PRODUCTS
#endif

}  // namespace
}  // namespace effclust::kernels
