#include "kmeans/sampler.hpp"

#include <cmath>

#include "check.hpp"

namespace {

using namespace effclust;

TEST(favoured_draws_count_each_row_by_its_weight) {
  const std::vector<double> given{1, 0, 3, 2, 0, 0.5, 1.5, 0};
  const Weights weights(given, length(given));
  Census census{{0, 0, 2, 0, 1, 2, 3, 2}, std::vector<double>(5), {0, 0, 400, 1, 0}};
  for (Index row = 0; row < length(given); ++row) census.masses[census.labels[row]] += weights[row];
  const Sampler sampler(census, weights);

  // Batches smaller than the number of clusters must be fair too.
  constexpr int kBatches = 100'000;
  Random random(0);
  std::vector<Index> batch(2);
  std::vector<double> counted(given.size());
  double draws_from_loosest = 0;
  for (int round = 0; round < kBatches; ++round) {
    const std::vector<double> own = sampler.fill(batch, random);
    for (Index i = 0; i < length(batch); ++i) {
      counted[batch[i]] += own[i] / (2 * kBatches);
      draws_from_loosest += census.labels[batch[i]] == 2 ? 0.5 / kBatches : 0;
    }
  }
  for (Index row = 0; row < length(given); ++row) {
    CHECK(std::abs(counted[row] - given[row] / 8) <= 0.03 * given[row] / 8);
  }
  CHECK(draws_from_loosest > 0.8);
}

}  // namespace
