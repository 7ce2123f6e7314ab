#include "kmeans/problem.hpp"

#include "kmeans/seeding.hpp"
#include "runtime/checks.hpp"

namespace effclust {

int count_starts(const CenterOptions& options, int when_random) {
  require_at_least("n_init", options.n_init, 0);
  if (options.n_init > 0) return options.n_init;
  return !options.init && options.seeding == Seeding::kRandom ? when_random : 1;
}

void require_options(const KMeansOptions& options) {
  require_at_least("max_iter", options.max_iter, 1);
  require_at_least("tol", options.tol, 0);
}

Stopping stopping(const KMeansOptions& options, double mean_variance, const Reporter& report) {
  return {
      options.max_iter, options.tol * mean_variance,
      [&report](int iteration, const Centers& now) { return report(iteration, now.returned()); }};
}

Problem::Problem(const Dataset& data, const CenterOptions& options, bool lasting, Team& team)
    : options_(options),
      team_(team),
      rows_(make_rows(data, options.metric, team)),
      weights_(fitting_weights(*rows_, options.sample_weight)),
      spare_bytes_(lasting ? spare_bytes_for(*rows_) : 0) {
  require_clusters(options.n_clusters, rows_->size());
  // Some room stays for the bounds of at least one group.
  const double for_screen = spare_bytes_ - 16 * static_cast<double>(rows_->size());
  screen_ = rows_->screen({options.n_clusters, for_screen}, team);
}

Centers Problem::starting_centers(int start, Random& random) const {
  if (options_.init)
    return checked_centers(options_.init(start), options_.n_clusters, rows_->shape());
  const Index k = options_.n_clusters;
  std::vector<Index> chosen;
  if (options_.seeding == Seeding::kRandom) {
    draw_rows(rows_->size(), weights_, k, random, chosen);
  } else {
    chosen = plusplus(*rows_, *screen_, weights_, k, usual_trials(k), random, team_);
  }
  return {rows_->gather(chosen), rows_->shape()};
}

LocalPass Problem::make_pass(const Centers& centers, Algorithm algorithm, int passes) const {
  const auto assigner = [&] {
    if (algorithm == Algorithm::kElkan) {
      return make_elkan_assigner(*rows_, *screen_, centers.size(), team_);
    }
    if (algorithm == Algorithm::kAuto && BoxTree::suits(*rows_, centers.size(), spare_bytes_)) {
      if (!tree_) tree_.emplace(*rows_, team_);
      return make_box_assigner(*tree_, team_);
    }
    const double bytes = algorithm == Algorithm::kAuto ? spare_bytes_ : 0;
    return skip_twins(make_grouped_assigner(*rows_, *screen_, {bytes, passes}, team_), *rows_,
                      *screen_, team_);
  };
  return {*rows_, weights_, assigner(), centers.size(), team_};
}

LocalPass Problem::make_plain_pass() const {
  const Index k = options_.n_clusters;
  return {*rows_, weights_, make_plain_assigner(*rows_, *screen_, k, team_), k, team_};
}

KMeansResult Problem::result(LocalPass& pass, const Centers& centers,
                             const Convergence& convergence) const {
  const double total = pass.loss(centers);
  KMeansResult fit{centers.returned(),     std::move(pass.labels()), 0,
                   convergence.iterations, convergence.converged,    convergence.clusters_found};
  fit.inertia = finish_labels(*rows_, total, weights_, options_.sample_weight, fit.labels);
  return fit;
}

}  // namespace effclust
