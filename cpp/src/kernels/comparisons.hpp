// Comparing tiles with points, in floating point.
#pragma once

#include "kernels/simd.hpp"

namespace effclust::kernels {
namespace {

template <Term kTerm, class P>
EIGEN_ALWAYS_INLINE P add_term(P sum, P x, P point) {
  if constexpr (kTerm == Term::kProduct) return pmadd(x, point, sum);
  const P difference = psub(x, point);
  if constexpr (kTerm == Term::kSquare) return pmadd(difference, difference, sum);
  if constexpr (kTerm == Term::kAbsolute) return padd(sum, pabs(difference));
  return pmax(sum, pabs(difference));
}

template <Term kTerm, int kPoints, class T>
EIGEN_ALWAYS_INLINE void compare_tile(const T* tile, Index cols, const T* const* points, T* out,
                                      Index stride, Pacer& shared) {
  Pacer pacer = shared;
  Packet<T> sums[kPoints][kTilePackets] = {};
  for (Index j = 0; j < cols; ++j, tile += kTileRows<T>) {
    pacer.fetch();
    const Packet<T> low = load(tile);
    const Packet<T> high = load(tile + kLanes<T>);
#pragma GCC unroll 16
    for (int p = 0; p < kPoints; ++p) {
      const Packet<T> value = pload1<Packet<T>>(points[p] + j);
      sums[p][0] = add_term<kTerm>(sums[p][0], low, value);
      sums[p][1] = add_term<kTerm>(sums[p][1], high, value);
    }
  }
#pragma GCC unroll 16
  for (int p = 0; p < kPoints; ++p, out += stride) {
    pstoreu(out, sums[p][0]);
    pstoreu(out + kLanes<T>, sums[p][1]);
  }
  shared = pacer;
}

// In the plane and in space a whole tile stays in registers, and the points go by one at a time.
template <int kCols, class T>
void compare_short(const T* tiles, int rows, const T* const* points, int n_points, T* out,
                   Index stride) {
  for (int first = 0; first < rows; first += kTileRows<T>) {
    Packet<T> x[kCols][kTilePackets];
    for (int i = 0; i < kCols * kTilePackets; ++i)
      x[i / kTilePackets][i % kTilePackets] = load(tiles + first * kCols + i * kLanes<T>);
    T* to = out + first;
#pragma GCC unroll 2
    for (int c = 0; c < n_points; ++c, to += stride) {
      Packet<T> sums[kTilePackets] = {};
      for (int j = 0; j < kCols; ++j) {
        const Packet<T> value = pload1<Packet<T>>(points[c] + j);
        for (int p = 0; p < kTilePackets; ++p)
          sums[p] = add_term<Term::kSquare>(sums[p], x[j][p], value);
      }
      for (int p = 0; p < kTilePackets; ++p) pstoreu(to + p * kLanes<T>, sums[p]);
    }
  }
}

template <Term kTerm, class T>
EIGEN_DONT_INLINE void compare_tiles(const T* tiles, int rows, Index cols, const T* const* points,
                                     int n_points, T* out, Index stride, Ahead ahead) {
  if (kTerm == Term::kSquare && cols == 2)
    return compare_short<2>(tiles, rows, points, n_points, out, stride);
  if (kTerm == Term::kSquare && cols == 3)
    return compare_short<3>(tiles, rows, points, n_points, out, stride);
  const Index panels = (n_points + kPanelPoints - 1) / kPanelPoints;
  Pacer pacer(ahead, (rows + kTileRows<T> - 1) / kTileRows<T> * panels * cols, out);
  for (int first = 0; first < rows; first += kTileRows<T>) {
    for_even_panels<kPanelPoints>(n_points, [&](Index p, auto size) {
      compare_tile<kTerm, size>(tiles + first * cols, cols, points + p, out + p * stride + first,
                                stride, pacer);
    });
  }
}

template <class T>
void compare(Term term, const T* tiles, int rows, Index cols, const T* const* points, int n_points,
             T* out, Index stride, Ahead ahead) {
  const auto kernel = term == Term::kSquare     ? compare_tiles<Term::kSquare, T>
                      : term == Term::kAbsolute ? compare_tiles<Term::kAbsolute, T>
                      : term == Term::kMaximum  ? compare_tiles<Term::kMaximum, T>
                                                : compare_tiles<Term::kProduct, T>;
  kernel(tiles, rows, cols, points, n_points, out, stride, ahead);
}

template <class T>
std::uint64_t finish(Finish<T> how, T* sums, int n_points, int rows, Index stride) {
  std::uint64_t doubtful = 0;
  for (int p = 0; p < n_points; ++p, sums += stride) {
    Packet<T> any = splat<T>(0);
    for (int r = 0; r < rows; r += kLanes<T>) {
      const Packet<T> sum = load(sums + r);
      const Packet<T> bad =
          por(pcmp_lt_or_nan(sum, splat(how.least)), pcmp_eq(sum, splat<T>(INFINITY)));
      const Packet<T> distance = how.root ? psqrt(sum) : pmul(sum, splat(how.factor));
      pstoreu(sums + r, por(distance, bad));
      any = por(any, bad);
    }
    if (bits(preinterpret<Floats>(any)) != 0) doubtful |= std::uint64_t{1} << p;
  }
  return doubtful;
}

}  // namespace
}  // namespace effclust::kernels
