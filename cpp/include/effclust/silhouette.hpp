// The silhouette. options.hpp has the rules for ownership, errors and threads.
#pragma once

#include <vector>

#include "effclust/dissimilarity.hpp"

namespace effclust {

/// For each row, (b - a) / max(a, b): a is its mean distance to the other rows of its cluster, and
/// b the least mean distance to another cluster. A row alone in its cluster gets 0. Labels may be
/// any numbers, of which there are from 2 to n - 1. Memory is linear in the rows.
std::vector<double> silhouette_samples(const Dissimilarity& source, VectorView<Label> labels,
                                       const RunOptions& options = {});

/// The mean of those.
double silhouette_score(const Dissimilarity& source, VectorView<Label> labels,
                        const RunOptions& options = {});

}  // namespace effclust
