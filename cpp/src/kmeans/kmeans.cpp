#include "effclust/kmeans.hpp"

#include "kmeans/losses.hpp"
#include "kmeans/problem.hpp"
#include "kmeans/refine.hpp"
#include "kmeans/seeding.hpp"
#include "runtime/checks.hpp"
#include "runtime/limits.hpp"
#include "runtime/starts.hpp"

namespace effclust {

KMeansResult kmeans(const Dataset& data, const KMeansOptions& options) {
  require_options(options);
  Team team(options);
  const Problem problem(data, options, true, team);
  if (options.algorithm == Algorithm::kElkan) {
    require_room_for_elkan(problem.rows().size(), options.n_clusters);
  }
  const double variance = options.tol > 0 ? mean_variance(problem.rows(), team) : 0;
  const int n_starts = count_starts(options, kRandomStarts);

  const auto run = [&](int start) {
    const Reporter report(options, start, n_starts, options.max_iter);
    Random random(options.seed, start);
    Centers centers = problem.starting_centers(start, random);
    const auto make_pass = [&](const Centers& first) {
      return problem.make_pass(first, options.algorithm, options.refine ? 2 : 1);
    };
    LocalPass pass = make_pass(centers);
    Stopping stop = stopping(options, variance);
    stop.report = [&](int step, const Centers& now) { return problem.report(report, step, now); };
    Convergence convergence = lloyd(pass, centers, stop, team);
    if (options.refine && !convergence.stopped) {
      breathe(pass, centers, make_pass, random, team);
      stop.report = nullptr;
      const Convergence last = lloyd(pass, centers, stop, team);
      convergence = {convergence.iterations, last.converged, last.clusters_found};
    }
    return problem.result(pass, centers, convergence);
  };
  KMeansResult best = best_start(n_starts, run, [](const auto& fit) { return fit.inertia; });
  best.centers = problem.widen(std::move(best.centers));
  return best;
}

std::vector<Index> kmeans_plusplus(const Dataset& data, const PlusPlusOptions& options) {
  require_at_least("n_local_trials", options.n_local_trials, 0);
  Team team(options);
  const UsedColumns columns(data, options.n_clusters, {}, team);
  const auto rows = columns.rows(Metric::kEuclidean, team);
  require_clusters(options.n_clusters, rows->size());
  const Weights weights(options.sample_weight, rows->size());
  const int trials =
      options.n_local_trials > 0 ? options.n_local_trials : usual_trials(options.n_clusters);
  rows->require_some_magnitude();
  require_memory(trials * Losses::bytes_per_trial(*rows, team), sentence("n_local_trials=", trials),
                 "Try fewer candidates.");
  const auto screen = rows->screen({trials, spare_bytes_for(*rows)}, team);
  Random random(options.seed);
  return plusplus(*rows, *screen, weights, options.n_clusters, trials, random, team);
}

}  // namespace effclust
