// Freeing a centre by merging its cluster into the one that takes it at least cost.
#pragma once

#include <vector>

#include "kmeans/centers.hpp"

namespace effclust {

// Merging two groups of these weights adds this times their squared distance to the loss (Ward).
inline double ward_factor(double a, double b) { return a + b > 0 ? a / (a + b) * b : 0; }

class Mergers {
 public:
  // `masses` holds each cluster's weight. Merging changes it and the centres. Only `nominees` are
  // merged away.
  Mergers(Centers& centers, std::vector<double>& masses, const std::vector<Index>& nominees,
          Team& team);

  // What the cheapest merger adds to the loss, by Ward's formula. Infinite if none is left.
  [[nodiscard]] double least_cost() const;
  // Makes it, and gives the centre that it frees, which is left with no mass.
  Index merge_cheapest();

 private:
  struct Merger {
    Index center = 0;
    Index partner = 0;
    double cost = 0;

    bool operator<(const Merger& other) const { return cost < other.cost; }
  };

  [[nodiscard]] Merger cheapest_for(Index center) const;

  Centers& centers_;
  std::vector<double>& masses_;
  std::vector<Merger> mergers_;
};

}  // namespace effclust
