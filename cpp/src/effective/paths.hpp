// The published distances: 1 - ln P over one edge, or added up along the shortest path.
#pragma once

#include <vector>

#include "effective/graph.hpp"

namespace effclust {

class PathDistances {
 public:
  explicit PathDistances(const EffectiveGraph& graph);

  // The distances from a place to every node.
  void from(const Place& place, double* out) const;
  // Writes those between all nodes, unless `out` is null, and gives the distance that stands for
  // "unreachable". It ignores the graph's own value of that.
  double between_all(double* out, Team& team) const;

  [[nodiscard]] double cycles() const;

 private:
  struct Edge {
    Index to;
    double length;
  };

  // As `from`, with infinity where there is no way.
  void reach(const Place& place, double* out) const;

  const EffectiveGraph& graph_;
  const bool direct_;
  std::vector<std::vector<Edge>> edges_;
};

}  // namespace effclust
