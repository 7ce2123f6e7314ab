#include "effclust/minibatch.hpp"

#include "distance/dense_rows.hpp"
#include "distance/selected_screen.hpp"
#include "kmeans/moving_means.hpp"
#include "kmeans/problem.hpp"
#include "kmeans/relocation.hpp"
#include "kmeans/sample_seeding.hpp"
#include "kmeans/sampler.hpp"
#include "kmeans/stream/stream.hpp"
#include "runtime/checks.hpp"
#include "runtime/starts.hpp"

namespace effclust {
namespace {

// A fit draws its batches at random, and may forget quickly. With few features its centres have far
// to creep and its steps are cheap, so it forgets faster, and goes on for longer.
double fit_haste(Index cols) { return cols <= 16 ? 20 : 8; }
// Noise alone takes about 2 haste / m off a batch's loss once centres have seen m rows each.
constexpr double kLeastGain = 0.01;
constexpr Index kSeedRowsPerCluster = 40;
// Each try that moves no centre doubles the wait for the next.
constexpr Index kStepsBetweenRelocations = 10;
// Keeping the codes of narrower rows takes half their size, and saves a fit next to no time.
constexpr Index kWidestToCodeAfresh = 128;

// One pass over all rows weighs the clusters, and lets the farthest rows, whose group a sample may
// have missed, compete for the centres.
std::pair<Sampler, std::vector<double>> weigh_and_top_up(const Problem& problem, Centers& centers,
                                                         bool top_up) {
  const Rows& rows = problem.rows();
  const Weights& weights = problem.weights();
  const std::vector<double> zeros(centers.size());
  Census census{nearest(rows, centers.view(), problem.team(), &problem.screen()), zeros, zeros};
  std::vector<double> squares =
      own_squares(rows, centers.view(), census.labels.data(), problem.team());
  for (Index row = 0; row < rows.size(); ++row) {
    if (weights[row] == 0) squares[row] = 0;
    census.masses[census.labels[row]] += weights[row];
    census.losses[census.labels[row]] += weights[row] * squares[row];
  }
  Sampler sampler(census, weights);
  if (top_up) {
    const std::vector<Index> farthest =
        greatest(squares, std::max<Index>(1024, 4 * centers.size()));
    const auto far_rows = rows.select(farthest);
    relocate(centers, census.masses, indices({0, centers.size()}),
             {*far_rows, pick(weights, farthest), pick(squares, farthest)}, problem.team());
  }
  return {std::move(sampler), std::move(census.masses)};
}

// The rules for ending early.
class Patience {
 public:
  Patience(const MiniBatchOptions& options, double shift) : options_(options), shift_(shift) {}

  bool runs_out(const MovingMeans::Step& step, Index steps) {
    idle_ = step.gain <= kLeastGain * std::max(step.loss, 0.0) ? idle_ + steps : 0;
    const bool settled = options_.tol > 0 && step.shift <= shift_ &&
                         step.gain <= std::max(kLeastGain, gain_for(options_.tol)) * step.loss;
    return settled ||
           (options_.max_no_improvement >= 0 && idle_ >= std::max(1, options_.max_no_improvement));
  }

 private:
  const MiniBatchOptions& options_;
  double shift_;
  Index idle_ = 0;
};

MiniBatchResult fit_once(const Problem& problem, const MiniBatchOptions& options, double shift,
                         int start, const Reporter& report) {
  const Rows& rows = problem.rows();
  Team& team = problem.team();
  const Index n = rows.size();
  const Index batch_size = std::min(options.batch_size, n);
  Random random(options.seed, start);
  Centers first = seed_on_sample(problem, options, kSeedRowsPerCluster, start, random);
  auto [sampler, masses] = weigh_and_top_up(problem, first, !options.init);
  MovingMeans means(std::move(first), std::move(masses), fit_haste(rows.shape().features));

  // Moving the centres takes time in proportion to their number and width, so many or very wide
  // ones, as for text, move once for several steps' rows.
  const Index worth_moving = std::max<Index>(16 * options.n_clusters, rows.shape().features / 4);
  const Index together =
      std::clamp<Index>(worth_moving / std::max<Index>(batch_size, 1024), 1, n / batch_size);
  std::vector<Index> drawn(together * batch_size);
  sampler.fill(drawn, random);
  const auto batch = rows.select(drawn);
  SelectedScreen screen(problem.screen(), drawn);
  const auto assigner = make_plain_assigner(*batch, screen, options.n_clusters, team);
  const double unit = problem.weights().total({0, n}) / static_cast<double>(n);

  Patience patience(options, shift);
  Convergence convergence;
  Index steps = 0;
  Index next_relocation = 0;
  Index wait = kStepsBetweenRelocations / 2;
  for (bool ended = false; !ended;) {
    const Index last = ++convergence.iterations * n / batch_size;
    while (steps < last && !convergence.converged) {
      const Index count = std::min(together, last - steps);
      drawn.resize(count * batch_size);
      const Weights weights(sampler.fill(drawn, random), length(drawn));
      const bool relocating = steps >= next_relocation;
      const MovingMeans::Step step = means.step(*batch, weights, weights.restore(unit), *assigner,
                                                relocating ? options.reassignment_ratio : 0, team);
      if (relocating) {
        wait = step.relocated ? kStepsBetweenRelocations : 2 * wait;
        next_relocation = steps + wait;
      }
      convergence.converged = patience.runs_out(step, count);
      steps += count;
    }
    ended = problem.report(report, convergence.iterations, means.centers()) ||
            convergence.converged || convergence.iterations == options.max_iter;
  }
  convergence.iterations = static_cast<int>(ceil_div(steps * batch_size, n));

  // One step on all rows takes out the noise of the batches.
  LocalPass pass = problem.make_plain_pass();
  convergence.clusters_found = lloyd(pass, means.centers(), {1}, team).clusters_found;
  MiniBatchResult fit{problem.result(pass, means.centers(), convergence), {}};
  fit.state.steps = steps;
  fit.state.single_precision = rows.shape().single_precision;
  start_stream_from(pass, means.centers(), problem.weights(), fit.state, team);
  return fit;
}

}  // namespace

MiniBatchResult minibatch_kmeans(const Dataset& data, const MiniBatchOptions& options) {
  constexpr int kStartsIfRandom = 3;
  require_options(options);
  Team team(options);
  const Problem problem(data, options, shape_of(data).cols > kWidestToCodeAfresh, team);
  const double shift = options.tol > 0 ? options.tol * mean_variance(problem.rows(), team) : 0;
  const int n_starts = count_starts(options, kStartsIfRandom);
  const auto run = [&](int start) {
    return fit_once(problem, options, shift, start, {options, start, n_starts, options.max_iter});
  };
  MiniBatchResult best = best_start(n_starts, run, [](const auto& fit) { return fit.inertia; });
  best.centers = problem.widen(std::move(best.centers));
  best.state.centers = best.centers;
  return best;
}

}  // namespace effclust
