#include "effective/embedding.hpp"

#include <optional>

#include "effective/means.hpp"
#include "effective/memberships.hpp"
#include "effective/merge.hpp"
#include "effective/paths.hpp"
#include "effective/sample.hpp"
#include "fuzzy/iterate.hpp"
#include "kmeans/seeding.hpp"
#include "runtime/checks.hpp"
#include "runtime/limits.hpp"

namespace effclust {
namespace {

// More nodes follow the data more closely, at a cost that grows with their cube.
Index count_nodes(Index rows, const EffectiveOptions& options) {
  const Index k = options.n_clusters;
  if (options.graph.flows) return rows;
  if (options.max_samples > 0) return std::min(rows, options.max_samples);
  if (options.graph.variant != Variant::kWalk) return rows;
  return std::min(rows, std::max(std::clamp<Index>(20 * k, 2000, 8000), 2 * k));
}

EffectiveGraph sampled_graph(const Dataset& data, const DenseRows<double>& rows,
                             const EffectiveOptions& options, Team& team) {
  require_clusters(options.n_clusters, rows.size());
  require_at_least("n_init", options.n_init, 1);
  require_at_least("max_iter", options.max_iter, 1);
  if (options.max_samples != 0)
    require_at_least("max_samples", options.max_samples, options.n_clusters);
  if (options.m != 0) require_fuzzifier(options.m);
  const Index most = count_nodes(rows.size(), options);
  require_room_for_matrix<double>(most,
                                  options.graph.flows ? "Pass fewer nodes." : "Lower max_samples.");
  if (options.method == EffectiveMethod::kFuzzy) {
    require_memory(static_cast<double>(rows.size()) * options.n_clusters * sizeof(double),
                   sentence("The ", rows.size(), " x ", options.n_clusters, " memberships"),
                   "Use fewer clusters, or fit on fewer rows and predict the rest in parts.");
  }
  // The nodes are kept as they are, lifted, and rounded for the search.
  constexpr double kBytesPerValue = 18;
  require_memory(kBytesPerValue * static_cast<double>(options.graph.flows ? 0 : most * rows.cols()),
                 sentence(most, " nodes of ", rows.cols(), " features"),
                 "Lower max_samples, or the number of features.");
  const bool distinct = options.graph.variant == Variant::kWalk && !options.graph.flows;
  Random random(options.seed, -1);
  return outline_graph(rows, sample_rows(data, options.n_clusters, most, distinct, random, team),
                       options.graph, team);
}

// A walker's first step decides: the memberships are those of the nodes that it can reach.
void blend(const Code& steps, const Matrix<double>& memberships, double* out) {
  const Index k = memberships.cols;
  std::fill_n(out, k, steps.rows.empty() ? 1 / static_cast<double>(k) : 0);
  for (Index s = 0; s < length(steps.rows); ++s) {
    for (Index c = 0; c < k; ++c) out[c] += steps.weights[s] * memberships.row(steps.rows[s])[c];
  }
}

Matrix<double> published_shares(const EffectiveClusters& clusters) {
  if (clusters.medoid_nodes.empty())
    return shares_of(clusters.memberships, std::max(clusters.m, 1.0));
  Matrix<double> shares(length(clusters.medoid_nodes), clusters.memberships.rows);
  for (Index c = 0; c < shares.rows; ++c) shares.row(c)[clusters.medoid_nodes[c]] = 1;
  return shares;
}

// `graph` stands in for that of `clusters`, which is not read.
EffectiveAssignment assign(const EffectiveGraph& graph, const EffectiveClusters& clusters,
                           Nodes& nodes, const DenseRows<double>& rows) {
  const Matrix<double>& known = clusters.memberships;
  const Index k = known.cols;
  const bool fuzzy = clusters.m > 0;
  const bool walks = graph.options.variant == Variant::kWalk;
  std::optional<PathDistances> paths;
  if (!walks) paths.emplace(graph);
  const Matrix<double> shares = walks ? Matrix<double>{} : published_shares(clusters);

  EffectiveAssignment result{std::vector<Label>(rows.size()), {fuzzy ? rows.size() : 0, k}};
  nodes.place(rows, paths ? paths->cycles() : 0, [&](Index row, const Place& place) {
    Buffer<double> scratch(k + (paths ? known.rows : 0));
    double* memberships = fuzzy ? result.memberships.row(row) : scratch.data();
    if (place.node >= 0) {
      std::copy_n(known.row(place.node), k, memberships);
    } else if (paths) {
      double* distances = &scratch[k];
      paths->from(place, distances);
      memberships_for(mean_distances(&distances, 1, shares), 1, clusters.m, memberships);
    } else {
      blend(place.steps, known, memberships);
    }
    result.labels[row] = largest(memberships, k);
  });
  return result;
}

}  // namespace

Embedding::Embedding(const Dataset& data, const EffectiveOptions& options, Team& team)
    : team_(team),
      rows_(training_rows(data, options.graph, team)),
      graph_(sampled_graph(data, rows_, options, team)),
      nodes_(graph_, rows_.size(), team) {
  const Index n = length(graph_.nodes);
  const Variant variant = options.graph.variant;
  if (!options.graph.flows) graph_.weights = nodes_.reconstruct();
  between_.sampled = n < rows_.size() && n == count_nodes(rows_.size(), options);
  distances_ = large_matrix(n, n);
  double* distances = distances_.row(0);
  between_.table = {distances, n, n, variant != Variant::kDirect, {}};
  if (variant != Variant::kWalk) {
    graph_.unreachable = PathDistances(graph_).between_all(distances, team);
    return;
  }
  between_.links = links_of(graph_.weights, nodes_.dictionary());
  graph_.unreachable = walk_kernel(between_.links, n, distances, team);
  WalkDistances({distances, n, n}, graph_.unreachable).replace_kernel(distances, team);
}

NodeClusters Embedding::cluster_nodes(const EffectiveOptions& options) const {
  const Index k = std::min<Index>(options.n_clusters, table().size);
  return graph_.options.variant == Variant::kWalk
             ? cluster_by_walks(between_, k, options, team_)
             : cluster_as_published(table(), k, options, team_);
}

// A few stray edges between two long shapes make their ends nearer than each shape's own, which is
// why it takes a merge to find them. So the cleanest merge counts as disconnecting the graph.
Matrix<double> Embedding::release_distances(const std::vector<NodeClusters>& found,
                                            const std::vector<std::vector<Label>>& labellings) {
  const Index n = table().size;
  std::vector<Label> parts(n);
  double least = INFINITY;
  for (Index at = 0; at < length(found); ++at) {
    if (!found[at].merged) continue;
    const Index k = found[at].memberships.cols;
    const double cut = normalized_cut(between_.links, labellings[at], k) / static_cast<double>(k);
    if (cut < least) parts = labellings[at];
    least = std::min(least, cut);
  }
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j < n; ++j) {
      if (parts[i] != parts[j]) distances_.row(i)[j] = graph_.unreachable;
    }
  }
  between_.table.data = nullptr;
  return std::move(distances_);
}

