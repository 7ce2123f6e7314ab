// Where a method that needs only distances gets them. These are views, like those of matrix.hpp.
#pragma once

#include <functional>
#include <variant>

#include "effclust/matrix.hpp"
#include "effclust/options.hpp"

namespace effclust {

/// Dense samples under a built-in metric.
struct Samples {
  Dataset data;
  Metric metric = Metric::kEuclidean;
};

/// A square `float` or `double` matrix, read in place. Entry (i, j) is the cost of row i under
/// medoid j; it need not equal entry (j, i), and must be finite and not negative. Rounding
/// below 0 counts as 0. `kmedoids` refuses a matrix of similarities.
struct Precomputed {
  Dataset matrix;
};

/// Any other distance. `measure(from, to, out)` writes the distance from row `from[i]` to row
/// `to[j]` to `out[i * to.size + j]`. It runs on the calling thread.
struct Measured {
  Index rows = 0;
  std::function<void(VectorView<Index> from, VectorView<Index> to, double* out)> measure;
};

using Dissimilarity = std::variant<Samples, Precomputed, Measured>;

}  // namespace effclust
