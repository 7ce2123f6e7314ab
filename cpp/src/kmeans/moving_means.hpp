// Centres that follow a stream of batches.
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

  // `taken` is each centre's W. `masses` estimates each cluster's weight, in the same units.
  MovingMeans(Centers start, std::vector<double> taken, std::vector<double> masses, double haste)
      : centers_(std::move(start)),
        taken_(std::move(taken)),
        masses_(std::move(masses)),
        haste_(haste) {}

  // Each row counts `unit` times its weight. If `reassignment_ratio` is not 0, centres that are so
  // much lighter than the heaviest may then move to far rows of the batch.
  Step step(const Rows& batch, const Weights& weights, double unit, Assigner& assigner,
            double reassignment_ratio, Team& team);

  [[nodiscard]] Centers& centers() { return centers_; }
  [[nodiscard]] const std::vector<double>& masses() const { return masses_; }

 private:
  bool relocate_light_centers(const Rows& batch, const Weights& weights, double unit, double ratio,
                              Team& team);

  Centers centers_;
  std::vector<double> taken_;
  std::vector<double> masses_;
  double haste_;
  std::vector<Label> labels_;
};

}  // namespace effclust
