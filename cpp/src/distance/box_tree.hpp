// Rows of a few features, copied in the order of a k-d tree whose nodes know their bounding boxes.
#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <vector>

#include "distance/rows.hpp"

namespace effclust {

// The tree is complete. The root is node 1, and node i has the children 2i and 2i + 1.
class BoxTree {
 public:
  // With more features, a box touches too many clusters.
  static constexpr Index kMostCols = 4;
  using Point = Eigen::Array<double, kMostCols, 1>;  // Padded with zeros.

  struct Box {
    Point low = Point::Constant(HUGE_VAL);
    Point high = Point::Constant(-HUGE_VAL);
  };

  // Whether a tree can hold these rows in that memory, an assigner's share included, and is likely
  // to repay its making.
  static bool suits(const Rows& rows, Index n_centers, double bytes);

  // Refuses NaN and infinity.
  BoxTree(const Rows& rows, Team& team);

  [[nodiscard]] const Rows& rows() const { return rows_; }
  [[nodiscard]] int depth() const { return depth_; }
  // Their number is also the first leaf's.
  [[nodiscard]] Index leaves() const { return Index{1} << depth_; }

  [[nodiscard]] const Box& box(Index node) const { return boxes_[node]; }
  // Where the rows of a node `height` levels above the leaves stand in the tree's order.
  [[nodiscard]] Range places(Index node, int height) const {
    return {starts_[(node << height) - leaves()], starts_[((node + 1) << height) - leaves()]};
  }
  [[nodiscard]] Index row_at(Index place) const { return order_[place]; }
  // Feature j is `j * stride()` further on. A batch of values may be read from any place.
  [[nodiscard]] const double* values_at(Index place) const { return &values_[place]; }
  [[nodiscard]] Index stride() const { return rows_.size() + kBatch; }

 private:
  struct Split {
    Index feature = 0;
    double value = 0;  // Greater ones go to the second child.
  };

  [[nodiscard]] std::vector<Split> choose_splits(Team& team) const;
  void sort_rows(const std::vector<Split>& splits, Team& team);
  void copy_rows(Team& team);

  const Rows& rows_;
  const int depth_;
  std::vector<Index> starts_;  // Of each leaf's places, and then their end.
  Buffer<std::uint32_t> order_;
  Buffer<double> values_;
  std::vector<Box> boxes_;
};

}  // namespace effclust
