// EK-means, EK-medoids and EFCM on the nodes of a graph.
#pragma once

#include <vector>

#include "distance/space.hpp"
#include "effective/walks.hpp"

namespace effclust {

struct NodeGraph {
  Table<double> table;
  std::vector<Link> links;  // For walks.
  bool sampled = false;
};

struct NodeClusters {
  Matrix<double> memberships;
  std::vector<Index> medoids;
  double m = 0;
  int iterations = 0;
  bool collapsed = false;
  bool merged = false;
};

// Both find `k` clusters, which is at most the number of nodes.
NodeClusters cluster_by_walks(const NodeGraph& nodes, Index k, const EffectiveOptions& options,
                              Team& team);
NodeClusters cluster_as_published(const Table<double>& table, Index k,
                                  const EffectiveOptions& options, Team& team);

}  // namespace effclust
