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
  for (int row = 0; row < (rows + kTileRows<T> - 1) / kTileRows<T> * kTileRows<T>;
       row += kLanes<T>) {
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

// Features lie across the lanes. The last packets, and the last panel of centres, repeat some of
// the work before them.
template <class T>
void pull_wide(const T* const* rows, int count, Index cols, const T* centers, Index k,
               const T* pulls, T* out) {
  using P = Packet<T>;
  constexpr int kCenters = 3 * kRegisters / 16;
  // Rows mostly follow each other in memory, so the next batch is fetched at an even pace.
  const char* upcoming = reinterpret_cast<const char*>(rows[count - 1] + cols);
  const Index pace = 2 * static_cast<Index>(sizeof(P)) / ((k + kCenters - 1) / kCenters);
  for (Index next = 0; next < cols; next += 2 * kLanes<T>) {
    const Index low = lesser(next, cols - kLanes<T>);
    const Index high = lesser(next + kLanes<T>, cols - kLanes<T>);
    for (Index first = 0; first < k; first += kCenters) {
      const Index top = first + kCenters <= k || k < kCenters ? first : k - kCenters;
      P center[kCenters][2];
      P sum[kCenters][2];
      Index at[kCenters];
#pragma GCC unroll 8
      for (int p = 0; p < kCenters; ++p) {
        at[p] = lesser(top + p, k - 1);
        center[p][0] = load(centers + at[p] * cols + low);
        center[p][1] = load(centers + at[p] * cols + high);
        sum[p][0] = sum[p][1] = splat<T>(0);
      }
      for (int r = 0; r < count; ++r) {
        const P x[2] = {load(rows[r] + low), load(rows[r] + high)};
        fetch_ahead(upcoming += pace);
#pragma GCC unroll 8
        for (int p = 0; p < kCenters; ++p) {
          const P pull = pload1<P>(pulls + at[p] * kStride + r);
          sum[p][0] = pmadd(psub(x[0], center[p][0]), pull, sum[p][0]);
          sum[p][1] = pmadd(psub(x[1], center[p][1]), pull, sum[p][1]);
        }
      }
#pragma GCC unroll 8
      for (int p = 0; p < kCenters; ++p) {
        pstoreu(out + at[p] * cols + low, sum[p][0]);
        pstoreu(out + at[p] * cols + high, sum[p][1]);
      }
    }
  }
}

// Rows narrower than a packet lie across the lanes, as they do in their tiles.
template <class T>
void pull_narrow(const T* tiles, int count, Index cols, const T* centers, Index k, const T* pulls,
                 T* out) {
  for (Index c = 0; c < k; ++c) {
    for (Index j = 0; j < cols; ++j) {
      const Packet<T> center = splat(centers[c * cols + j]);
      Packet<T> sums[kTilePackets] = {splat<T>(0), splat<T>(0)};
      for (int first = 0; first < count; first += kTileRows<T>) {
#pragma GCC unroll 2
        for (int p = 0; p < kTilePackets; ++p) {
          const Packet<T> x = load(tiles + first * cols + j * kTileRows<T> + p * kLanes<T>);
          sums[p] =
              pmadd(psub(x, center), load(pulls + c * kStride + first + p * kLanes<T>), sums[p]);
        }
      }
      out[c * cols + j] = predux(padd(sums[0], sums[1]));
    }
  }
}

template <class T>
void pull(const T* const* rows, const T* tiles, int count, Index cols, const T* centers, Index k,
          const T* pulls, T* scratch, double* offsets, double* totals) {
  if (cols < kLanes<T>) {
    pull_narrow(tiles, count, cols, centers, k, pulls, scratch);
  } else {
    pull_wide(rows, count, cols, centers, k, pulls, scratch);
  }
  for (Index i = 0; i < k * cols; ++i) offsets[i] += scratch[i];
  for (Index c = 0; c < k; ++c) {
    Packet<T> total = splat<T>(0);
    for (int r = 0; r < count; r += kLanes<T>) total = padd(total, load(pulls + c * kStride + r));
    totals[c] += predux(total);
  }
}

}  // namespace
}  // namespace effclust::kernels
