// Moving each centre to the mean of its old rows and its new ones.
#pragma once

#include <vector>

#include "distance/used_columns.hpp"
#include "kmeans/cluster_sums.hpp"

namespace effclust {

// `sums` are of the batch in the columns that it uses. In the others a centre only shrinks, so each
// is read once and written once. `masses` holds the old rows' weights, and takes in the new ones'.
void move_running_means(Points centers, const ClusterSums& sums, const UsedColumns& columns,
                        const Rows::Shape& shape, std::vector<double>& masses, Output moved,
                        Team& team);

}  // namespace effclust
