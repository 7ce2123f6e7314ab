// Split and merge, which finds long and unequal clusters: many small clusters are joined along the
// graph's strongest ties, and the result is kept if it cuts the graph clearly less.
#pragma once

#include "effective/means.hpp"
#include "effective/walks.hpp"

namespace effclust {

// Gives whether it has replaced `labels`.
bool split_and_merge(const Table<double>& table, const std::vector<Link>& links, Index k,
                     int max_iter, std::vector<Label>& labels, Random& random, Team& team);

}  // namespace effclust
