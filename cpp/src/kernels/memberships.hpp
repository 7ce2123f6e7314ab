// Fuzzy memberships from squared distances.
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
  P nearest = splat<T>(INFINITY);
  for (int p = 0; p < packets; ++p) {
    const P inverse = inverses[p];
    const P weight = load(weights + p * kLanes<T>);
    const P scale = pmul(weight, power(inverse, m - 1));
    objective = pmadd(scale, least[p], objective);
    nearest = pmin(nearest, least[p]);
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
  return {predux(objective), predux(sharpness), predux_min(nearest)};
}

template <class T>
FuzzyTotals memberships(double m, T* squares, T* pulls, Index stride, int rows, Index k,
                        const T* weights) {
  return (m == 2 ? memberships_for<true, T> : memberships_for<false, T>)(m, squares, pulls, stride,
                                                                         rows, k, weights);
}

// For m = 2 the membership is 1 / square over the row's total of those. A product that leaves the
// range shows in the largest product, or as a total that is infinite or NaN.
template <class T>
bool pulls_for_two(const T* squares, T* pulls, int rows, Index k, const T* weights,
                   FuzzyTotals& totals) {
  using P = Packet<T>;
  const P one = splat<T>(1);
  P inverses[kBatch / kLanes<T>];
  P least = splat<T>(INFINITY);
  P largest = splat<T>(0);
  P objective = splat<T>(0);
  for (int first = 0; first < rows; first += kTileRows<T>) {
    P sums[kTilePackets] = {};
    for (Index at = first; at < k * kStride; at += kStride) {
      // One division serves two rows.
      const P pair[2] = {load(squares + at), load(squares + at + kLanes<T>)};
      const P product = pmul(pair[0], pair[1]);
      const P both = pdiv(one, product);
      largest = pmax(largest, product);
      for (int p = 0; p < kTilePackets; ++p) {
        const P share = pmul(both, pair[1 - p]);
        sums[p] = padd(sums[p], share);
        pstoreu(pulls + at + p * kLanes<T>, share);
      }
    }
    for (int p = 0; p < kTilePackets; ++p) {
      const P inverse = inverses[first / kLanes<T> + p] = pdiv(one, sums[p]);
      least = pmin(least, inverse);
      objective = pmadd(inverse, load(weights + first + p * kLanes<T>), objective);
    }
  }
  totals = {predux(objective), 0, predux_min(least)};
  if (!(totals.nearest > 0 && totals.objective < INFINITY && predux_max(largest) < INFINITY))
    return false;

  P sharpness = splat<T>(0);
  for (int first = 0; first < rows; first += kTileRows<T>) {
    P sums[kTilePackets] = {};
    const P inverse[2] = {inverses[first / kLanes<T>], inverses[first / kLanes<T> + 1]};
    const P weight[2] = {load(weights + first), load(weights + first + kLanes<T>)};
    for (T* at = pulls + first; at < pulls + k * kStride; at += kStride) {
      for (int p = 0; p < kTilePackets; ++p) {
        const P membership = pmul(load(at + p * kLanes<T>), inverse[p]);
        const P pull = pmul(pmul(membership, membership), weight[p]);
        sums[p] = padd(sums[p], pull);
        pstoreu(at + p * kLanes<T>, pull);
      }
    }
    sharpness = padd(sharpness, padd(sums[0], sums[1]));
  }
  totals.sharpness = predux(sharpness);
  return true;
}

}  // namespace
}  // namespace effclust::kernels
