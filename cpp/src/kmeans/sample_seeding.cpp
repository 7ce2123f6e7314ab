#include "kmeans/sample_seeding.hpp"

#include "kmeans/sampler.hpp"
#include "kmeans/seeding.hpp"
#include "runtime/checks.hpp"

namespace effclust {

void require_options(const MiniBatchOptions& options) {
  require_at_least("batch_size", options.batch_size, 1);
  require_at_least("max_iter", options.max_iter, 1);
  require_at_least("tol", options.tol, 0);
  require_at_least("init_size", options.init_size, 0);
  require_at_least("reassignment_ratio", options.reassignment_ratio, 0);
}

Index seeding_rows(const MiniBatchOptions& options, Index rows_per_cluster) {
  const Index k = options.n_clusters;
  if (options.init_size == 0) return std::max<Index>(3072, rows_per_cluster * k);
  return options.init_size < k ? 3 * k : options.init_size;
}

Centers seed_on_sample(const Problem& problem, const MiniBatchOptions& options,
                       Index rows_per_cluster, int start, Random& random) {
  const Index k = options.n_clusters;
  const Index size = seeding_rows(options, rows_per_cluster);
  if (options.init || options.seeding == Seeding::kRandom || size >= problem.rows().size()) {
    return problem.starting_centers(start, random);
  }
  std::vector<Index> sample(size);
  Sampler(problem.rows().size(), problem.weights()).fill(sample, random);
  const auto rows = problem.rows().select(sample);
  const auto screen = rows->screen({k, spare_bytes_for(problem.rows())}, problem.team());
  return {rows->gather(plusplus(*rows, *screen, {}, k, usual_trials(k), random, problem.team())),
          rows->shape()};
}

}  // namespace effclust
