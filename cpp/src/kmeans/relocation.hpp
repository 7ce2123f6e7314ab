// Moving centres that do little to rows that are badly served.
#pragma once

#include <vector>

#include "kmeans/centers.hpp"

namespace effclust {

// Rows that a centre could move to, with their weights and squared distances to their centres.
struct Needy {
  const Rows& rows;
  std::vector<double> weights;
  std::vector<double> squares;
};

// Tries the farthest rows in turn. The cheapest of `nominees` moves there if those rows gain more
// than it costs to merge that centre into its nearest neighbour. `masses` holds each cluster's
// weight, in the rows' units. Gives the centres that moved.
std::vector<Index> relocate(Centers& centers, std::vector<double>& masses,
                            const std::vector<Index>& nominees, Needy needy, Team& team);

}  // namespace effclust
