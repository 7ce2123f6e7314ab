// Eigen's packets, and what all kernels do with them.
//
// Every kernel lives in an unnamed namespace, and Eigen in a namespace of this instruction set's
// own, so the linker cannot hand wide code to a baseline caller. Keep std:: templates out of here.
#pragma once

#include <Eigen/Core>
#include <cmath>
#include <cstdint>
#include <cstring>

#include "kernels/kernels.hpp"

// The casts between lanes of two widths, which Eigen lacks on POWER.
#ifdef EIGEN_VECTORIZE_VSX
namespace Eigen::internal {
template <>
inline Packet2d pcast(const Packet4f& a) {
  return Packet2d{a[0], a[1]};
}
template <>
inline Packet4f pcast(const Packet2d& a, const Packet2d& b) {
  return vec_float2(a, b);
}
template <>
inline Packet4i pcast(const Packet2d& a, const Packet2d& b) {
  return vec_signed2(a, b);
}
}  // namespace Eigen::internal
#endif

namespace effclust::kernels {
namespace {

using namespace Eigen::internal;

template <class T>
using Packet = typename packet_traits<T>::type;
template <class T>
constexpr int kLanes = packet_traits<T>::size;

static_assert(kLanes<float> > 1 && kLanes<double> > 1,
              "effclust needs a CPU for which Eigen has SIMD packets of float and double.");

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
// So many points go together, with two packets of sums for each in the registers.
constexpr int kPanelPoints = kRegisters == 16 ? 6 : 8;

template <class T>
constexpr T lesser(T a, T b) {
  return b < a ? b : a;
}

template <class T>
constexpr T greater(T a, T b) {
  return a < b ? b : a;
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

// The lanes from `first` on.
template <class T>
Packet<T> lanes_from(Index first) {
  return pcmp_le(splat(static_cast<T>(first)), plset<Packet<T>>(0));
}

// Calls `visit` with a size from 1 to kMost, as a constant.
template <int kMost, class Visit>
EIGEN_ALWAYS_INLINE void with_constant(Index size, const Visit& visit) {
  if (size == kMost) return visit(std::integral_constant<int, kMost>{});
  if constexpr (kMost > 1) with_constant<kMost - 1>(size, visit);
}

// Cuts `count` things into the fewest panels of at most kMost, the last two about equal, and calls
// `visit(first, size)` with each size as a constant.
template <int kMost, class Visit>
EIGEN_ALWAYS_INLINE void for_even_panels(Index count, const Visit& visit) {
  for (Index first = 0, left = (count + kMost - 1) / kMost; left > 0; --left) {
    const Index size = left > 2 ? kMost : (count - first) >> (left - 1);
    with_constant<kMost>(size, [&](auto constant) { visit(first, constant); });
    first += size;
  }
}

EIGEN_ALWAYS_INLINE void fetch_ahead(const void* address) { __builtin_prefetch(address); }

// Fetches what lies ahead in so many rounds, or else stays on memory that is at hand.
struct Pacer {
  Pacer(Ahead ahead, Index rounds, const void* at_hand)
      : at(ahead.bytes > 0 ? ahead.begin : static_cast<const char*>(at_hand)),
        pace(ahead.bytes > 0 ? (ahead.bytes + rounds - 1) / rounds : 0) {}

  EIGEN_ALWAYS_INLINE void fetch() { fetch_ahead(at += pace); }

  const char* at;
  Index pace;
};

// Bit l is set where lane l of a comparison is true.
EIGEN_ALWAYS_INLINE std::uint64_t bits(Floats mask) {
#if defined(EIGEN_VECTORIZE_AVX512)
  return _mm512_movepi32_mask(_mm512_castps_si512(mask));
#elif defined(EIGEN_VECTORIZE_AVX2)
  return static_cast<std::uint64_t>(_mm256_movemask_ps(mask));
#elif defined(EIGEN_VECTORIZE_SSE2)
  return static_cast<std::uint64_t>(_mm_movemask_ps(mask));
#elif defined(__aarch64__)
  return vaddvq_u32(vandq_u32(vreinterpretq_u32_f32(mask), uint32x4_t{1, 2, 4, 8}));
#else
  std::uint32_t lanes[kLanes<float>];
  std::memcpy(lanes, &mask, sizeof lanes);
  std::uint64_t set = 0;
  for (int lane = 0; lane < kLanes<float>; ++lane) set |= std::uint64_t{lanes[lane] >> 31} << lane;
  return set;
#endif
}

}  // namespace
}  // namespace effclust::kernels
