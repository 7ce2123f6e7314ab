// Memberships from squared distances, and the pull of rows on fuzzy centres.
#pragma once

#include "kernels/simd.hpp"

namespace effclust::kernels {
namespace {

// With q = least / square, the membership is u = q^(1 / (m - 1)) / total. As q is at most 1, no m
// overflows it. And u^m = u q total^(1 - m), so each entry costs one power, or none if m = 2.
template <class T>
FuzzyTotals memberships(double m, T* squares, T* pulls, Index stride, int rows, Index k,
                        const T* weights) {
  using P = Packet<T>;
  const P one = splat<T>(1);
  const P exponent = splat(static_cast<T>(1 / (m - 1)));
  const auto power = [](P base, P to) { return pexp(pmul(to, plog(base))); };
  P objective = splat<T>(0);
  P sharpness = splat<T>(0);
  for (int row = 0; row < rows; row += kLanes<T>) {
    P least = load(squares + row);
    for (Index c = 1; c < k; ++c) least = pmin(least, load(squares + c * stride + row));
    P total = splat<T>(0);
    for (Index at = row; at < k * stride; at += stride) {
      const P square = load(squares + at);
      // Centres that a row sits on share it, where the quotient would be 0 / 0.
      const P ratio = pselect(pcmp_eq(square, least), one, pdiv(least, square));
      const P share = m == 2 ? ratio : power(ratio, exponent);
      total = padd(total, share);
      pstoreu(squares + at, share);
      pstoreu(pulls + at, ratio);
    }
    const P inverse = pdiv(one, total);
    const P weight = load(weights + row);
    const P scale = pmul(weight, m == 2 ? inverse : power(inverse, splat(static_cast<T>(m - 1))));
    objective = pmadd(scale, least, objective);
    P squared = splat<T>(0);
    for (Index at = row; at < k * stride; at += stride) {
      const P membership = pmul(load(squares + at), inverse);
      squared = pmadd(membership, membership, squared);
      pstoreu(squares + at, membership);
      pstoreu(pulls + at, pmul(pmul(membership, load(pulls + at)), scale));
    }
    sharpness = pmadd(weight, squared, sharpness);
  }
  return {predux(objective), predux(sharpness)};
}

// Features lie across the lanes of the widest packet that fits in a row. The last packet, and the
// last panel of centres, repeat some of the work before them.
template <class P, class T>
EIGEN_ALWAYS_INLINE void pull_with(const T* const* rows, int count, Index cols, const T* centers,
                                   Index k, const T* pulls, T* out) {
  constexpr int kWidth = unpacket_traits<P>::size;
  constexpr int kCenters = 3 * kRegisters / 8;
  if constexpr (kWidth > 1) {
    using Half = typename unpacket_traits<P>::half;
    using Narrower = std::conditional_t<(sizeof(Half) < sizeof(P) && sizeof(Half) >= 16), Half, T>;
    if (cols < kWidth) return pull_with<Narrower>(rows, count, cols, centers, k, pulls, out);
  }
  for (Index next = 0; next < cols; next += kWidth) {
    const Index j = lesser(next, cols - kWidth);
    for (Index first = 0; first < k; first += kCenters) {
      P center[kCenters];
      P sum[kCenters];
      const T* pull[kCenters];
#pragma GCC unroll 16
      for (int p = 0; p < kCenters; ++p) {
        const Index c = lesser(first + p, k - 1);
        center[p] = ploadu<P>(centers + c * cols + j);
        sum[p] = pset1<P>(0);
        pull[p] = pulls + c * kStride;
      }
      for (int r = 0; r < count; ++r) {
        const P x = ploadu<P>(rows[r] + j);
#pragma GCC unroll 16
        for (int p = 0; p < kCenters; ++p) {
          sum[p] = pmadd(psub(x, center[p]), pload1<P>(pull[p] + r), sum[p]);
        }
      }
#pragma GCC unroll 16
      for (int p = 0; p < kCenters; ++p) pstoreu(out + lesser(first + p, k - 1) * cols + j, sum[p]);
    }
  }
}

template <class T>
void pull(const T* const* rows, int count, Index cols, const T* centers, Index k, const T* pulls,
          T* scratch, double* offsets, double* totals) {
  pull_with<Packet<T>>(rows, count, cols, centers, k, pulls, scratch);
  for (Index i = 0; i < k * cols; ++i) offsets[i] += scratch[i];
  for (Index c = 0; c < k; ++c) {
    Packet<T> total = splat<T>(0);
    for (int r = 0; r < count; r += kLanes<T>) total = padd(total, load(pulls + c * kStride + r));
    totals[c] += predux(total);
  }
}

}  // namespace
}  // namespace effclust::kernels
