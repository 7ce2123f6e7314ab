// Centres that follow a mini-batch fit's batches.
#pragma once

#include <vector>

#include "distance/assigner.hpp"
#include "kmeans/centers.hpp"

namespace effclust {

// A centre moves toward its rows' mean by `haste` w / (W + haste w), where w is their weight and W
// all that it has taken in. With haste 1 it would be the mean of all its rows ever, and so be held
// back by the early ones, which were assigned to poor centres. With more, the last 1 / haste of its
// history counts most. Each centre keeps its own clock, so a rare group's is not forgotten.
class MovingMeans {
 public:
  struct Step {
    double loss = 0;   // Of the batch, before the step.
    double gain = 0;   // What the step took off that.
    double shift = 0;  // Summed and squared.
    bool relocated = false;
  };

  // `masses` estimates each cluster's weight, in the units of W.
  MovingMeans(Centers start, std::vector<double> masses, double haste)
      : centers_(std::move(start)),
        taken_(masses.size()),
        masses_(std::move(masses)),
        haste_(haste) {}

  // Each row counts `unit` times its weight. If `reassignment_ratio` is not 0, centres that are so
  // much lighter than the heaviest may then move to far rows of the batch.
  Step step(const Rows& batch, const Weights& weights, double unit, Assigner& assigner,
            double reassignment_ratio, Team& team);

  [[nodiscard]] Centers& centers() { return centers_; }

 private:
  bool relocate_light_centers(const Rows& batch, const Weights& weights, double unit, double ratio,
                              Team& team);

  Centers centers_;
  std::vector<double> taken_;  // Each centre's W.
  std::vector<double> masses_;
  double haste_;
  std::vector<Label> labels_;
};

}  // namespace effclust
