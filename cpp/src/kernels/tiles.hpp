// Packing rows into tiles, and other transpositions.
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

}  // namespace
}  // namespace effclust::kernels
