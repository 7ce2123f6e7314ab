#include "distance/grouping.hpp"

#include <Eigen/Core>

namespace effclust {
namespace {

// Any grouping gives the same labels, so a rough direction will do.
constexpr int kPowerSteps = 3;

// Orders the centres at `places` along the direction in which they spread most.
void sort_along_spread(MatrixView<double> centers, Range places, std::vector<Label>& order) {
  const auto center = [&](Index place) {
    return Eigen::Map<const Eigen::VectorXd>(centers.row(order[place]), centers.cols);
  };
  Eigen::VectorXd mean = Eigen::VectorXd::Zero(centers.cols);
  for (Index p = places.begin; p < places.end; ++p) mean += center(p);
  mean /= static_cast<double>(places.size());

  std::vector<std::pair<double, Label>> keyed(places.size());
  Eigen::VectorXd direction = center(places.begin) - mean;
  for (int step = 0; step < kPowerSteps; ++step) {
    direction.normalize();
    Eigen::VectorXd next = Eigen::VectorXd::Zero(centers.cols);
    for (Index p = places.begin; p < places.end; ++p) {
      const double along = (center(p) - mean).dot(direction);
      keyed[p - places.begin] = {std::isnan(along) ? 0 : along, order[p]};
      next += along * (center(p) - mean);
    }
    direction = next;
  }
  std::sort(keyed.begin(), keyed.end());
  for (Index p = places.begin; p < places.end; ++p) order[p] = keyed[p - places.begin].second;
}

}  // namespace

Groups group_nearby(MatrixView<double> centers, Index group_size, Team& team) {
  Groups groups(centers.rows, group_size);
  const double cycles = kPowerSteps * static_cast<double>(centers.rows * centers.cols);
  for (std::vector<Range> parts{{0, centers.rows}}; parts.front().size() > group_size;) {
    team.run(length(parts), cycles, [&](Index part, int /*worker*/) {
      sort_along_spread(centers, parts[part], groups.order);
    });
    std::vector<Range> halves;
    for (const Range part : parts) {
      const Index middle = part.begin + round_up(ceil_div(part.size(), 2), group_size);
      for (const Range half : {Range{part.begin, middle}, Range{middle, part.end}}) {
        if (half.size() > group_size) halves.push_back(half);
      }
    }
    if (halves.empty()) break;
    parts = std::move(halves);
  }
  return groups;
}

}  // namespace effclust
