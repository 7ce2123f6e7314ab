// The inverse of a large positive definite matrix.
#pragma once

#include "runtime/team.hpp"

namespace effclust {

// Sets entries (i, j) and (j, i) to `map(i, j, entry (i, j))` for j <= i, in squares that fit in
// cache.
template <class Map>
void map_symmetric(double* matrix, Index n, double cycles, Team& team, const Map& map) {
  constexpr Index kSide = 32;
  team.for_blocks(n, kSide, cycles * static_cast<double>(n), [&](Range rows, int /*worker*/) {
    for_each_block({0, rows.end}, kSide, [&](Range columns) {
      for (Index i = rows.begin; i < rows.end; ++i) {
        for (Index j = columns.begin; j < std::min(columns.end, i + 1); ++j) {
          matrix[j * n + i] = matrix[i * n + j] = map(i, j, matrix[i * n + j]);
        }
      }
    });
  });
}

// Inverts in place, reading the lower triangle and writing both.
void invert_symmetric(double* matrix, Index n, Team& team);

}  // namespace effclust
