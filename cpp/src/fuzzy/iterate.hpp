// The fuzzy c-means iteration, with its rules for stopping and for choosing m.
#pragma once

#include <functional>

#include "effclust/fuzzy.hpp"
#include "effclust/kmeans.hpp"
#include "fuzzy/pull.hpp"
#include "kmeans/lloyd.hpp"

namespace effclust {

// All that the iteration needs of the rows, wherever they are kept.
struct FuzzyRows {
  std::function<Pull(const Centers&, double m)> pull;
  Pass& hard;
  Team& team;
};

// Runs `options.n_init` starts, each from `start_centers(start)`, and gives the best. `shift` is
// the summed squared shift at which centres may have settled. The result has no labels.
FuzzyResult fuzzy_starts(const FuzzyRows& rows, const FuzzyOptions& options, double shift,
                         const std::function<Centers(int start)>& start_centers);

// For the K-means that finds a start.
KMeansOptions hard_options(const FuzzyOptions& options);

void require_fuzzifier(double m);

}  // namespace effclust
