// Split and merge, which finds long and unequal clusters: many small clusters are joined along the
// graph's strongest ties, and the result is kept if it cuts the graph clearly less.
#pragma once

#include "effective/means.hpp"
#include "effective/methods.hpp"

namespace effclust {

double normalized_cut(const std::vector<Link>& links, const std::vector<Label>& labels, Index k);

// The labels of the least normalised cut found under `bar`, or none.
std::vector<Label> split_and_merge(const NodeGraph& nodes, Index k, double bar, int max_iter,
                                   Random& random, Team& team);

}  // namespace effclust