EffectiveResult Embedding::extend(NodeClusters found, const EffectiveOptions& options) {
  const Index k = options.n_clusters;
  // With fewer distinct rows than clusters, the other clusters stay empty.
  Matrix<double> memberships(table().size, k);
  for (Index i = 0; i < table().size; ++i) {
    std::copy_n(found.memberships.row(i), found.memberships.cols, memberships.row(i));
  }
  EffectiveResult result;
  result.medoids = pick(graph_.nodes, found.medoids);
  if (!result.medoids.empty()) {
    Random random(options.seed);
    draw_rows(rows_.size(), {}, k, random, result.medoids);
  }
  result.clusters = {{}, std::move(memberships), std::move(found.medoids), found.m};
  static_cast<EffectiveAssignment&>(result) = assign(graph_, result.clusters, nodes_, rows_);
  result.clusters.graph = std::move(graph_);
  result.iterations = found.iterations;
  result.collapsed = found.collapsed;
  result.clusters_found = static_cast<int>(count_clusters(result.labels, k));
  return result;
}

EffectiveResult effective_clustering(const Dataset& data, const EffectiveOptions& options) {
  Team team(options);
  Embedding embedding(data, options, team);
  return embedding.extend(embedding.cluster_nodes(options), options);
}

EffectiveResult effective_sweep(const Dataset& data, const EffectiveOptions& options,
                                const std::vector<int>& counts, const ChooseLabelling& choose) {
  Team team(options);
  Embedding embedding(data, options, team);
  EffectiveOptions each = options;
  std::vector<NodeClusters> found;
  if (options.on_progress) {
    each.on_progress = [&](Progress now) {
      now.start += static_cast<int>(found.size()) * now.n_starts;
      now.n_starts *= static_cast<int>(counts.size());
      return options.on_progress(now);
    };
  }
  const bool fuzzy = options.method == EffectiveMethod::kFuzzy;
  std::vector<std::vector<Label>> labellings;
  for (const int count : counts) {
    require(count > 0 && count <= options.n_clusters, "A count of ", count,
            " is not from 1 to n_clusters.");
    each.n_clusters = count;
    found.push_back(embedding.cluster_nodes(each));
    Matrix<double>& memberships = found.back().memberships;
    labellings.push_back(hardened(memberships));
    if (!fuzzy) memberships = {0, memberships.cols};  // The labels say as much.
  }
  const Index place = choose(embedding.release_distances(found, labellings), labellings);
  require(Range{0, length(counts)}.contains(place), "No labelling has the place ", place, ".");
  each.n_clusters = counts[place];
  NodeClusters& chosen = found[place];
  if (!fuzzy) chosen.memberships = one_hot(labellings[place], chosen.memberships.cols);
  return embedding.extend(std::move(chosen), each);
}

EffectiveAssignment effective_predict(const EffectiveClusters& clusters, const Dataset& data,
                                      const RunOptions& options) {
  const Index n = length(clusters.graph.nodes);
  const std::vector<Index>& medoids = clusters.medoid_nodes;
  require(clusters.memberships.rows == n &&
              clusters.memberships.cols >= std::max<Index>(1, length(medoids)) &&
              std::all_of(medoids.begin(), medoids.end(),
                          [n](Index i) { return Range{0, n}.contains(i); }),
          "The clusters and the graph do not belong together.");
  Team team(options);
  const DenseRows<double> rows(data, Metric::kEuclidean, team);
  Nodes nodes(clusters.graph, rows.size(), team);
  return assign(clusters.graph, clusters, nodes, rows);
}

}  // namespace effclust
