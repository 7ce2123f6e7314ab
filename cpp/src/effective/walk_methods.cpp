// The default methods, on the distance that sums over walks.
#include "effclust/kmedoids.hpp"
#include "effective/memberships.hpp"
#include "effective/merge.hpp"
#include "effective/methods.hpp"

namespace effclust {
namespace {

constexpr double kFuzzifier = 1.2;
constexpr int kMostHalvings = 10;
// A merged result has to beat this share of the normalised cut that the means reach.
constexpr double kBar = 0.8;
// Clusters around medoids have ragged edges, so it takes a far smaller share to beat theirs.
constexpr double kBarForMedoids = 0.2;

// Each cluster's node with the least sum of distances to the others.
std::vector<Index> central_nodes(const Table<double>& table, const std::vector<Label>& labels,
                                 Index k) {
  std::vector<Index> central(k);
  std::vector<double> least(k, INFINITY);
  for (Index i = 0; i < table.size; ++i) {
    double sum = 0;
    for (Index j = 0; j < table.size; ++j) sum += labels[j] == labels[i] ? table.row(i)[j] : 0;
    if (sum < least[labels[i]]) central[labels[i]] = i;
    least[labels[i]] = std::min(least[labels[i]], sum);
  }
  return central;
}

KMedoidsResult swap_medoids(const Table<double>& table, Index k, const EffectiveOptions& options) {
  KMedoidsOptions swaps;
  static_cast<FitOptions&>(swaps) = options;
  swaps.n_clusters = static_cast<int>(k);
  swaps.n_init = options.n_init;
  swaps.max_iter = options.max_iter;
  return kmedoids(Precomputed{MatrixView<double>{table.data, table.size, table.size}}, swaps);
}

// The fuzzy steps favour round clusters, and would undo a merge unless the clusters are set apart.
// If no m keeps all clusters, the memberships stay hard.
void soften(const Table<double>& table, NodeClusters& found, const EffectiveOptions& options,
            Team& team) {
  const Index k = found.memberships.cols;
  const double gap = found.merged ? *std::max_element(table.row(0), table.row(table.size)) : 0;
  found.m = options.m > 0 ? options.m : kFuzzifier;
  for (int halvings = 0; halvings <= kMostHalvings; ++halvings, found.m = 1 + (found.m - 1) / 2) {
    Fuzzy fit =
        fuzzy_steps(table, found.memberships, gap, found.m, options.max_iter, keep_going, team);
    const bool collapsed =
        is_flat(fit.memberships) || count_clusters(hardened(fit.memberships), k) < k;
    if (collapsed && options.m == 0) continue;
    found.memberships = std::move(fit.memberships);
    found.iterations = fit.iterations;
    found.collapsed = collapsed;
    return;
  }
}

}  // namespace

NodeClusters cluster_by_walks(const NodeGraph& nodes, Index k, const EffectiveOptions& options,
                              Team& team) {
  const Table<double>& table = nodes.table;
  const auto cut = [&](const std::vector<Label>& labels) {
    return normalized_cut(nodes.links, labels, k);
  };
  const auto merge_under = [&](double bar) {
    Random random(options.seed, options.n_init);
    return options.merge ? split_and_merge(nodes, k, bar, options.max_iter, random, team)
                         : std::vector<Label>{};
  };
  if (options.method == EffectiveMethod::kMedoids) {
    KMedoidsResult fit = swap_medoids(table, k, options);
    const Labelling means = descend(table, fit.medoids, options.max_iter, keep_going, team);
    const auto merged =
        merge_under(std::max(kBar * cut(means.labels), kBarForMedoids * cut(fit.labels)));
    if (!merged.empty())
      return {one_hot(merged, k), central_nodes(table, merged, k), 0, fit.iterations, false, true};
    return {one_hot(fit.labels, k), std::move(fit.medoids), 0, fit.iterations};
  }
  const auto run = [&](int start) {
    const Reporter report(options, start, options.n_init, options.max_iter);
    Random random(options.seed, start);
    return descend(table, spread_seeds(table, k, random, team), options.max_iter, report, team);
  };
  const Labelling best =
      best_start(options.n_init, run, [](const Labelling& fit) { return fit.cost; });
  const std::vector<Label> merged = merge_under(kBar * cut(best.labels));
  NodeClusters found{one_hot(merged.empty() ? best.labels : merged, k),
                     {},
                     0,
                     best.iterations,
                     false,
                     !merged.empty()};
  if (options.method == EffectiveMethod::kFuzzy) soften(table, found, options, team);
  return found;
}

}  // namespace effclust
