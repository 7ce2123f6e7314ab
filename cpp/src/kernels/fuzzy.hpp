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

// Features lie across the lanes. A panel of centres sums offsets from its first one, so that a row
// needs one subtraction for all of them. The last packets repeat some of the work before them.
template <int kCenters, class T>
EIGEN_DONT_INLINE void pull_panel(const Pulling<T>& batch, Index first, const T* totals, T* out) {
  using P = Packet<T>;
  const Index cols = batch.cols;
  const int count = batch.count;
  const T* centers = batch.centers + first * cols;
  const T* pulls = batch.pulls + first * kStride;
  const auto for_each_sum = [](const auto& visit) {
#pragma GCC unroll 32
    for (int i = 0; i < 2 * kCenters; ++i) visit(i / 2, i % 2);
  };
  // Rows mostly follow each other in memory, and each panel fetches its share of the next batch.
  const Index pace = 2 * static_cast<Index>(sizeof(P)) * kCenters / batch.k;
  const char* upcoming = reinterpret_cast<const char*>(batch.rows[batch.count - 1] + cols +
                                                       batch.count * cols * first / batch.k);
  for (Index next = 0; next < cols; next += 2 * kLanes<T>) {
    const Index at[2] = {lesser(next, cols - kLanes<T>),
                         lesser(next + kLanes<T>, cols - kLanes<T>)};
    const P origin[2] = {load(centers + at[0]), load(centers + at[1])};
    P sums[kCenters][2];
    for_each_sum([&](int c, int h) { sums[c][h] = splat<T>(0); });
    for (int r = 0; r < count; ++r) {
      fetch_ahead(upcoming += pace);
      const T* row = batch.rows[r];
      const P x[2] = {psub(load(row + at[0]), origin[0]), psub(load(row + at[1]), origin[1])};
      for_each_sum([&](int c, int h) {
        sums[c][h] = pmadd(x[h], pload1<P>(pulls + c * kStride + r), sums[c][h]);
      });
    }
    for_each_sum([&](int c, int h) {
      const P apart = psub(load(centers + c * cols + at[h]), origin[h]);
      pstoreu(out + (first + c) * cols + at[h],
              pnmadd(apart, splat(totals[first + c]), sums[c][h]));
    });
  }
}

template <class T>
void pull_wide(const Pulling<T>& batch, const T* totals, T* out) {
  constexpr decltype(&pull_panel<1, T>) kPanels[] = {
      pull_panel<1, T>, pull_panel<2, T>, pull_panel<3, T>, pull_panel<4, T>, pull_panel<5, T>};
  const Index widest = batch.may_share_origins ? sizeof kPanels / sizeof *kPanels : 1;
  for (Index first = 0, panels = (batch.k + widest - 1) / widest; panels > 0; --panels) {
    const Index width = (batch.k - first) / panels;
    kPanels[width - 1](batch, first, totals, out);
    first += width;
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
  T* own_totals = scratch + batch.k * batch.cols;
  for (Index c = 0; c < batch.k; ++c) {
    Packet<T> total = splat<T>(0);
    for (int r = 0; r < batch.count; r += kLanes<T>)
      total = padd(total, load(batch.pulls + c * kStride + r));
    totals[c] += own_totals[c] = predux(total);
  }
  if (batch.cols >= kLanes<T>) {
    pull_wide(batch, own_totals, scratch);
  } else if (batch.cols % 3 == 0) {
    pull_narrow<3>(batch, scratch);
  } else {
    batch.cols == 1 ? pull_narrow<1>(batch, scratch) : pull_narrow<2>(batch, scratch);
  }
  for (Index i = 0; i < batch.k * batch.cols; ++i) offsets[i] += scratch[i];
}

}  // namespace
}  // namespace effclust::kernels
