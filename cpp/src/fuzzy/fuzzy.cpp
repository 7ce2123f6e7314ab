#include "effclust/fuzzy.hpp"

#include "fuzzy/iterate.hpp"
#include "kmeans/problem.hpp"
#include "runtime/checks.hpp"

namespace effclust {
namespace {

Pull checked_pull(const Dataset& data, const Weights& weights, MatrixView<double> centers, double m,
                  Team& team, std::optional<Output> out) {
  require_fuzzifier(m);
  require_points(centers, shape_of(data).cols, "centers");
  return pull_of(data, weights, centers, m, team, out);
}

}  // namespace

FuzzyResult fuzzy_cmeans(const Dataset& data, const FuzzyOptions& options) {
  require(!is_sparse(data), "Fuzzy c-means takes no sparse X. Pass a dense matrix.");
  Team team(options);
  const KMeansOptions hard = hard_options(options);
  const bool runs_kmeans = !options.init && options.seeding == FuzzySeeding::kKMeans;
  const Problem problem(data, hard, !options.init, team);
  const double variance = options.tol > 0 || runs_kmeans ? mean_variance(problem.rows(), team) : 0;

  const auto start_centers = [&](int start) {
    Random random(options.seed, start);
    Centers centers = problem.starting_centers(start, random);
    if (options.init) return centers;
    LocalPass pass = problem.make_pass(centers, runs_kmeans ? Algorithm::kAuto : Algorithm::kLloyd);
    if (runs_kmeans) {
      lloyd(pass, centers, {hard.max_iter, hard.tol * variance, gain_for(hard.tol)}, team);
    } else {
      assign_and_fill(pass, centers);  // Equal centres would never part.
    }
    return centers;
  };
  LocalPass pass = problem.make_plain_pass();
  const auto pull = [&](const Centers& centers, double m) {
    return pull_of(data, problem.weights(), centers.view(), m, team);
  };
  FuzzyResult result =
      fuzzy_starts({pull, pass, team}, options, options.tol * variance, start_centers);
  if (options.n_init > 1) pass.assign({result.centers, problem.rows().shape()});
  result.labels = std::move(pass.labels());
  result.objective = problem.weights().restore(result.objective);
  return result;
}

void fuzzy_memberships(const Dataset& data, MatrixView<double> centers, double m, Output out,
                       const RunOptions& options) {
  require_output(out);
  Team team(options);
  checked_pull(data, {}, centers, m, team, out);
}

double fuzzy_objective(const Dataset& data, MatrixView<double> centers, double m,
                       VectorView<double> sample_weight, const RunOptions& options) {
  Team team(options);
  const Weights weights(sample_weight, shape_of(data).rows);
  return weights.restore(checked_pull(data, weights, centers, m, team, {}).objective);
}

}  // namespace effclust
