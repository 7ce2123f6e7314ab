// Choosing the rows that become nodes.
#pragma once

#include <vector>

#include "distance/dense_rows.hpp"
#include "runtime/random.hpp"

namespace effclust {

// For each row, the first row equal to it.
std::vector<Index> first_equals(const DenseRows<double>& rows, Team& team);

// At most `most` rows to find `k` clusters in, in rising order; if `distinct`, no two are equal.
std::vector<Index> sample_rows(const Dataset& data, Index k, Index most, bool distinct,
                               Random& random, Team& team);

}  // namespace effclust
