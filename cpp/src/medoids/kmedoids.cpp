#include "effclust/kmedoids.hpp"

#include <set>

#include "medoids/pam.hpp"
#include "medoids/plausibility.hpp"
#include "medoids/sampled.hpp"
#include "runtime/checks.hpp"
#include "runtime/weights.hpp"

namespace effclust {
namespace {

// With the rest of a fit, this stays under 1 GB. The memory that happens to be free has no say, for
// it must not change the result.
constexpr double kMostMatrixBytes = 850e6;

void require_init(VectorView<Index> init, Index k, Index rows) {
  require(init.size == k, "init has ", init.size, " row numbers, but n_clusters=", k, ".");
  for (const Index row : init) {
    require(Range{0, rows}.contains(row), "init names row ", row, ", but X has ", rows, " rows.");
  }
  require(length(std::set(init.begin(), init.end())) == k, "init names a row more than once.");
}

template <class T>
MedoidMethod choose_method(const Dissimilarity& source, const MedoidProblem<T>& problem) {
  const auto n = static_cast<double>(problem.space.size());
  const double bytes = (n + static_cast<double>(problem.k)) * n * sizeof(T);
  const bool fits = bytes <= kMostMatrixBytes;
  return fits || std::holds_alternative<Precomputed>(source) ? MedoidMethod::kFasterPam
                                                             : MedoidMethod::kSampled;
}

template <class T>
KMedoidsResult fit(const Dissimilarity& source, const KMedoidsOptions& options, Team& team) {
  const auto space = make_space<T>(source, team);
  require_clusters(options.n_clusters, space->size());
  const bool given = !options.init.empty();
  if (given) require_init(options.init, options.n_clusters, space->size());
  const Weights checked(options.sample_weight, space->size());
  const std::vector<double> weights = checked.spelled_out(space->size());
  const MedoidProblem<T> problem{*space, weights, options.n_clusters, team};

  const MedoidMethod method =
      options.method == MedoidMethod::kAuto ? choose_method(source, problem) : options.method;
  const bool builds = method == MedoidMethod::kPam && options.seeding == MedoidSeeding::kAuto;
  const MedoidSeeding seeding = builds ? MedoidSeeding::kBuild : options.seeding;
  const bool on_table = method == MedoidMethod::kPam || method == MedoidMethod::kFasterPam;
  const Table<T> table = on_table ? space->whole() : Table<T>{};
  const std::string doubt =
      std::holds_alternative<Precomputed>(source) ? doubt_about(space->whole()) : "";
  const bool fixed = given || (on_table && seeding == MedoidSeeding::kBuild);
  const int n_starts = fixed && method != MedoidMethod::kSampled ? 1 : options.n_init;

  const auto run = [&](int start) {
    const Reporter report(options, start, n_starts, options.max_iter);
    Random random(options.seed, start);
    std::vector<Index> medoids(options.init.begin(), options.init.end());
    if (!given) {
      medoids = on_table ? seed_medoids(table, weights, problem.k, seeding, random, team)
                         : seed_on_sample(problem, seeding, random);
    }
    int iterations = 0;
    if (on_table) {
      Swaps<T> swaps(table, weights, problem.k, team);
      for (const Index medoid : medoids) swaps.add(medoid);
      iterations =
          (method == MedoidMethod::kPam ? pam<T> : fasterpam<T>)(swaps, options.max_iter, report);
      medoids = swaps.medoids();
    }
    Partition<T> partition(*space, weights, medoids);
    if (method == MedoidMethod::kAlternate) {
      iterations = alternate(problem, partition, options.max_iter, report);
    } else if (method == MedoidMethod::kSampled) {
      iterations = sampled(problem, partition, options.max_iter, random, report);
    }
    const auto found = std::count_if(partition.members().begin(), partition.members().end(),
                                     [](const auto& rows) { return !rows.empty(); });
    if (found < problem.k) {
      checked.require_none_lost();
      space->require_true_duplicates(partition.medoids(), partition.nearest());
    }
    return KMedoidsResult{
        partition.medoids(), partition.nearest().labels, checked.restore(partition.loss()),
        iterations,          static_cast<int>(found),    doubt};
  };
  return best_start(n_starts, run, [](const KMedoidsResult& result) { return result.inertia; });
}

MedoidAssignment total(Nearest nearest, VectorView<double> sample_weight) {
  const Weights weights(sample_weight, length(nearest.labels));
  double loss = 0;
  for (Index row = 0; row < length(nearest.labels); ++row) {
    loss += weights[row] * nearest.distances[row];
  }
  return {std::move(nearest.labels), weights.restore(loss)};
}

}  // namespace

KMedoidsResult kmedoids(const Dissimilarity& source, const KMedoidsOptions& options) {
  require_at_least("n_init", options.n_init, 1);
  require_at_least("max_iter", options.max_iter, 0);
  Team team(options);
  return needs_doubles(source) ? fit<double>(source, options, team)
                               : fit<float>(source, options, team);
}

MedoidAssignment nearest_medoids(const Samples& samples, MatrixView<double> medoids,
                                 VectorView<double> sample_weight, const RunOptions& options) {
  Team team(options);
  return total(nearest_points(samples, medoids, team), sample_weight);
}

MedoidAssignment nearest_medoids(MatrixView<double> costs, VectorView<double> sample_weight) {
  const StandardFloatMode float_mode;
  Nearest nearest(shape_of(costs).rows);
  for (Index row = 0; row < costs.rows; ++row) {
    const double* own = costs.row(row);
    require_costs(own, costs.cols, row, rounding_of(own, costs.cols, kFloatEpsilon));
    nearest.choose(row, own, costs.cols);
  }
  return total(std::move(nearest), sample_weight);
}

}  // namespace effclust
