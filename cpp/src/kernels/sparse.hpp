// Squared distances from sparse rows to a panel of centres that is stored feature by feature.
#pragma once

#include "kernels/tiles.hpp"

namespace effclust::kernels {
namespace {

template <int kPackets>
EIGEN_ALWAYS_INLINE void sparse_panel(const SparseEntry* entries, Index count, const float* panel,
                                      Index width, Index first, float* out) {
  constexpr Index kEntriesAhead = 24;
  for (; first + kPackets * kLanes<float> <= width; first += kPackets * kLanes<float>) {
    Floats sums[kPackets];
#pragma GCC unroll 8
    for (Floats& sum : sums) sum = splat(0.0F);
    for (Index e = 0; e < count; ++e) {
      const float* centers = panel + entries[e].column * width + first;
      const float* upcoming =
          panel + entries[lesser(e + kEntriesAhead, count - 1)].column * width + first;
      for (int j = 0; j < kPackets * kLanes<float>; j += 16) fetch_ahead(upcoming + j);
      const Floats value = splat(entries[e].value);
#pragma GCC unroll 8
      for (int p = 0; p < kPackets; ++p) {
        sums[p] = pmadd(load(centers + p * kLanes<float>), value, sums[p]);
      }
    }
#pragma GCC unroll 8
    for (int p = 0; p < kPackets; ++p) pstoreu(out + first + p * kLanes<float>, sums[p]);
  }
  if constexpr (kPackets > 1) sparse_panel<kPackets - 1>(entries, count, panel, width, first, out);
}

void sparse_squares(const SparseBatch& batch, const SparsePanel& panel, float* scratch,
                    float* squares) {
  for (Index i = 0, first = 0; i < batch.count; first = batch.ends[i++]) {
    sparse_panel<8>(batch.entries + first, batch.ends[i] - first, panel.values, panel.width, 0,
                    scratch + i * panel.width);
  }
  transpose_estimates(scratch, panel.width, batch.count, panel.count, squares,
                      [&](Floats products, int center, int row) {
                        return pmadd(products, splat(-2.0F),
                                     padd(load(batch.squares + row), splat(panel.squares[center])));
                      });
}

}  // namespace
}  // namespace effclust::kernels
