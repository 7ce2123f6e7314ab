// Distance matrices. options.hpp has the rules for ownership, errors and threads.
#pragma once

#include "effclust/matrix.hpp"
#include "effclust/options.hpp"

namespace effclust {

/// Writes the distance from row i of `data` to row j of `points` to `out[i * points.rows + j]`.
/// Distances come from differences, so they keep their relative accuracy at any offset, and equal
/// rows are at exactly 0. Sparse `data` takes `kEuclidean` and `kCosine` only.
void distances(const Dataset& data, Points points, Metric metric, Output out,
               const RunOptions& options = {});

}  // namespace effclust
