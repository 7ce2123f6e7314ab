// Packing rows into tiles, and comparing tiles with points.
#pragma once

#include "kernels/simd.hpp"

namespace effclust::kernels {
namespace {

// Transposes one tile in squares of the widest packet that fits in a row. The last square overlaps
// the one before it, so nothing past a row is read.
template <class P, bool kFramed, class S, class T>
EIGEN_ALWAYS_INLINE void pack_tile(const S* const* rows, Index cols, T* tile, Frame<S> frame) {
  constexpr int kSide = unpacket_traits<P>::size;
  using Narrower = typename unpacket_traits<P>::half;
  if (cols >= kSide) {
    for (int first = 0; first < kTileRows<T>; first += kSide) {
      for (Index next = 0; next < cols; next += kSide) {
        const Index j = lesser(next, cols - kSide);
        PacketBlock<P, kSide> square;
#pragma GCC unroll 16
        for (int r = 0; r < kSide; ++r) {
          fetch_ahead(rows[first + r + kTileRows<T>] + j);
          square.packet[r] = read<P, kFramed>(rows[first + r], j, frame);
        }
        ptranspose(square);
#pragma GCC unroll 16
        for (int l = 0; l < kSide; ++l) {
          pstoreu(tile + (j + l) * kTileRows<T> + first, square.packet[l]);
        }
      }
    }
  } else if constexpr (unpacket_traits<Narrower>::size < kSide && sizeof(Narrower) >= 16) {
    pack_tile<Narrower, kFramed>(rows, cols, tile, frame);
  } else {
    for (Index j = 0; j < cols; ++j) {
      for (int r = 0; r < kTileRows<T>; ++r) {
        tile[j * kTileRows<T> + r] = read<T, kFramed>(rows[r], j, frame);
      }
    }
  }
}

template <class S, class T>
void pack(const S* const* rows, int count, Index cols, Frame<S> frame, T* tiles) {
  // The list runs on past the last tile, to rows that are only fetched ahead. They mostly follow.
  const S* padded[kBatch + kTileRows<T>];
  const int filled = (count + kTileRows<T> - 1) / kTileRows<T> * kTileRows<T>;
  std::memcpy(static_cast<void*>(padded), static_cast<const void*>(rows), count * sizeof(S*));
  for (int r = count; r < filled; ++r) padded[r] = rows[count - 1];
  for (int r = 0; r < kTileRows<T>; ++r) padded[filled + r] = rows[count - 1] + (r + 1) * cols;
  for (int first = 0; first < count; first += kTileRows<T>) {
    T* tile = tiles + first * cols;
    if (frame.origin == nullptr) {
      pack_tile<Packet<T>, false>(padded + first, cols, tile, frame);
    } else {
      pack_tile<Packet<T>, true>(padded + first, cols, tile, frame);
    }
  }
}

// From `by_row[row * stride + center]` to `squares[center * kStride + row]`, in whole packets, each
// of which passes through `finish(packet, center, row)`.
template <class Finish>
EIGEN_ALWAYS_INLINE void transpose_estimates(const float* by_row, Index stride, int rows,
                                             int n_centers, float* squares, const Finish& finish) {
  constexpr int kSide = kLanes<float>;
  for (int c = 0; c < n_centers; c += kSide) {
    for (int row = 0; row < rows; row += kSide) {
      PacketBlock<Floats, kSide> square;
#pragma GCC unroll 16
      for (int r = 0; r < kSide; ++r)
        square.packet[r] = load(by_row + lesser(row + r, rows - 1) * stride + c);
      ptranspose(square);
#pragma GCC unroll 16
      for (int l = 0; l < kSide; ++l)
        pstoreu(squares + (c + l) * kStride + row,
                finish(square.packet[l], lesser(c + l, n_centers - 1), row));
    }
  }
}

template <Term kTerm, class P>
EIGEN_ALWAYS_INLINE P add_term(P sum, P x, P point) {
  if constexpr (kTerm == Term::kProduct) return pmadd(x, point, sum);
  const P difference = psub(x, point);
  if constexpr (kTerm == Term::kSquare) return pmadd(difference, difference, sum);
  if constexpr (kTerm == Term::kAbsolute) return padd(sum, pabs(difference));
  return pmax(sum, pabs(difference));
}

template <Term kTerm, int kPoints, class T>
EIGEN_ALWAYS_INLINE void compare_tile(const T* tile, Index cols, const T* const* points,
                                      int n_points, T* out, Index stride) {
  for (; n_points >= kPoints; n_points -= kPoints, points += kPoints, out += kPoints * stride) {
    Packet<T> sums[kPoints][kTilePackets];
#pragma GCC unroll 16
    for (int p = 0; p < kPoints; ++p) sums[p][0] = sums[p][1] = splat<T>(0);
    for (Index j = 0; j < cols; ++j) {
      const Packet<T> low = load(tile + j * kTileRows<T>);
      const Packet<T> high = load(tile + j * kTileRows<T> + kLanes<T>);
#pragma GCC unroll 16
      for (int p = 0; p < kPoints; ++p) {
        const Packet<T> value = pload1<Packet<T>>(points[p] + j);
        sums[p][0] = add_term<kTerm>(sums[p][0], low, value);
        sums[p][1] = add_term<kTerm>(sums[p][1], high, value);
      }
    }
#pragma GCC unroll 16
    for (int p = 0; p < kPoints; ++p) {
      pstoreu(out + p * stride, sums[p][0]);
      pstoreu(out + p * stride + kLanes<T>, sums[p][1]);
    }
  }
  if constexpr (kPoints > 1) {
    compare_tile<kTerm, (kPoints + 1) / 2>(tile, cols, points, n_points, out, stride);
  }
}

template <Term kTerm, class T>
EIGEN_DONT_INLINE void compare_tiles(const T* tiles, int rows, Index cols, const T* const* points,
                                     int n_points, T* out, Index stride) {
  // As many points go together as there are registers for their sums.
  constexpr int kPoints = kRegisters / 4 + (kTerm == Term::kProduct ? 2 : 0);
  const auto with_width = [&](auto width) {
    for (int first = 0; first < rows; first += kTileRows<T>) {
      compare_tile<kTerm, kPoints>(tiles + first * width, width, points, n_points, out + first,
                                   stride);
    }
  };
  // In the plane and in space, a loop over the features would cost as much as the arithmetic.
  if constexpr (kTerm == Term::kSquare) {
    if (cols == 2) return with_width(std::integral_constant<Index, 2>{});
    if (cols == 3) return with_width(std::integral_constant<Index, 3>{});
  }
  with_width(cols);
}

template <class T>
void compare(Term term, const T* tiles, int rows, Index cols, const T* const* points, int n_points,
             T* out, Index stride) {
  const auto kernel = term == Term::kSquare     ? compare_tiles<Term::kSquare, T>
                      : term == Term::kAbsolute ? compare_tiles<Term::kAbsolute, T>
                      : term == Term::kMaximum  ? compare_tiles<Term::kMaximum, T>
                                                : compare_tiles<Term::kProduct, T>;
  kernel(tiles, rows, cols, points, n_points, out, stride);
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
