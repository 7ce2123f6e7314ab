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
  // The list runs on for a tile past the last, which is only fetched ahead.
  const S* padded[kBatch + kTileRows<T>];
  std::memcpy(static_cast<void*>(padded), static_cast<const void*>(rows), count * sizeof(S*));
  for (int r = count; r < kBatch + kTileRows<T>; ++r) padded[r] = rows[count - 1];
  for (int first = 0; first < count; first += kTileRows<T>) {
    T* tile = tiles + first * cols;
    if (frame.origin == nullptr) {
      pack_tile<Packet<T>, false>(padded + first, cols, tile, frame);
    } else {
      pack_tile<Packet<T>, true>(padded + first, cols, tile, frame);
    }
  }
}

// An operation says how a sum starts, how it takes in a word of a row and of a point, and what is
// stored at the end. kPoints points go together, as many as there are registers for their sums.
template <class T, Term kTerm>
struct Arithmetic {
  using Sum = Packet<T>;
  static constexpr int kPoints = kRegisters / 4 + (kTerm == Term::kProduct ? 2 : 0);

  static Sum start(const T* /*point*/, Index /*words*/) { return splat<T>(0); }

  static Sum step(Sum sum, Sum x, Sum point) {
    if constexpr (kTerm == Term::kProduct) return pmadd(x, point, sum);
    const Sum difference = psub(x, point);
    if constexpr (kTerm == Term::kSquare) return pmadd(difference, difference, sum);
    if constexpr (kTerm == Term::kAbsolute) return padd(sum, pabs(difference));
    return pmax(sum, pabs(difference));
  }

  static Sum finish(Sum sum, const T* /*row_fields*/, const T* /*point_fields*/) { return sum; }
};

template <class Op, int kPoints, class T>
EIGEN_ALWAYS_INLINE void compare_tile(const T* tile, Index words, const T* const* points,
                                      int n_points, T* out, Index stride) {
  for (; n_points >= kPoints; n_points -= kPoints, points += kPoints, out += kPoints * stride) {
    typename Op::Sum sums[kPoints][kTilePackets];
#pragma GCC unroll 16
    for (int p = 0; p < kPoints; ++p) sums[p][0] = sums[p][1] = Op::start(points[p], words);
    const T* word = tile;
    for (Index j = 0; j < words; ++j, word += kTileRows<T>) {
      const Packet<T> low = load(word);
      const Packet<T> high = load(word + kLanes<T>);
#pragma GCC unroll 16
      for (int p = 0; p < kPoints; ++p) {
        const Packet<T> value = pload1<Packet<T>>(points[p] + j);
        sums[p][0] = Op::step(sums[p][0], low, value);
        sums[p][1] = Op::step(sums[p][1], high, value);
      }
    }
#pragma GCC unroll 16
    for (int p = 0; p < kPoints; ++p) {
      const T* fields = points[p] + words;
      pstoreu(out + p * stride, Op::finish(sums[p][0], word, fields));
      pstoreu(out + p * stride + kLanes<T>, Op::finish(sums[p][1], word + kLanes<T>, fields));
    }
  }
  if constexpr (kPoints > 1) {
    compare_tile<Op, (kPoints + 1) / 2>(tile, words, points, n_points, out, stride);
  }
}

// Each packed row has `words` words to compare, and `fields` more for `Op::finish`.
template <class Op, class T>
EIGEN_DONT_INLINE void compare_tiles(const T* tiles, int rows, Index words, Index fields,
                                     const T* const* points, int n_points, T* out, Index stride) {
  const auto with_width = [&](auto width) {
    for (int first = 0; first < rows; first += kTileRows<T>) {
      compare_tile<Op, Op::kPoints>(tiles + first * (width + fields), width, points, n_points,
                                    out + first, stride);
    }
  };
  // In the plane and in space, a loop over the words would cost as much as the arithmetic.
  if constexpr (std::is_same_v<Op, Arithmetic<T, Term::kSquare>>) {
    if (words == 2) return with_width(std::integral_constant<Index, 2>{});
    if (words == 3) return with_width(std::integral_constant<Index, 3>{});
  }
  with_width(words);
}

template <class T>
void compare(Term term, const T* tiles, int rows, Index cols, const T* const* points, int n_points,
             T* out, Index stride) {
  const auto with = [&](auto op) {
    compare_tiles<decltype(op)>(tiles, rows, cols, 0, points, n_points, out, stride);
  };
  switch (term) {
    case Term::kSquare:
      return with(Arithmetic<T, Term::kSquare>{});
    case Term::kAbsolute:
      return with(Arithmetic<T, Term::kAbsolute>{});
    case Term::kMaximum:
      return with(Arithmetic<T, Term::kMaximum>{});
    case Term::kProduct:
      return with(Arithmetic<T, Term::kProduct>{});
  }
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
