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

// A packet whose lane l is `value(l)`, gathered one by one.
template <class P, class Value>
EIGEN_ALWAYS_INLINE P packet_of(const Value& value) {
  using T = typename unpacket_traits<P>::type;
  alignas(P) T lanes[unpacket_traits<P>::size];
  for (int l = 0; l < unpacket_traits<P>::size; ++l) lanes[l] = static_cast<T>(value(l));
  return pload<P>(lanes);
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
  const Floats place = packet_of<Floats>([](int l) { return 1 << l; });
  return static_cast<std::uint64_t>(predux(pand(mask, place)));
#endif
}

// add_byte_products adds to each lane of `sums` the four products of that lane's bytes. Bytes hold
// -kByteLevels to kByteLevels, and on x86, which wants one side unsigned, a row's bytes hold
// kByteOffset more.
#if defined(EIGEN_VECTORIZE_AVX512)
constexpr int kByteLevels = 127;
constexpr int kByteOffset = 128;
EIGEN_ALWAYS_INLINE Ints add_byte_products(Ints sums, Ints row, Ints center) {
  return _mm512_dpbusd_epi32(sums, row, center);
}
#elif defined(EIGEN_VECTORIZE_AVX2)
// vpmaddubsw saturates its sums of two products at 32767, and 2 * 180 * 90 stays below that.
constexpr int kByteLevels = 90;
constexpr int kByteOffset = 90;
EIGEN_ALWAYS_INLINE Ints add_byte_products(Ints sums, Ints row, Ints center) {
  return _mm256_add_epi32(
      sums, _mm256_madd_epi16(_mm256_maddubs_epi16(row, center), _mm256_set1_epi16(1)));
}
#elif defined(__ARM_FEATURE_DOTPROD)
constexpr int kByteLevels = 127;
constexpr int kByteOffset = 0;
EIGEN_ALWAYS_INLINE Ints add_byte_products(Ints sums, Ints row, Ints center) {
  return vdotq_s32(sums, vreinterpretq_s8_s32(row), vreinterpretq_s8_s32(center));
}
#else
#define EFFCLUST_NO_BYTE_PRODUCTS
#endif

}  // namespace
}  // namespace effclust::kernels
