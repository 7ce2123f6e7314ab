// Draws rows for mini-batches, with replacement.
#pragma once

#include <vector>

#include "runtime/random.hpp"
#include "runtime/weights.hpp"

namespace effclust {

// A first assignment of all rows, with each cluster's weight and its weighted sum of squares.
struct Census {
  std::vector<Label> labels;
  std::vector<double> masses;
  std::vector<double> losses;
};

class Sampler {
 public:
  // Draws by weight alone.
  Sampler(Index rows, const Weights& weights);

  // Chance in m draws costs a cluster about its loss / m, and the sum of that is least if m goes
  // with the root of the loss. So this favours small and loose clusters, and leans only partly on
  // the census, which ages.
  Sampler(const Census& census, const Weights& weights);

  // Gives each drawn row the weight that undoes any favour. Those average 1.
  std::vector<double> fill(std::vector<Index>& batch, Random& random) const;

 private:
  struct Stratum {
    Range places;
    double share = 1;  // Of the draws, with all earlier strata's.
    double weight = 1;
  };

  void sum_weights(const Weights& weights);
  [[nodiscard]] Index row_at(Index place) const { return order_.empty() ? place : order_[place]; }
  Index draw_place(Range places, Random& random) const;

  std::vector<Stratum> strata_;
  std::vector<Index> order_;  // The rows by stratum, or empty for their own order.
  std::vector<double> sums_;  // Of a stratum's weights up to each place, or empty if all are equal.
};

}  // namespace effclust
