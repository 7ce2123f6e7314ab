// The methods that search a table of costs. They do not know where the costs come from.
#pragma once

#include "effclust/kmedoids.hpp"
#include "medoids/swaps.hpp"
#include "runtime/random.hpp"
#include "runtime/starts.hpp"

namespace effclust {

// Greedy k-means++ on the costs to the `power`, 1 or 2. It stops early if the loss reaches 0.
template <class T>
std::vector<Index> plusplus_on_table(const Table<T>& table, VectorView<double> weights, Index k,
                                     int power, Random& random, Team& team);

// `k` distinct rows of the table to start from.
template <class T>
std::vector<Index> seed_medoids(const Table<T>& table, VectorView<double> weights, Index k,
                                MedoidSeeding seeding, Random& random, Team& team);

// Both swap until no swap lowers the loss, and give the number of iterations.
template <class T>
int pam(Swaps<T>& swaps, int max_iter, const Report& report);
template <class T>
int fasterpam(Swaps<T>& swaps, int max_iter, const Report& report);

}  // namespace effclust
