#include "distance/grouping.hpp"

#include <Eigen/Core>

#include "kernels/dispatch.hpp"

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

double cycles_for_gaps(MatrixView<double> centers) {
  return static_cast<double>(centers.rows * centers.rows) *
         (1 + static_cast<double>(centers.cols) / 7);
}

Matrix<float> gaps_to_groups(MatrixView<double> centers, const Groups& groups, double scale,
                             Team& team) {
  const kernels::TypedKernels<double>& kernels = kernels::typed<double>();
  const Index k = centers.rows;
  std::vector<const double*> points(k);
  std::vector<const double*> members(k);
  for (Index c = 0; c < k; ++c) {
    points[c] = centers.row(c);
    members[c] = centers.row(groups.order[c]);
  }
  Matrix<float> gaps(groups.count(), k);
  const double cycles = cycles_for_gaps(centers) / static_cast<double>(k);
  team.for_blocks(k, kBatch / 2, cycles, [&](Range own, int /*worker*/) {
    const int width = static_cast<int>(own.size());
    Buffer<double> tiles(round_up(width, kernels.tile_rows) * centers.cols);
    Buffer<double> squares(groups.size * kStride);
    kernels.pack(&points[own.begin], width, centers.cols, {}, tiles.data());
    for (Index group = 0; group < groups.count(); ++group) {
      if (group % kBatch == 0) team.checkpoint();
      const Range places = groups.places(group);
      kernels.compare(kernels::Term::kSquare, tiles.data(), width, centers.cols,
                      &members[places.begin], static_cast<int>(places.size()), squares.data(),
                      kStride, {});
      Eigen::Map<Eigen::ArrayXXd, 0, Eigen::OuterStride<kStride>> table(squares.data(), width,
                                                                        places.size());
      for (Index p = 0; p < places.size(); ++p) {
        const Label member = groups.order[places.begin + p];
        if (own.contains(member)) table(member - own.begin, p) = INFINITY;
      }
      table.col(0) = table.rowwise().minCoeff();
      for (int i = 0; i < width; ++i)
        gaps.row(group)[own.begin + i] = bound_below(table(i, 0), scale);
    }
  });
  return gaps;
}

}  // namespace effclust
