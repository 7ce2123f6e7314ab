// Memberships from squared distances, and the pull of rows on fuzzy centres.
#pragma once

#include "kernels/simd.hpp"

namespace effclust::kernels {
namespace {

// With q = least / square, the membership is u = q^(1 / (m - 1)) / total. As q is at most 1, no m
// overflows it. And u^m = u q total^(1 - m), so each entry costs one power, or none if m = 2.
template <bool kMIsTwo, class T>
FuzzyTotals memberships_for(double m, T* squares, T* pulls, Index stride, int rows, Index k,
                            const T* weights) {
  using P = Packet<T>;
  const P one = splat<T>(1);
  const auto power = [](P base, double to) {
    return kMIsTwo ? base : pexp(pmul(splat(static_cast<T>(to)), plog(base)));
  };
  const int packets = (rows + kTileRows<T> - 1) / kTileRows<T> * kTilePackets;
  // A stage takes all the rows before the next begins, so that none waits for a division.
  P least[kBatch / kLanes<T>];
  P inverses[kBatch / kLanes<T>];
  for (int p = 0; p < packets; p += 2) {
    const T* at = squares + p * kLanes<T>;
    P low = load(at);
    P high = load(at + kLanes<T>);
    for (Index c = 1; c < k; ++c) {
      low = pmin(low, load(at + c * stride));
      high = pmin(high, load(at + c * stride + kLanes<T>));
    }
    least[p] = low;
    least[p + 1] = high;
  }
  for (int p = 0; p < packets; ++p) {
    const P nearest = least[p];
    P total = splat<T>(0);
    for (Index at = p * kLanes<T>; at < k * stride; at += stride) {
      const P square = load(squares + at);
      // Centres that a row sits on share it, where the quotient would be 0 / 0.
      const P ratio = pselect(pcmp_eq(square, nearest), one, pdiv(nearest, square));
      const P share = power(ratio, 1 / (m - 1));
      total = padd(total, share);
      pstoreu(squares + at, share);
      if constexpr (!kMIsTwo) pstoreu(pulls + at, ratio);
    }
    inverses[p] = pdiv(one, total);
  }
  P objective = splat<T>(0);
  P sharpness = splat<T>(0);
  for (int p = 0; p < packets; ++p) {
    const P inverse = inverses[p];
    const P weight = load(weights + p * kLanes<T>);
    const P scale = pmul(weight, power(inverse, m - 1));
    objective = pmadd(scale, least[p], objective);
    P squared = splat<T>(0);
    for (Index at = p * kLanes<T>; at < k * stride; at += stride) {
      const P share = load(squares + at);
      const P membership = pmul(share, inverse);
      squared = padd(squared, pmul(membership, membership));
      pstoreu(squares + at, membership);
      pstoreu(pulls + at, pmul(pmul(membership, kMIsTwo ? share : load(pulls + at)), scale));
    }
    sharpness = pmadd(weight, squared, sharpness);
  }
  return {predux(objective), predux(sharpness)};
}

template <class T>
FuzzyTotals memberships(double m, T* squares, T* pulls, Index stride, int rows, Index k,
                        const T* weights) {
  return (m == 2 ? memberships_for<true, T> : memberships_for<false, T>)(m, squares, pulls, stride,
                                                                         rows, k, weights);
}

// Features lie across the lanes. The last packets, and the last panel of centres, repeat some of
// the work before them. Each centre takes its own differences: with an origin shared among several,
// a tight cluster would lose its digits to a distant one.
template <class T>
void pull_wide(const Pulling<T>& batch, T* out) {
  const auto [rows, tiles, count, cols, centers, k, pulls] = batch;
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
template <int kCols, class T>
void pull_narrow(const Pulling<T>& batch, T* out) {
  using P = Packet<T>;
  const Index cols = batch.cols;
  for (Index c = 0; c < batch.k; ++c) {
    for (Index next = 0; next < cols; next += kCols) {
      const Index left = lesser(next, cols - kCols);
      P center[kCols];
      P sums[kCols][kTilePackets];
      for (int j = 0; j < kCols; ++j) {
        center[j] = splat(batch.centers[c * cols + left + j]);
        sums[j][0] = sums[j][1] = splat<T>(0);
      }
      for (int first = 0; first < batch.count; first += kTileRows<T>) {
        const T* tile = batch.tiles + first * cols + left * kTileRows<T>;
#pragma GCC unroll 8
        for (int i = 0; i < kTilePackets * kCols; ++i) {
          const int j = i / kTilePackets;
          const int p = i % kTilePackets;
          sums[j][p] = pmadd(psub(load(tile + i * kLanes<T>), center[j]),
                             load(batch.pulls + c * kStride + first + p * kLanes<T>), sums[j][p]);
        }
      }
      for (int j = 0; j < kCols; ++j)
        out[c * cols + left + j] = predux(padd(sums[j][0], sums[j][1]));
    }
  }
}

template <class T>
void pull(const Pulling<T>& batch, T* scratch, double* offsets, double* totals) {
  for (Index c = 0; c < batch.k; ++c) {
    Packet<T> total = splat<T>(0);
    for (int r = 0; r < batch.count; r += kLanes<T>)
      total = padd(total, load(batch.pulls + c * kStride + r));
    totals[c] += predux(total);
  }
  if (batch.cols >= kLanes<T>) {
    pull_wide(batch, scratch);
  } else if (batch.cols % 3 == 0) {
    pull_narrow<3>(batch, scratch);
  } else {
    batch.cols == 1 ? pull_narrow<1>(batch, scratch) : pull_narrow<2>(batch, scratch);
  }
  for (Index i = 0; i < batch.k * batch.cols; ++i) offsets[i] += scratch[i];
}

}  // namespace
}  // namespace effclust::kernels
