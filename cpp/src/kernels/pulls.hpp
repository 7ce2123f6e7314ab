// The pull of rows on fuzzy centres, and distances for rows too wide to be worth packing.
#pragma once

#include "kernels/simd.hpp"

namespace effclust::kernels {
namespace {

template <int kCenters, class T>
EIGEN_DONT_INLINE void square_panel(const FuzzyBatch<T>& batch, Index first, T* squares,
                                    Pacer& shared) {
  using P = Packet<T>;
  const Index cols = batch.cols;
  const T* centers = batch.centers + first * cols;
  Pacer pacer = shared;
  for (int r = 0; r < batch.count; r += 2) {
    const T* const pair[2] = {batch.rows[r], batch.rows[lesser(r + 1, batch.count - 1)]};
    P sums[kCenters][2] = {};
    const auto add = [&](Index j, const auto& keep) {
      const P x[2] = {load(pair[0] + j), load(pair[1] + j)};
#pragma GCC unroll 16
      for (int c = 0; c < kCenters; ++c) {
        const P center = load(centers + c * cols + j);
        for (int i = 0; i < 2; ++i) {
          const P difference = keep(psub(center, x[i]));
          sums[c][i] = pmadd(difference, difference, sums[c][i]);
        }
      }
    };
    Index j = 0;
    for (; j + kLanes<T> <= cols; j += kLanes<T>) {
      pacer.fetch();
      add(j, [](P all) { return all; });
    }
    if (j < cols) {
      const P fresh = lanes_from<T>(j + kLanes<T> - cols);
      add(cols - kLanes<T>, [&](P some) { return pand(some, fresh); });
    }
#pragma GCC unroll 16
    for (int c = 0; c < kCenters; ++c) {
      for (int i = 0; i < 2; ++i) squares[(first + c) * kStride + r + i] = predux(sums[c][i]);
    }
  }
  shared = pacer;
}

template <class T>
void squares_in_place(const FuzzyBatch<T>& batch, T* squares, Ahead ahead) {
  const Index panels = (batch.k + kPanelPoints - 1) / kPanelPoints;
  Pacer pacer(ahead, panels * ((batch.count + 1) / 2) * (batch.cols / kLanes<T>), squares);
  for_even_panels<kPanelPoints>(
      batch.k, [&](Index first, auto size) { square_panel<size>(batch, first, squares, pacer); });
  for (T* line = squares; line < squares + batch.k * kStride; line += kStride) {
    for (int r = batch.count; r % kTileRows<T> != 0; ++r) line[r] = line[r - 1];
  }
}

// Features lie across the lanes, and the panel's centres share the differences from one point.
template <int kCenters, class T>
EIGEN_DONT_INLINE void pull_panel(const FuzzyBatch<T>& batch, Index first, const T* point,
                                  const T* pulls, const T* totals, T* offsets, Pacer& shared) {
  using P = Packet<T>;
  const Index cols = batch.cols;
  const int count = batch.count;
  // With few centres, rows take turns at two sets of sums, so that none waits for the one before.
  constexpr int kWays = kCenters <= 2 ? 2 : 1;
  Pacer pacer = shared;
  for (Index wanted = 0; wanted < cols; wanted += kTileRows<T>) {
    const Index j = lesser(wanted, cols - kTileRows<T>);
    const T* centers = batch.centers + first * cols + j;
    const P origin[2] = {load(point + j), load(point + j + kLanes<T>)};
    P sums[kWays][kCenters][2] = {};
    // Past the last row the pulls are 0.
    for (int r = 0; r < count; r += kWays) {
      for (int w = 0; w < kWays; ++w) {
        const T* row = batch.rows[w == 0 ? r : lesser(r + w, count - 1)] + j;
        const P x[2] = {psub(load(row), origin[0]), psub(load(row + kLanes<T>), origin[1])};
        pacer.fetch();
#pragma GCC unroll 16
        for (int c = 0; c < kCenters; ++c) {
          const P pull = pload1<P>(pulls + (first + c) * kStride + r + w);
          for (int i = 0; i < 2; ++i) sums[w][c][i] = pmadd(x[i], pull, sums[w][c][i]);
        }
      }
    }
#pragma GCC unroll 16
    for (int c = 0; c < kCenters; ++c) {
      for (int i = 0; i < 2; ++i) {
        const P back = psub(origin[i], load(centers + c * cols + i * kLanes<T>));
        P sum = pmul(back, splat(totals[first + c]));
        for (int w = 0; w < kWays; ++w) sum = padd(sum, sums[w][c][i]);
        if (j < wanted) sum = pand(sum, lanes_from<T>(wanted - j - i * kLanes<T>));
        T* out = offsets + (first + c) * cols + j + i * kLanes<T>;
        pstoreu(out, padd(load(out), sum));
      }
    }
  }
  shared = pacer;
}

// Rows lie across the lanes, as they do in their tiles.
template <int kCols, class T>
void pull_columns(const FuzzyBatch<T>& batch, Index left, const T* pulls, T* offsets) {
  using P = Packet<T>;
  const Index cols = batch.cols;
  for (Index at = left; at < batch.k * cols; at += cols, pulls += kStride) {
    P center[kCols];
    P sums[kCols][kTilePackets] = {};
    for (int j = 0; j < kCols; ++j) center[j] = splat(batch.centers[at + j]);
    for (int first = 0; first < batch.count; first += kTileRows<T>) {
      const T* tile = batch.tiles + first * cols + left * kTileRows<T>;
#pragma GCC unroll 8
      for (int i = 0; i < kTilePackets * kCols; ++i) {
        const int j = i / kTilePackets;
        const int p = i % kTilePackets;
        sums[j][p] = pmadd(psub(load(tile + i * kLanes<T>), center[j]),
                           load(pulls + first + p * kLanes<T>), sums[j][p]);
      }
    }
    for (int j = 0; j < kCols; ++j) {
      T* out = offsets + (at + j) * kLanes<T>;
      pstoreu(out, padd(load(out), padd(sums[j][0], sums[j][1])));
    }
  }
}

template <class T>
void pull(const FuzzyBatch<T>& batch, const T* pulls, double nearest, T* offsets, T* totals,
          Ahead ahead) {
  for (Index c = 0; c < batch.k; ++c) {
    Packet<T> sums[kTilePackets] = {};
    for (int r = 0; r < batch.count; r += kTileRows<T>) {
      for (int p = 0; p < kTilePackets; ++p)
        sums[p] = padd(sums[p], load(pulls + c * kStride + r + p * kLanes<T>));
    }
    totals[c] = predux(padd(sums[0], sums[1]));
  }
  if (batch.cols < kTileRows<T>) {
    return for_even_panels<4>(batch.cols, [&](Index left, auto size) {
      pull_columns<size>(batch, left, pulls, offsets);
    });
  }
  const auto shares = [&](Index c) { return c < batch.k && nearest > batch.too_close[c]; };
  const auto for_panels = [&](const auto& visit) {
    for (Index begin = 0, end = 1; begin < batch.k; begin = end++) {
      while (shares(begin) && shares(end)) ++end;
      for_even_panels<kPanelPoints>(end - begin,
                                    [&](Index first, auto size) { visit(begin + first, size); });
    }
  };
  Index panels = 0;
  for_panels([&](Index /*first*/, int /*size*/) { ++panels; });
  Pacer pacer(ahead, panels * batch.count * (batch.cols / kTileRows<T>), totals);
  for_panels([&](Index first, auto size) {
    const T* point = size == 1 ? batch.centers + first * batch.cols : batch.origin;
    pull_panel<size>(batch, first, point, pulls, totals, offsets, pacer);
  });
}

}  // namespace
}  // namespace effclust::kernels
