// Squared distances between coded rows and coded centres. One side lies in tiles, and the other,
// the points, is read where it is.
#pragma once

#include "kernels/integers.hpp"
#include "kernels/tiles.hpp"

namespace effclust::kernels {
namespace {

enum class Tiled { kRows, kCenters };

// Compares the first kPackets packets of a tile with kPoints points at a time.
template <class Code, Tiled kTiled, int kPackets, int kPoints>
struct CodePanel {
  using Sums = typename Code::Sums;
  using Totals = Sums32[kPoints][kPackets];

  static EIGEN_ALWAYS_INLINE Floats of_tile(const float* tile, Index word, int packet) {
    return load(tile + word * kTileRows<float> + packet * kLanes<float>);
  }

  template <class Visit>
  static EIGEN_ALWAYS_INLINE void for_each_sum(const Visit& visit) {
#pragma GCC unroll 16
    for (int p = 0; p < kPoints; ++p) {
#pragma GCC unroll 2
      for (int t = 0; t < kPackets; ++t) visit(p, t);
    }
  }

  static EIGEN_ALWAYS_INLINE void add_word(const float* tile, const float* const* points, Index j,
                                           Sums (&sums)[kPoints][kPackets]) {
    for_each_sum([&](int p, int t) {
      const Ints lanes = preinterpret<Ints>(of_tile(tile, j, t));
      const Ints point = preinterpret<Ints>(pload1<Floats>(points[p] + j));
      sums[p][t] = kTiled == Tiled::kRows ? Code::add_products(sums[p][t], lanes, point)
                                          : Code::add_products(sums[p][t], point, lanes);
    });
  }

  static EIGEN_ALWAYS_INLINE void multiply(const float* tile, Index words,
                                           const float* const* points, const float* const* upcoming,
                                           Totals& totals) {
    for_each_sum([&](int p, int t) { totals[p][t] = Sums32{}; });
    for (Index first = 0, bias = words + kCodeFields; first < words; first += kRunWords, ++bias) {
      Sums sums[kPoints][kPackets];
      for_each_sum([&](int p, int t) {
        if (kTiled == Tiled::kCenters && t == 0) fetch_ahead(upcoming[p] + first);
        sums[p][t] = Code::kNarrow ? Sums{} : as<Sums>(totals[p][t]);
        if constexpr (Code::kOffset != 0) {
          const Floats start =
              kTiled == Tiled::kRows ? pload1<Floats>(points[p] + bias) : of_tile(tile, bias, t);
          sums[p][t] += as<Sums>(start);
        }
      });
      const Index last = lesser(words, first + kRunWords);
#pragma GCC unroll 1
      for (Index j = first; j < last; ++j) add_word(tile, points, j, sums);
      for_each_sum([&](int p, int t) {
        if constexpr (Code::kNarrow) {
          totals[p][t] += Code::widen(sums[p][t]);
        } else {
          totals[p][t] = sums[p][t];
        }
      });
    }
  }

  static EIGEN_ALWAYS_INLINE void compare(const float* tile, Index words,
                                          const float* const* points, int n_points, float* out,
                                          Index stride) {
    // Rows are scattered, and the shorter they are, the more of them go by while one arrives.
    const int ahead = lesser(kPoints + static_cast<int>(384 / words), 24);
    if constexpr (kTiled == Tiled::kCenters) {
      for (int p = 0; p < lesser(ahead, n_points); ++p) {
        fetch_ahead(points[p]);
        fetch_ahead(points[p] + lesser(words, 2 * kRunWords));
        fetch_ahead(points[p] + lesser(words, kRunWords));
      }
    }
    for (; n_points >= kPoints; n_points -= kPoints, points += kPoints, out += kPoints * stride) {
      const float* const* upcoming = points + lesser(ahead, n_points - kPoints);
      Totals products;
      multiply(tile, words, points, upcoming, products);
      for_each_sum([&](int p, int t) {
        if (kTiled == Tiled::kCenters && t == 0) fetch_ahead(upcoming[p] + words + kResidual);
        const float* fields = points[p] + words;
        const Floats steps =
            pmul(pmul(of_tile(tile, words + kStep, t), splat(-2.0F)), splat(fields[kStep]));
        const Floats norms =
            padd(of_tile(tile, words + kSquaredNorm, t), splat(fields[kSquaredNorm]));
        pstoreu(out + p * stride + t * kLanes<float>,
                pmadd(pcast<Ints, Floats>(preinterpret<Ints>(as<Floats>(products[p][t]))), steps,
                      norms));
      });
    }
    if constexpr (kPoints > 1) {
      CodePanel<Code, kTiled, kPackets, kPoints / 2>::compare(tile, words, points, n_points, out,
                                                              stride);
    }
  }
};

// As many points go together as there are registers for their sums and addresses.
template <class Code, Tiled kTiled, int kPackets>
EIGEN_DONT_INLINE void compare_panels(const float* tile, Index words, const float* const* points,
                                      int n_points, float* out, Index stride) {
  constexpr int kPoints = lesser(8, kRegisters / 2 / kPackets);
  CodePanel<Code, kTiled, kPackets, kPoints>::compare(tile, words, points, n_points, out, stride);
}

template <class Code>
void compare_tiled_rows(const float* tiles, int rows, Index words, const float* const* centers,
                        int n_centers, float* squares, Index stride) {
  for (int first = 0; first < rows; first += kTileRows<float>) {
    compare_panels<Code, Tiled::kRows, kTilePackets>(tiles + first * (words + kCodeFields), words,
                                                     centers, n_centers, squares + first, stride);
  }
}

template <class Code>
void compare_tiled_centers(const float* tiles, int n_centers, Index words, Index record,
                           const float* const* rows, int count, float* squares) {
  constexpr int kSide = kLanes<float>;
  constexpr int kWidth = kTileRows<float>;
  alignas(64) float by_row[kBatch * kWidth];
  for (int first = 0; first < n_centers; first += kWidth) {
    const int width = lesser(kWidth, n_centers - first);
    const auto compare = width > kSide ? compare_panels<Code, Tiled::kCenters, 2>
                                       : compare_panels<Code, Tiled::kCenters, 1>;
    compare(tiles + first * record, words, rows, count, by_row, kWidth);
    transpose_estimates(by_row, kWidth, count, width, squares + first * kStride,
                        [](Floats square, int /*center*/, int /*row*/) { return square; });
  }
}

}  // namespace
}  // namespace effclust::kernels
