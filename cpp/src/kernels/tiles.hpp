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

// A batch of short rows in a run. With their width known, the compiler shuffles whole packets.
template <int kCols, class S, class T>
void pack_run(const S* __restrict values, Frame<S> frame, T* __restrict tiles) {
  S origin[kCols] = {};
  for (int j = 0; frame.origin != nullptr && j < kCols; ++j) origin[j] = frame.origin[j];
  const S scale = frame.origin != nullptr ? frame.scale : 1;
  for (int first = 0; first < kBatch; first += kTileRows<T>) {
#pragma GCC unroll 1
    for (int r = 0; r < kTileRows<T>; ++r) {
      for (int j = 0; j < kCols; ++j) {
        tiles[first * kCols + j * kTileRows<T> + r] =
            static_cast<T>((values[(first + r) * kCols + j] - origin[j]) * scale);
      }
    }
  }
}

template <class S>
bool follow_each_other(const S* const* rows, int count, Index cols) {
  std::uintptr_t strays = 0;
  auto expected = reinterpret_cast<std::uintptr_t>(rows[0]);
  for (int r = 0; r < count; ++r, expected += cols * sizeof(S))
    strays |= reinterpret_cast<std::uintptr_t>(rows[r]) ^ expected;
  return strays == 0;
}

template <class S, class T>
void pack(const S* const* rows, int count, Index cols, Frame<S> frame, T* tiles) {
  if (cols <= 3 && count == kBatch && follow_each_other(rows, kBatch, cols)) {
    return with_constant<3>(cols, [&](auto width) { pack_run<width>(rows[0], frame, tiles); });
  }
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
