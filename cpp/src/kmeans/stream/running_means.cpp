#include "kmeans/stream/running_means.hpp"

#include "distance/dense_rows.hpp"
#include "kmeans/centers.hpp"

namespace effclust {
namespace {

template <class From, class To>
void move_center(const From* from, const std::vector<double>& mean, double weight, double& mass,
                 const UsedColumns& columns, const Rows::Shape& shape, To* to) {
  const Index used = length(mean);
  std::vector<double> point(used);
  columns.narrow(from, point.data());
  // What the other columns are multiplied by, and under the cosine their length before that.
  double shrink = mass / (mass + weight);
  double rest = 0;
  if (shape.unit_length) {
    const double inverse = inverse_or_zero(length_of(from, shape.cols));
    for (double& value : point) value *= inverse;
    const double inside = length_of(point.data(), used);
    if (columns.drops_any() && inverse > 0)
      rest = shrink * std::sqrt(std::max(0.0, 1 - inside * inside));
    shrink *= inverse;
  }
  mass = blend(point.data(), mass, mean.data(), weight, used);
  if (shape.unit_length) {
    const double mean_length = std::hypot(length_of(point.data(), used), rest);
    mass *= mean_length;
    // Rows that cancel out favour no direction, so the old one is as good as any.
    if (mean_length == 0) return static_cast<void>(std::copy_n(from, shape.cols, to));
    for (double& value : point) value /= mean_length;
    shrink /= mean_length;
  }
  if (columns.drops_any()) {
    std::transform(from, from + shape.cols, to, [shrink](double value) { return shrink * value; });
  }
  columns.widen(point.data(), to);
}

}  // namespace

void move_running_means(Points centers, const ClusterSums& sums, const UsedColumns& columns,
                        const Rows::Shape& shape, std::vector<double>& masses, Output moved,
                        Team& team) {
  const auto move_all = [&](auto from, auto* out) {
    const bool rounds = shape.single_precision && sizeof *out > sizeof(float);
    team.for_ranges(
        from.rows, static_cast<double>(2 * from.cols), [&](Range range, int /*worker*/) {
          std::vector<double> mean(shape_of(columns.data()).cols);
          for (Index c = range.begin; c < range.end; ++c) {
            auto* to = out + c * from.cols;
            if (sums.count(c) == 0) {
              std::copy_n(from.row(c), from.cols, to);
            } else {
              sums.mean(c, mean.data());
              move_center(from.row(c), mean, sums.weight(c), masses[c], columns, shape, to);
            }
            for (Index j = 0; rounds && j < from.cols; ++j) to[j] = static_cast<float>(to[j]);
          }
        });
  };
  std::visit(move_all, centers.view, moved);
}

}  // namespace effclust
