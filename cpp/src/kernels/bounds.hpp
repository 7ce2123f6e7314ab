// Turning estimates of distances into proven bounds, and acting on those.
#pragma once

#include "kernels/simd.hpp"

namespace effclust::kernels {
namespace {

// The promise of `Errors` for a packet of rows. Overflow and NaN give the bounds 0 and infinity.
struct Interval {
  Floats absolute;
  Floats squared;
  float relative;

  Interval(const Errors& errors, int row)
      : absolute(padd(load(errors.absolute + row), splat(errors.center))),
        squared(load(errors.squared + row)),
        relative(errors.relative) {}

  [[nodiscard]] Floats lower(Floats estimate) const {
    const Floats root = psqrt(psub(pmin(estimate, splat(kFar * kFar)), squared));
    const Floats bound = pmsub(root, splat(1 - relative), absolute);
    return pand(pcmp_lt(splat(0.0F), bound), bound);
  }

  [[nodiscard]] Floats upper(Floats estimate) const {
    const Floats bound = pmadd(psqrt(padd(estimate, squared)), splat(1 + relative), absolute);
    return pselect(pcmp_lt(bound, splat(kFar)), bound, splat(INFINITY));
  }

  // An estimate above this puts the row farther than `distance`.
  [[nodiscard]] Floats estimate_beyond(Floats distance) const {
    const Floats root = pmul(padd(distance, absolute), splat(1 / greater(0.0F, 1 - relative)));
    const Floats bar = pmul(pmadd(root, root, squared), splat(1 + 0x1p-20F));
    return pselect(pcmp_lt(root, splat(kFar / 2)), bar, splat(INFINITY));
  }
};

void discount(float* squares, int rows, const Errors& errors, float excess) {
  for (int row = 0; row < rows; row += kLanes<float>) {
    const Floats root = psqrt(psub(load(squares + row), load(errors.squared + row)));
    const Floats nearer = pmsub(root, splat(1 - errors.relative), splat(excess));
    pstoreu(squares + row, pand(pcmp_lt(splat(0.0F), nearer), pmul(nearer, nearer)));
  }
}

// Positive floats order as their bits do, and integers are compared on more of a core's ports.
// Negative estimates come first in the wrong order, which is harmless: their lower bounds are 0.
void rank(const float* squares, int rows, int n_centers, const Errors& errors, Ranking& ranking) {
  for (int first = 0; first < rows; first += kTileRows<float>) {
    Ints least[kTilePackets];
    Ints second[kTilePackets];
    Ints winner[kTilePackets];
    for (int p = 0; p < kTilePackets; ++p) {
      least[p] = second[p] = preinterpret<Ints>(splat(INFINITY));
      winner[p] = splat(0);
    }
    Ints center = splat(0);
#pragma GCC unroll 2
    for (int c = 0; c < n_centers; ++c, center = padd(center, splat(1))) {
      for (int p = 0; p < kTilePackets; ++p) {
        const Ints square =
            preinterpret<Ints>(load(squares + c * kStride + first + p * kLanes<float>));
        // Centres come in rising order, so a maximum does the work of a slower blend.
        winner[p] = pmax(winner[p], pand(pcmp_lt(square, least[p]), center));
        second[p] = pmin(second[p], pmax(least[p], square));
        least[p] = pmin(least[p], square);
      }
    }
    for (int p = 0; p < kTilePackets; ++p) {
      const int row = first + p * kLanes<float>;
      const Interval interval(errors, row);
      pstoreu(ranking.first + row, winner[p]);
      pstoreu(ranking.first_lower + row, interval.lower(preinterpret<Floats>(least[p])));
      pstoreu(ranking.first_upper + row, interval.upper(preinterpret<Floats>(least[p])));
      pstoreu(ranking.others_lower + row, interval.lower(preinterpret<Floats>(second[p])));
    }
  }
}

// The lowest `count` bits, for a count from 1 to 64.
std::uint64_t low_bits(Index count) { return ~std::uint64_t{0} >> (kBatch - count); }

int sift(const float* squares, int rows, int n_centers, const Errors& errors, const float* reach,
         Ranking& ranking, Rival* rivals) {
  Rival* next = rivals;
  for (int row = 0; row < rows; row += kLanes<float>) {
    const std::uint64_t unsure =
        bits(pcmp_le(load(ranking.others_lower + row), load(reach + row))) & low_bits(rows - row);
    if (unsure == 0) continue;
    const Interval interval(errors, row);
    const Floats bar = interval.estimate_beyond(load(reach + row));
    const Floats bad = pcmp_eq(load(reach + row), splat(INFINITY));
    const Ints first = por(load(ranking.first + row), preinterpret<Ints>(bad));
    Floats rest = splat(INFINITY);
    for (int start = 0; start < n_centers; start += kBatch) {
      // Rivals are few and fall at random, so they are noted without branches.
      std::uint32_t marks[kBatch + 1];
      int count = 0;
      for (int c = start; c < lesser(n_centers, start + kBatch); ++c) {
        const Floats square = load(squares + c * kStride + row);
        const Floats is_first = preinterpret<Floats>(pcmp_eq(first, splat(c)));
        const Floats beyond = pcmp_lt(bar, square);
        rest = pmin(rest, pselect(pandnot(beyond, is_first), square, splat(INFINITY)));
        const auto lanes = static_cast<std::uint32_t>(~bits(por(beyond, is_first)) & unsure);
        marks[count] = lanes << 8 | (c - start);
        count += lanes != 0 ? 1 : 0;
      }
      for (int i = 0; i < count; ++i) {
        const int c = start + static_cast<int>(marks[i] & 0xff);
        float lower[kLanes<float>];
        pstoreu(lower, interval.lower(load(squares + c * kStride + row)));
        for (std::uint32_t lanes = marks[i] >> 8; lanes != 0; lanes &= lanes - 1) {
          *next++ = {row + __builtin_ctz(lanes), c, lower[__builtin_ctz(lanes)]};
        }
      }
    }
    const Floats others = load(ranking.others_lower + row);
    pstoreu(ranking.others_lower + row,
            pselect(pcmp_le(others, load(reach + row)), interval.lower(rest), others));
  }
  return static_cast<int>(next - rivals);
}

void bound(float* squares, int rows, int n_centers, const Errors& errors) {
  for (int row = 0; row < rows; row += kLanes<float>) {
    const Interval interval(errors, row);
    for (float* at = squares + row; at < squares + n_centers * kStride; at += kStride) {
      pstoreu(at, interval.lower(load(at)));
    }
  }
}

void gains(const float* squares, int rows, int n_centers, const Errors& errors, const float* losses,
           const float* weights, Gain* gains) {
  // Covers the rounding of a loss to float, and of the squares and their difference.
  constexpr float kMargin = 0x1p-20F;
  const Floats zero = splat(0.0F);
  for (int c = 0; c < n_centers; ++c) {
    Floats least = zero;
    Floats most = zero;
    std::uint64_t movers = 0;
    for (int row = 0; row < rows; row += kLanes<float>) {
      const Interval interval(errors, row);
      const Floats estimate = load(squares + c * kStride + row);
      const Floats loss = load(losses + row);
      const Floats near = interval.lower(estimate);
      const Floats saving = pnmadd(near, near, pmul(loss, splat(1 + kMargin)));
      const Floats mask = pcmp_le(zero, saving);
      if (bits(mask) == 0) continue;
      const Floats far = interval.upper(estimate);
      const Floats sure = pnmadd(far, far, pmul(loss, splat(1 - kMargin)));
      movers |= bits(mask) << row;
      most = pmadd(pand(mask, saving), load(weights + row), most);
      least = pmadd(pand(pcmp_lt(zero, sure), sure), load(weights + row), least);
    }
    movers &= low_bits(rows);
    gains[c] = {predux(least), predux(most), movers, __builtin_popcountll(movers)};
  }
}

EIGEN_ALWAYS_INLINE Index list_bits(std::uint64_t mask, Index first, Index* listed) {
  Index count = 0;
  for (; mask != 0; mask &= mask - 1) listed[count++] = first + __builtin_ctzll(mask);
  return count;
}

// Lists `first + r` for each row r whose lane is true in `test(r)`.
template <class Test>
EIGEN_ALWAYS_INLINE Index list_rows(Index first, Index rows, Index* listed, const Test& test) {
  Index count = 0;
  for (Index start = 0; start < rows; start += kBatch) {
    std::uint64_t mask = 0;
    for (int row = 0; row < kBatch; row += kLanes<float>) mask |= bits(test(start + row)) << row;
    mask &= low_bits(lesser<Index>(rows - start, kBatch));
    count += list_bits(mask, first + start, listed + count);
  }
  return count;
}

Index loosen(float* lower, Index stride, const float* drifts, Index groups, const float* upper,
             Index first, Index rows, Index* listed) {
  const Floats round_down = splat(1 - 0x1p-22F);
  return list_rows(first, rows, listed, [&](Index row) {
    Floats least = splat(INFINITY);
    for (Index g = 0; g < groups; ++g) {
      float* at = lower + g * stride + row;
      const Floats bound = pmul(psub(load(at), splat(drifts[g])), round_down);
      pstoreu(at, bound);
      least = pmin(least, bound);
    }
    return pcmp_le(least, load(upper + row));
  });
}

Index overlapping(const float* lower, const float* upper, Index first, Index rows, Index* listed) {
  return list_rows(first, rows, listed,
                   [&](Index row) { return pcmp_le(load(lower + row), load(upper + row)); });
}

Index differing(const std::int32_t* a, const std::int32_t* b, Index first, Index rows,
                Index* listed) {
  Index count = 0;
  for (Index start = 0; start < rows; start += kBatch) {
    const Index size = lesser<Index>(rows - start, kBatch);
    std::uint64_t same = 0;
    if (size < kLanes<float>) {
      for (Index r = 0; r < size; ++r) same |= std::uint64_t{a[start + r] == b[start + r]} << r;
    } else {
      for (Index next = 0; next < size; next += kLanes<float>) {
        const Index r = lesser(next, size - kLanes<float>);
        same |= bits(preinterpret<Floats>(pcmp_eq(load(a + start + r), load(b + start + r)))) << r;
      }
    }
    count += list_bits(~same & low_bits(size), first + start, listed + count);
  }
  return count;
}

}  // namespace
}  // namespace effclust::kernels
