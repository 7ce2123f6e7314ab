// The methods whose memory is linear in the number of rows.
#pragma once

#include "effclust/kmedoids.hpp"
#include "medoids/partition.hpp"
#include "runtime/starts.hpp"

namespace effclust {

// What the methods work on. The weights are one a row.
template <class T>
struct MedoidProblem {
  const Space<T>& space;
  VectorView<double> weights;
  Index k;
  Team& team;
};

template <class T>
std::vector<Index> seed_on_sample(const MedoidProblem<T>& problem, MedoidSeeding seeding,
                                  Random& random);

// Both improve `partition`, and give the number of iterations.
template <class T>
int alternate(const MedoidProblem<T>& problem, Partition<T>& partition, int max_iter,
              const Report& report);
template <class T>
int sampled(const MedoidProblem<T>& problem, Partition<T>& partition, int max_iter, Random& random,
            const Report& report);

}  // namespace effclust
