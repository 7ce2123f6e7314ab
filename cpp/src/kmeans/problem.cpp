#include "kmeans/problem.hpp"

#include "distance/dense_rows.hpp"
#include "kmeans/seeding.hpp"
#include "runtime/checks.hpp"
#include "runtime/limits.hpp"

namespace effclust {
namespace {

// The centres, their sums, their last places, the screen's form of them, and the result.
constexpr double kCopiesOfCenters = 4.5;

// Refuses a result that is impossible or too large before anything is made for it.
std::optional<Matrix<double>> only_init(const Dataset& data, const CenterOptions& options) {
  const Rows::Shape shape = shape_of(data);
  require_clusters(options.n_clusters, shape.rows);
  require_room_for_centers(options.n_clusters, shape.cols, 1.5);
  if (!is_sparse(data) || !options.init || options.n_init > 1) return {};
  Matrix<double> init = options.init(0);
  require_init(init, options.n_clusters, shape.cols);
  return init;
}

}  // namespace

int count_starts(const CenterOptions& options, int when_random) {
  require_at_least("n_init", options.n_init, 0);
  if (options.n_init > 0) return options.n_init;
  return !options.init && options.seeding == Seeding::kRandom ? when_random : 1;
}

void require_options(const KMeansOptions& options) {
  require_at_least("max_iter", options.max_iter, 1);
  require_at_least("tol", options.tol, 0);
}

Stopping stopping(const KMeansOptions& options, double mean_variance) {
  return {options.max_iter, options.tol * mean_variance, gain_for(options.tol)};
}

Problem::Problem(const Dataset& data, const CenterOptions& options, bool lasting, Team& team)
    : options_(options),
      team_(team),
      only_init_(only_init(data, options)),
      // Several given starts could fill any columns, which passing no centres keeps.
      columns_(data, options.init && !only_init_ ? 0 : options.n_clusters,
               only_init_ ? std::optional<Points>(*only_init_) : std::nullopt, team),
      rows_(columns_.rows(options.metric, team)),
      weights_(fitting_weights(*rows_, options.sample_weight)),
      spare_bytes_(lasting ? spare_bytes_for(*rows_) : 0) {
  rows_->require_some_magnitude();
  require_room_for_centers(options.n_clusters, rows_->cols(), kCopiesOfCenters);
  // Some room stays for the bounds of at least one group.
  const double for_screen = spare_bytes_ - 16 * static_cast<double>(rows_->size());
  screen_ = rows_->screen({options.n_clusters, for_screen}, team);
}

Centers Problem::starting_centers(int start, Random& random) const {
  if (options_.init) {
    return checked_centers(only_init_ ? columns_.narrow(*only_init_, team_) : options_.init(start),
                           options_.n_clusters, rows_->shape());
  }
  const Index k = options_.n_clusters;
  std::vector<Index> chosen;
  if (options_.seeding == Seeding::kRandom) {
    draw_rows(rows_->size(), weights_, k, random, chosen);
  } else {
    chosen = plusplus(*rows_, *screen_, weights_, k, usual_trials(k), random, team_);
  }
  return {rows_->gather(chosen), rows_->shape()};
}

bool Problem::report(const Reporter& reporter, int iteration, const Centers& centers) const {
  return options_.on_progress && reporter(iteration, widen(centers.returned()));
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
  if (convergence.clusters_found < centers.size()) pass.require_true_duplicates(centers);
  const double total = pass.loss(centers);
  KMeansResult fit{centers.returned(),     std::move(pass.labels()), 0,
                   convergence.iterations, convergence.converged,    convergence.clusters_found};
  fit.inertia = finish_labels(*rows_, total, weights_, options_.sample_weight, fit.labels);
  return fit;
}

}  // namespace effclust
