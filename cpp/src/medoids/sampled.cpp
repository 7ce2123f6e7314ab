#include "medoids/sampled.hpp"

#include "kmeans/seeding.hpp"
#include "medoids/pam.hpp"

namespace effclust {
namespace {

// Rows in a sample. More find better swaps, at a cost that grows with their square.
Index sample_size(Index k) { return std::max(std::clamp<Index>(40 * k, 2500, 8000), 2 * k); }

// Another round is tried while the last one took this share off the loss.
constexpr double kWorthwhileGain = 5e-3;

// Rows that stand for all, the medoids first. Half the chance of being drawn follows a row's loss,
// so that a rare, distant group is not missed, and half is shared evenly among the clusters.
struct Coreset {
  std::vector<Index> rows;
  std::vector<double> weights;

  template <class T>
  Coreset(const MedoidProblem<T>& problem, const Partition<T>& partition, Random& random)
      : rows(partition.medoids()), weights(pick(problem.weights, rows)) {
    const auto half = static_cast<double>(sample_size(problem.k)) / 2;
    const bool all = problem.space.size() <= sample_size(problem.k);
    std::vector<char> is_medoid(problem.space.size());
    for (const Index medoid : rows) is_medoid[medoid] = 1;
    for (const std::vector<Index>& members : partition.members()) {
      double cluster_weight = 0;
      for (const Index row : members) cluster_weight += problem.weights[row];
      for (const Index row : members) {
        const double share = partition.nearest().distances[row] / partition.loss() +
                             1 / (cluster_weight * static_cast<double>(problem.k));
        const double chance = all ? 1 : std::min(1.0, half * problem.weights[row] * share);
        if (random.uniform() >= chance || is_medoid[row] != 0) continue;
        rows.push_back(row);
        weights.push_back(problem.weights[row] / chance);
      }
    }
  }
};

template <class T>
std::vector<Index> swap_on_sample(const MedoidProblem<T>& problem, const Partition<T>& partition,
                                  Random& random) {
  constexpr int kMostPasses = 100;
  const Coreset sample(problem, partition, random);
  const Table<T> table = problem.space.table(sample.rows);
  Swaps<T> swaps(table, sample.weights, problem.k, problem.team);
  for (Index medoid = 0; medoid < problem.k; ++medoid) swaps.add(medoid);
  fasterpam(swaps, kMostPasses, keep_going);
  return pick(sample.rows, swaps.medoids());
}

}  // namespace

template <class T>
std::vector<Index> seed_on_sample(const MedoidProblem<T>& problem, MedoidSeeding seeding,
                                  Random& random) {
  const Index n = problem.space.size();
  const Index size = std::min(n, std::max(problem.k, sample_size(problem.k) / 2));
  std::vector<Index> rows;
  draw_rows(n, Weights(problem.weights, n), size, random, rows);
  std::sort(rows.begin(), rows.end());
  const std::vector<double> weights = pick(problem.weights, rows);
  return pick(rows, seed_medoids(problem.space.table(rows), weights, problem.k, seeding, random,
                                 problem.team));
}

template <class T>
int alternate(const MedoidProblem<T>& problem, Partition<T>& partition, int max_iter,
              const Report& report) {
  for (int iteration = 1; iteration <= max_iter; ++iteration) {
    std::vector<Index> central = partition.central_rows(nullptr);
    const bool settled = central == partition.medoids();
    if (!settled) partition = {problem.space, problem.weights, std::move(central)};
    if (report(iteration) || settled) return iteration;
  }
  return max_iter;
}

// Swaps on a sample decide which clusters there are, and all rows then decide their medoids.
template <class T>
int sampled(const MedoidProblem<T>& problem, Partition<T>& partition, int max_iter, Random& random,
            const Report& report) {
  constexpr int kRefinements = 2;
  for (int iteration = 1; iteration <= max_iter; ++iteration) {
    if (partition.loss() == 0) return iteration;
    Partition<T> next(problem.space, problem.weights, swap_on_sample(problem, partition, random));
    for (int step = 0; step < kRefinements; ++step) {
      std::vector<Index> central = next.central_rows(&random);
      if (central == next.medoids()) break;
      next = {problem.space, problem.weights, std::move(central)};
    }
    const double gain = 1 - next.loss() / partition.loss();
    if (gain > 0) partition = std::move(next);
    if (report(iteration) || gain < kWorthwhileGain) return iteration;
  }
  return max_iter;
}

#define EFFCLUST_INSTANTIATE(T)                                                                \
  template std::vector<Index> seed_on_sample(const MedoidProblem<T>&, MedoidSeeding, Random&); \
  template int alternate(const MedoidProblem<T>&, Partition<T>&, int, const Report&);          \
  template int sampled(const MedoidProblem<T>&, Partition<T>&, int, Random&, const Report&);
EFFCLUST_INSTANTIATE(float)
EFFCLUST_INSTANTIATE(double)
#undef EFFCLUST_INSTANTIATE

}  // namespace effclust
