#include "kmeans/moving_means.hpp"

#include "kmeans/cluster_sums.hpp"
#include "kmeans/relocation.hpp"

namespace effclust {

MovingMeans::Step MovingMeans::step(const Rows& batch, const Weights& weights, double unit,
                                    Assigner& assigner, double reassignment_ratio, Team& team) {
  const Index cols = centers_.cols();
  labels_.resize(batch.size());
  assigner.assign(centers_.view(), labels_.data());
  ClusterSums sums(batch, weights, centers_.size(), team);
  sums.follow(labels_.data());

  std::vector<Step> parts(centers_.size());
  team.for_ranges(centers_.size(), 8.0 * static_cast<double>(cols), [&](Range range, int) {
    Buffer<double> point(cols);
    for (Index c = range.begin; c < range.end; ++c) {
      const double weight = unit * sums.weight(c);
      if (weight == 0) continue;
      const double stays = taken_[c] / (taken_[c] + haste_ * weight);
      const double* center = centers_.view().row(c);
      sums.mean(c, point.data());
      const double apart = sums.weight(c) * exact_square(point.data(), center, cols);
      for (Index j = 0; j < cols; ++j) point[j] += stays * (center[j] - point[j]);
      parts[c] = {sums.scatter(c) + apart, (1 - stays * stays) * apart,
                  centers_.place(c, point.data())};
      taken_[c] += weight;
      masses_[c] += weight;
    }
  });
  Step total;
  for (const Step& part : parts) {
    total = {total.loss + part.loss, total.gain + part.gain, total.shift + part.shift};
  }
  total.relocated = reassignment_ratio > 0 &&
                    relocate_light_centers(batch, weights, unit, reassignment_ratio, team);
  return total;
}

bool MovingMeans::relocate_light_centers(const Rows& batch, const Weights& weights, double unit,
                                         double ratio, Team& team) {
  const double bar = ratio * *std::max_element(masses_.begin(), masses_.end());
  std::vector<Index> nominees;
  for (Index c = 0; c < centers_.size(); ++c) {
    if (masses_[c] < bar) nominees.push_back(c);
  }
  if (nominees.empty()) return false;
  // Only the rows at hand count toward a move, so that chance in a batch does not make one.
  Needy needy{batch, weights.spelled_out(batch.size()),
              own_squares(batch, centers_.view(), labels_.data(), team)};
  for (double& weight : needy.weights) weight *= unit;
  const std::vector<Index> moved = relocate(centers_, masses_, nominees, std::move(needy), team);
  for (const Index c : moved) taken_[c] = 0;
  return !moved.empty();
}

}  // namespace effclust
