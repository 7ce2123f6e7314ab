// Inner products of float64 rows where they lie, for sets too small or scattered to pack.
#pragma once

#include "kernels/simd.hpp"

namespace effclust::kernels {
namespace {

// Each product is summed in the same order, wherever in a panel it falls.
template <int kHeight, int kWidth>
EIGEN_ALWAYS_INLINE void product_panel(const double* const* a, const double* const* b, Index count,
                                       Index cols, double* out, Index stride) {
  const double* others[kWidth];
  Packet<double> sums[kHeight][kWidth];
#pragma GCC unroll 8
  for (int q = 0; q < kWidth; ++q) {
    others[q] = b[lesser<Index>(q, count - 1)];
#pragma GCC unroll 8
    for (int p = 0; p < kHeight; ++p) sums[p][q] = splat(0.0);
  }
  Index j = 0;
  for (; j + kLanes<double> <= cols; j += kLanes<double>) {
#pragma GCC unroll 8
    for (int q = 0; q < kWidth; ++q) {
      const Packet<double> value = load(others[q] + j);
#pragma GCC unroll 8
      for (int p = 0; p < kHeight; ++p) sums[p][q] = pmadd(load(a[p] + j), value, sums[p][q]);
    }
  }
#pragma GCC unroll 8
  for (int q = 0; q < kWidth; ++q) {
#pragma GCC unroll 8
    for (int p = 0; p < kHeight; ++p) {
      double total = predux(sums[p][q]);
      for (Index tail = j; tail < cols; ++tail) total += a[p][tail] * others[q][tail];
      out[p * stride + lesser<Index>(q, count - 1)] = total;
    }
  }
}

void products(const double* const* a, Index n_a, const double* const* b, Index n_b, Index cols,
              double* out, Index stride) {
  constexpr int kHeight = 3;
  constexpr int kWidth = 4;
  for (Index q = 0; q < n_b; q += kWidth) {
    Index p = 0;
    for (; p + kHeight <= n_a; p += kHeight) {
      product_panel<kHeight, kWidth>(a + p, b + q, n_b - q, cols, out + p * stride + q, stride);
    }
    for (; p < n_a; ++p) {
      product_panel<1, kWidth>(a + p, b + q, n_b - q, cols, out + p * stride + q, stride);
    }
  }
}

// Takes the columns from `j` on in panels of kPackets, whose sums stay in registers.
template <class P, int kPackets>
EIGEN_ALWAYS_INLINE void subtract_panels(const double* start, const double* const* rows,
                                         const double* weights, Index count, Index cols,
                                         double* sum, Index& j) {
  constexpr int kWidth = unpacket_traits<P>::size;
  for (; j + kPackets * kWidth <= cols; j += kPackets * kWidth) {
    P sums[kPackets];
#pragma GCC unroll 8
    for (int p = 0; p < kPackets; ++p) sums[p] = ploadu<P>(start + j + p * kWidth);
    for (Index i = 0; i < count; ++i) {
#pragma GCC unroll 8
      for (int p = 0; p < kPackets; ++p) {
        sums[p] = pnmadd(ploadu<P>(rows[i] + j + p * kWidth), pset1<P>(weights[i]), sums[p]);
      }
    }
#pragma GCC unroll 8
    for (int p = 0; p < kPackets; ++p) pstoreu(sum + j + p * kWidth, sums[p]);
  }
  if constexpr (kPackets > 1)
    subtract_panels<P, kPackets / 2>(start, rows, weights, count, cols, sum, j);
}

void subtract_rows(const double* start, const double* const* rows, const double* weights,
                   Index count, Index cols, double* sum) {
  Index j = 0;
  subtract_panels<Packet<double>, 8>(start, rows, weights, count, cols, sum, j);
  subtract_panels<double, 4>(start, rows, weights, count, cols, sum, j);
}

// Stripe s holds the values at s, s + kStripes, and so on.
template <class T>
void stripe_maxima(const T* values, Index count, T* maxima) {
  for (int s = 0; s < kStripes; ++s) maxima[s] = s < count ? values[s] : -INFINITY;
  Index first = kStripes;
  for (; first + kStripes <= count; first += kStripes) {
    for (int s = 0; s < kStripes; s += kLanes<T>) {
      pstoreu(maxima + s, pmax(load(maxima + s), load(values + first + s)));
    }
  }
  for (Index s = 0; first + s < count; ++s) maxima[s] = pmax(maxima[s], values[first + s]);
}

}  // namespace
}  // namespace effclust::kernels
