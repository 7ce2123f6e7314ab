// The default methods, on the distance that sums over walks.
#include "effclust/kmedoids.hpp"
#include "effective/memberships.hpp"
#include "effective/merge.hpp"
#include "effective/methods.hpp"

namespace effclust {
namespace {

constexpr double kFuzzifier = 1.2;
constexpr int kMostHalvings = 10;

NodeClusters medoids_by_walks(const Table<double>& table, Index k,
                              const EffectiveOptions& options) {
  KMedoidsOptions swaps;
  static_cast<FitOptions&>(swaps) = options;
  swaps.n_clusters = static_cast<int>(k);
  swaps.n_init = options.n_init;
  swaps.max_iter = options.max_iter;
  KMedoidsResult fit =
      kmedoids(Precomputed{MatrixView<double>{table.data, table.size, table.size}}, swaps);
  return {one_hot(fit.labels, k), std::move(fit.medoids), 0, fit.iterations};
}

// The fuzzy steps favour round clusters, and would undo a merge unless the clusters are set apart.
NodeClusters soften(const Table<double>& table, const Matrix<double>& hard, bool merged,
                    const EffectiveOptions& options, Team& team) {
  const double gap = merged ? *std::max_element(table.row(0), table.row(table.size)) : 0;
  double m = options.m > 0 ? options.m : kFuzzifier;
  for (int halvings = 0; halvings <= kMostHalvings; ++halvings, m = 1 + (m - 1) / 2) {
    Fuzzy fit = fuzzy_steps(table, hard, gap, m, options.max_iter, [](int) { return false; }, team);
    const bool collapsed = is_flat(fit.memberships) ||
                           count_clusters(hardened(fit.memberships), hard.cols) < hard.cols;
    if (!collapsed || options.m > 0) {
      return {std::move(fit.memberships), {}, m, fit.iterations, collapsed};
    }
  }
  return {hard, {}, m, options.max_iter};
}

}  // namespace

NodeClusters cluster_by_walks(const Table<double>& table, const std::vector<Link>& links, Index k,
                              const EffectiveOptions& options, Team& team) {
  if (options.method == EffectiveMethod::kMedoids) return medoids_by_walks(table, k, options);
  const auto run = [&](int start) {
    const Reporter report(options, start, options.n_init, options.max_iter);
    Random random(options.seed, start);
    return descend(table, spread_seeds(table, k, random, team), options.max_iter, report, team);
  };
  Labelling best = best_start(options.n_init, run, [](const Labelling& fit) { return fit.cost; });
  Random random(options.seed, options.n_init);
  const bool merged = options.merge &&
                      split_and_merge(table, links, k, options.max_iter, best.labels, random, team);
  if (options.method == EffectiveMethod::kMeans) {
    return {one_hot(best.labels, k), {}, 0, best.iterations};
  }
  return soften(table, one_hot(best.labels, k), merged, options, team);
}

}  // namespace effclust
