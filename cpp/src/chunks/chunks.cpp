#include "effclust/chunks.hpp"

#include "chunks/remote_pass.hpp"
#include "fuzzy/iterate.hpp"
#include "kmeans/problem.hpp"
#include "runtime/starts.hpp"

namespace effclust {
namespace {

// Passes over the chunks are dear, so a start is a refined K-means fit to a weighted sample. The
// first sample's seeds show where the loss is, and a second sample follows that.
Centers start_from_samples(RemotePass& pass, const KMeansOptions& options, int start) {
  const Index k = options.n_clusters;
  if (options.init) return checked_centers(options.init(start), k, pass.shape());
  Random random(options.seed, start);
  const auto fit = [&](RemotePass::Sample sample) {
    // Too few rows have weight. The rest only fill the list.
    const std::vector<double> first(sample.rows.row(0), sample.rows.row(1));
    while (sample.rows.rows < k) sample.rows.append_row(first.data());
    sample.weights.resize(sample.rows.rows);
    KMeansOptions local;
    static_cast<CenterOptions&>(local) = options;
    local.refine = true;
    local.on_progress = nullptr;
    local.n_init = 1;
    local.seed = random.below(Index{1} << 52);
    local.sample_weight = sample.weights;
    return Centers(kmeans(sample.rows.view(), local).centers, pass.shape());
  };
  const Index size = std::max<Index>(5000, 100 * k);
  const Centers rough = fit(pass.sample(size, nullptr, random));
  return fit(pass.sample(size, &rough, random));
}

}  // namespace

KMeansResult kmeans_over_chunks(const AskChunks& ask, const KMeansOptions& options) {
  require_options(options);
  Team team(options);
  RemotePass pass(ask, options.metric);
  require_clusters(options.n_clusters, pass.shape().rows);
  const int n_starts = count_starts(options, kRandomStarts);
  const auto run = [&](int start) {
    const Reporter report(options, start, n_starts, options.max_iter);
    Centers centers = start_from_samples(pass, options, start);
    Stopping stop = stopping(options, pass.mean_variance());
    stop.report = [&](int step, const Centers& now) { return report(step, now.returned()); };
    const Convergence end = lloyd(pass, centers, stop, team);
    if (end.clusters_found < centers.size()) pass.require_true_duplicates(centers);
    return KMeansResult{centers.returned(),    {},
                        pass.inertia(centers), end.iterations,
                        end.converged,         end.clusters_found};
  };
  return best_start(n_starts, run, [](const KMeansResult& fit) { return fit.inertia; });
}

FuzzyResult fuzzy_cmeans_over_chunks(const AskChunks& ask, const FuzzyOptions& options) {
  Team team(options);
  RemotePass pass(ask, Metric::kEuclidean);
  require_clusters(options.n_clusters, pass.shape().rows);
  const KMeansOptions hard = hard_options(options);
  const auto pull = [&](const Centers& centers, double m) { return pass.pull(centers, m); };
  FuzzyResult result =
      fuzzy_starts({pull, pass, team}, options, options.tol * pass.mean_variance(),
                   [&](int start) { return start_from_samples(pass, hard, start); });
  result.objective *= pass.weight_unit();
  return result;
}

}  // namespace effclust
