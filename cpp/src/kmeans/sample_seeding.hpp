// The start of a mini-batch fit or a stream, which is seeded on a sample of the rows.
#pragma once

#include "effclust/minibatch.hpp"
#include "kmeans/problem.hpp"

namespace effclust {

void require_options(const MiniBatchOptions& options);

// Unless the options give its size, the sample has `rows_per_cluster` rows for each cluster.
Index seeding_rows(const MiniBatchOptions& options, Index rows_per_cluster);

Centers seed_on_sample(const Problem& problem, const MiniBatchOptions& options,
                       Index rows_per_cluster, int start, Random& random);

}  // namespace effclust
