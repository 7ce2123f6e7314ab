// Choosing rows as starting centres. The picks are distinct row numbers, of positive weight while
// any are left.
#pragma once

#include <vector>

#include "distance/rows.hpp"
#include "runtime/random.hpp"
#include "runtime/weights.hpp"

namespace effclust {

// Draws by weight until `chosen` holds `count` rows.
void draw_rows(Index rows, const Weights& weights, Index count, Random& random,
               std::vector<Index>& chosen);

// The usual number of candidates in a round of greedy k-means++.
int usual_trials(Index n_clusters);

// Greedy k-means++: each round draws `trials` rows by their loss, and keeps the one that lowers
// the total most.
std::vector<Index> plusplus(const Rows& rows, Screen& screen, const Weights& weights,
                            Index n_clusters, int trials, Random& random, Team& team);

}  // namespace effclust
