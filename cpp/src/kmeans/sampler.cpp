#include "kmeans/sampler.hpp"

#include <cmath>

namespace effclust {
namespace {

// This share of the draws goes by weight, so that no row counts more than four times.
constexpr double kShareByWeight = 0.25;

}  // namespace

Sampler::Sampler(Index rows, const Weights& weights) : strata_{{{0, rows}}} {
  sum_weights(weights);
}

Sampler::Sampler(const Census& census, const Weights& weights) : order_(census.labels.size()) {
  const Index k = length(census.masses);
  std::vector<Index> next(k + 1);
  for (const Label label : census.labels) ++next[label + 1];
  std::partial_sum(next.begin(), next.end(), next.begin());

  const double mass = std::accumulate(census.masses.begin(), census.masses.end(), 0.0);
  double need = 0;
  for (const double loss : census.losses) need += std::sqrt(loss);
  double shares = 0;
  for (Index c = 0; c < k; ++c) {
    if (census.masses[c] == 0) continue;
    const double by_weight = census.masses[c] / mass;
    const double by_need = std::isnormal(need) ? std::sqrt(census.losses[c]) / need : by_weight;
    const double share = kShareByWeight * by_weight + (1 - kShareByWeight) * by_need;
    strata_.push_back({{next[c], next[c + 1]}, shares += share, share > 0 ? by_weight / share : 1});
  }
  // With no weight anywhere, any row will do.
  if (strata_.empty()) strata_.push_back({{0, length(order_)}});

  for (Index row = 0; row < length(order_); ++row) order_[next[census.labels[row]]++] = row;
  sum_weights(weights);
}

void Sampler::sum_weights(const Weights& weights) {
  if (weights.uniform()) return;
  sums_.resize(strata_.back().places.end);
  for (const Stratum& stratum : strata_) {
    double sum = 0;
    for (Index p = stratum.places.begin; p < stratum.places.end; ++p)
      sums_[p] = sum += weights[row_at(p)];
  }
}

Index Sampler::draw_place(Range places, Random& random) const {
  if (sums_.empty()) return places.begin + random.below(places.size());
  const double* last = &sums_[places.end - 1];
  return std::upper_bound(&sums_[places.begin], last, random.uniform() * *last) - sums_.data();
}

// Evenly spaced marks share the batch out, so each stratum gets its due to within one row.
std::vector<double> Sampler::fill(std::vector<Index>& batch, Random& random) const {
  std::vector<double> weights(batch.size());
  const double offset = strata_.size() > 1 ? random.uniform() : 0;
  const double spacing = 1 / static_cast<double>(batch.size());
  const Stratum* stratum = strata_.data();
  for (Index i = 0; i < length(batch); ++i) {
    const double mark = (static_cast<double>(i) + offset) * spacing;
    while (mark >= stratum->share && stratum != &strata_.back()) ++stratum;
    batch[i] = draw_place(stratum->places, random);
    weights[i] = stratum->weight;
  }
  for (Index& place : batch) place = row_at(place);
  return weights;
}

}  // namespace effclust
