// Effective distance, and clustering in it. Samples are dense. options.hpp has the rules for
// ownership, errors and threads.
#pragma once

#include <vector>

#include "effclust/matrix.hpp"
#include "effclust/options.hpp"

namespace effclust {

enum class Variant {
  kWalk,    ///< Sums over all walks through the graph. It is a metric.
  kPath,    ///< As published: shortest paths over edges of length 1 - ln P.
  kDirect,  ///< As published: 1 - ln P, and 1 - ln(epsilon) where P is 0.
};

struct GraphOptions {
  Variant variant = Variant::kWalk;
  /// The data is a square matrix of flows, entry (i, j) from node i to node j, and new data holds
  /// flows to those nodes. The diagonal is ignored.
  bool flows = false;
  /// The L1 weight of the reconstructions; for `kWalk`, a share of the largest inner product.
  double alpha = 0.1;
  /// How many rows a row may be built from. 0 chooses for `kWalk`, and is all for the others.
  int n_neighbors = 0;
};

/// What is kept of the training data, to place new rows among it.
struct EffectiveGraph {
  /// With `n_neighbors` as chosen.
  GraphOptions options;
  /// The row of the data that each node is.
  std::vector<Index> nodes;
  /// Those rows, or nothing for flows.
  Matrix<double> samples;
  /// Each node's weights in the reconstruction of each other, or the flows.
  SparseMatrix weights;
  /// The distance between nodes that nothing joins.
  double unreachable = 0;
};

struct EffectiveDistance {
  EffectiveGraph graph;
  /// The node of each training row. For `kWalk`, equal rows share one.
  std::vector<Index> node_of;
  /// For `kWalk`, the sum over walks between each pair of nodes.
  Matrix<double> kernel;
};

EffectiveDistance fit_effective_distance(const Dataset& data, const GraphOptions& graph = {},
                                         const RunOptions& options = {});

/// Writes the distance from row i of `data` to training row j to `out[i * node_of.size + j]`. The
/// first three arguments are the fields of an `EffectiveDistance`.
void effective_distances(const EffectiveGraph& graph, VectorView<Index> node_of,
                         MatrixView<double> kernel, const Dataset& data, double* out,
                         const RunOptions& options = {});

/// The distances between all rows.
Matrix<double> effective_distance(const Dataset& data, const GraphOptions& graph = {},
                                  const RunOptions& options = {});

enum class EffectiveMethod { kMeans, kMedoids, kFuzzy };

struct EffectiveOptions : FitOptions {
  EffectiveMethod method = EffectiveMethod::kMeans;
  GraphOptions graph;
  /// The most rows that become nodes; the rest are placed as new rows are. 0 is 20 k, from 2,000
  /// to 8,000, for `kWalk`, and all for the published variants. Flows keep all nodes.
  Index max_samples = 0;
  int n_init = 10;
  int max_iter = 100;
  /// For `kWalk`: also try many small clusters merged into k.
  bool merge = true;
  /// The fuzzifier, above 1. 0 is 1.2 or as much less as keeps memberships unequal for `kWalk`,
  /// and 2 for the published variants.
  double m = 0;
};

/// What is kept of a fit, to label new rows.
struct EffectiveClusters {
  EffectiveGraph graph;
  /// Each node's membership of each cluster, 0 or 1 for the hard methods.
  Matrix<double> memberships;
  /// For `kMedoids`, each cluster's node.
  std::vector<Index> medoid_nodes;
  /// For `kFuzzy` the fuzzifier, and else 0.
  double m = 0;
};

struct EffectiveAssignment {
  std::vector<Label> labels;
  /// One row for each sample, from `kFuzzy` only.
  Matrix<double> memberships;
};

struct EffectiveResult : EffectiveAssignment {
  EffectiveClusters clusters;
  /// For `kMedoids`, each cluster's row of the data.
  std::vector<Index> medoids;
  int iterations = 0;
  /// m is too large: it left a cluster without rows or, if it was given, all memberships near
  /// equal.
  bool collapsed = false;
  int clusters_found = 0;
};

/// EK-means, EK-medoids or EFCM.
EffectiveResult effective_clustering(const Dataset& data, const EffectiveOptions& options);

/// Gives the place of the best of several labellings of the nodes, from the distances between them.
using ChooseLabelling = std::function<Index(Matrix<double> distances,
                                            const std::vector<std::vector<Label>>& labellings)>;

/// Clusters one graph with each of `counts`, none above `n_clusters`, and finishes the chosen one.
EffectiveResult effective_sweep(const Dataset& data, const EffectiveOptions& options,
                                const std::vector<int>& counts, const ChooseLabelling& choose);

EffectiveAssignment effective_predict(const EffectiveClusters& clusters, const Dataset& data,
                                      const RunOptions& options = {});

}  // namespace effclust
