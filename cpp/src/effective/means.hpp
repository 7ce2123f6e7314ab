// K-means on a table of distances, where a row's distance to a cluster is its mean distance to the
// members.
#pragma once

#include <vector>

#include "distance/space.hpp"
#include "runtime/random.hpp"
#include "runtime/starts.hpp"

namespace effclust {

struct Labelling {
  std::vector<Label> labels;
  double cost = 0;  // The sum of each row's distance to its own cluster.
  int iterations = 0;
};

inline Index count_clusters(const std::vector<Label>& labels, Index k) {
  std::vector<char> used(k);
  for (const Label label : labels) used[label] = 1;
  return std::count(used.begin(), used.end(), 1);
}

// Each row's nearest seed. A seed is its own.
std::vector<Label> nearest_seeds(const Table<double>& table, const std::vector<Index>& seeds);

// Greedy k-means++ on the squared distances.
std::vector<Index> spread_seeds(const Table<double>& table, Index count, Random& random,
                                Team& team);

// Batch steps from the seeds' clusters, in which ties stay. It ends before a step that would change
// nothing, undo the last one or empty a cluster.
Labelling descend(const Table<double>& table, const std::vector<Index>& seeds, int max_iter,
                  const Report& report, Team& team);

}  // namespace effclust
