// The graph and distances of some data, built once to be clustered any number of times.
#pragma once

#include <memory>

#include "effective/methods.hpp"

namespace effclust {

class Embedding {
 public:
  // The sample of rows suits up to `options.n_clusters` clusters.
  Embedding(const Dataset& data, const EffectiveOptions& options, Team& team);

  // Gives up the distances between the nodes, as they stand for judging some labellings of them.
  // No more can be clustered after that.
  [[nodiscard]] Matrix<double> release_distances(const std::vector<NodeClusters>& found,
                                                 const std::vector<std::vector<Label>>& labellings);

  // `options` may differ from the first ones in all but the graph and the sample.
  [[nodiscard]] NodeClusters cluster_nodes(const EffectiveOptions& options) const;
  // Gives every row its share of that result, which takes the graph with it.
  [[nodiscard]] EffectiveResult extend(NodeClusters found, const EffectiveOptions& options);

 private:
  [[nodiscard]] const Table<double>& table() const { return between_.table; }

  Team& team_;
  const DenseRows<double> rows_;
  EffectiveGraph graph_;
  Nodes nodes_;
  Matrix<double> distances_;
  NodeGraph between_;
};

}  // namespace effclust
