// The methods of Guang, Liu and Zhang, "Application of effective distance in clustering
// algorithms", each from random starts.
#include "effective/means.hpp"
#include "effective/memberships.hpp"
#include "effective/methods.hpp"

namespace effclust {
namespace {

struct Start {
  NodeClusters clusters;
  double cost = 0;
};

// The member with the largest sum of exp(-D_ij D_ji) over the others. The medoid stays on a tie.
Index most_attached(const Table<double>& table, const std::vector<Index>& members, Index medoid,
                    Team& team) {
  std::vector<double> sums(members.size());
  team.for_ranges(length(members), 30.0 * static_cast<double>(members.size()),
                  [&](Range part, int) {
                    for (Index place = part.begin; place < part.end; ++place) {
                      const Index i = members[place];
                      for (const Index j : members) {
                        if (j != i) sums[place] += std::exp(-table.row(i)[j] * table.row(j)[i]);
                      }
                    }
                  });
  const auto best = std::max_element(sums.begin(), sums.end());
  const Index own = std::find(members.begin(), members.end(), medoid) - members.begin();
  return *best > sums[own] ? members[best - sums.begin()] : medoid;
}

Start published_medoids(const Table<double>& table, std::vector<Index> medoids, int max_iter,
                        const Report& report, Team& team) {
  const Index k = length(medoids);
  std::vector<Label> labels = nearest_seeds(table, medoids);
  int iterations = 0;
  for (bool ended = false; !ended && iterations < max_iter;) {
    std::vector<std::vector<Index>> members(k);
    for (Index i = 0; i < table.size; ++i) members[labels[i]].push_back(i);
    const std::vector<Index> before = medoids;
    for (Index c = 0; c < k; ++c) medoids[c] = most_attached(table, members[c], medoids[c], team);
    labels = nearest_seeds(table, medoids);
    ended = report(++iterations) || medoids == before;
  }
  double cost = 0;
  for (Index i = 0; i < table.size; ++i) cost += table.row(i)[medoids[labels[i]]];
  return {{one_hot(labels, k), std::move(medoids), 0, iterations}, cost};
}

Start published_fuzzy(const Table<double>& table, Index k, const EffectiveOptions& options,
                      Random& random, const Report& report, Team& team) {
  Matrix<double> start(table.size, k);
  for (Index i = 0; i < table.size; ++i) {
    double total = 0;
    for (Index c = 0; c < k; ++c) total += start.row(i)[c] = 1 - random.uniform();
    for (Index c = 0; c < k; ++c) start.row(i)[c] /= total;
  }
  const double m = options.m > 0 ? options.m : 2;
  Fuzzy fit = fuzzy_steps(table, std::move(start), 0, m, options.max_iter, report, team);
  const bool collapsed = (options.m > 0 && is_flat(fit.memberships)) ||
                         count_clusters(hardened(fit.memberships), k) < k;
  return {{std::move(fit.memberships), {}, m, fit.iterations, collapsed}, fit.objective};
}

}  // namespace

NodeClusters cluster_as_published(const Table<double>& table, Index k,
                                  const EffectiveOptions& options, Team& team) {
  const auto run = [&](int start) -> Start {
    const Reporter report(options, start, options.n_init, options.max_iter);
    Random random(options.seed, start);
    if (options.method == EffectiveMethod::kFuzzy) {
      return published_fuzzy(table, k, options, random, report, team);
    }
    const std::vector<Index> seeds = random.distinct(table.size, k);
    if (options.method == EffectiveMethod::kMedoids) {
      return published_medoids(table, seeds, options.max_iter, report, team);
    }
    const Labelling fit = descend(table, seeds, options.max_iter, report, team);
    return {{one_hot(fit.labels, k), {}, 0, fit.iterations}, fit.cost};
  };
  return best_start(options.n_init, run, [](const Start& fit) { return fit.cost; }).clusters;
}

}  // namespace effclust
