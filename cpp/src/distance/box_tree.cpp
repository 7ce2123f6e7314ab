#include "distance/box_tree.hpp"

#include <utility>

#include "runtime/random.hpp"

namespace effclust {
namespace {

// Smaller leaves touch fewer clusters, but each has to be visited.
constexpr Index kLeafRows = 128;
// Any splits give the same labels, so a few rows for each leaf may choose them.
constexpr Index kSamplesPerLeaf = 4;
// Each has a count for every leaf.
constexpr Index kMostSorters = 32;

int depth_for(Index rows) {
  return std::max(0, std::ilogb(1.5 * static_cast<double>(rows) / kLeafRows));
}

}  // namespace

bool BoxTree::suits(const Rows& rows, Index n_centers, double bytes) {
  constexpr Index kFewestRows = 8192;
  const Index bytes_per_row = 8 * rows.cols() + 16;
  return rows.cols() <= kMostCols && n_centers >= Index{2} << rows.cols() &&
         rows.size() >= kFewestRows && rows.size() <= UINT32_MAX &&
         static_cast<double>(rows.size() * bytes_per_row) <= bytes;
}

BoxTree::BoxTree(const Rows& rows, Team& team)
    : rows_(rows),
      depth_(depth_for(rows.size())),
      starts_(leaves() + 1),
      order_(rows.size()),
      values_(rows.cols() * stride()),
      boxes_(2 * leaves()) {
  sort_rows(choose_splits(team), team);
  copy_rows(team);
  for (Index node = leaves() - 1; node > 0; --node) {
    const Box& first = boxes_[2 * node];
    const Box& second = boxes_[2 * node + 1];
    boxes_[node] = {first.low.min(second.low), first.high.max(second.high)};
  }
}

// Each node halves its part of a sample along that part's widest feature.
std::vector<BoxTree::Split> BoxTree::choose_splits(Team& team) const {
  Random random(0);
  std::vector<Point> sample(kSamplesPerLeaf * leaves(), Point::Zero());
  for (Point& point : sample) {
    rows_.read(random.below(rows_.size()), point.data());
    rows_.require_finite((0 * point).sum());
  }
  std::vector<Split> splits(leaves());
  for (Index nodes = 1; nodes < leaves(); nodes *= 2) {
    const Index size = length(sample) / nodes;
    team.for_ranges(nodes, 30 * static_cast<double>(size), [&](Range range, int /*worker*/) {
      for (Index i = range.begin; i < range.end; ++i) {
        Point* const first = &sample[i * size];
        Box box;
        for (Index p = 0; p < size; ++p) box = {box.low.min(first[p]), box.high.max(first[p])};
        Index feature = 0;
        (box.high - box.low).maxCoeff(&feature);
        const auto before = [feature](const Point& a, const Point& b) {
          return a[feature] < b[feature];
        };
        Point* const middle = first + size / 2;
        std::nth_element(first, middle, first + size, before);
        const Point& below = *std::max_element(first, middle, before);
        // A tie at the top would leave the second child empty.
        const double highest = std::nextafter(box.high[feature], box.low[feature]);
        splits[nodes + i] = {feature,
                             std::min(highest, below[feature] / 2 + (*middle)[feature] / 2)};
      }
    });
  }
  return splits;
}

// A counting sort by leaf.
void BoxTree::sort_rows(const std::vector<Split>& splits, Team& team) {
  const Index cols = rows_.cols();
  const Index sorters = std::min<Index>(team.size(), kMostSorters);
  const Index share = ceil_div(rows_.size(), sorters);
  Buffer<std::uint32_t> leaf_of(rows_.size());
  Matrix<std::uint32_t> next(sorters, leaves());

  team.for_ranges(rows_.size(), 10 + 3 * depth_, [&](Range range, int /*worker*/) {
    for_each_block(range, kBatch, [&](Range batch) {
      Index ids[kBatch];
      double values[kBatch * kMostCols];
      std::iota(ids, ids + batch.size(), batch.begin);
      rows_.read_batch(ids, batch.size(), values);
      // Level by level, so that the rows' descents overlap.
      Index nodes[kBatch];
      std::fill_n(nodes, kBatch, 1);
      for (int level = 0; level < depth_; ++level) {
        for (Index i = 0; i < batch.size(); ++i) {
          const Split& split = splits[nodes[i]];
          nodes[i] = 2 * nodes[i] + (values[i * cols + split.feature] > split.value ? 1 : 0);
        }
      }
      for (Index i = 0; i < batch.size(); ++i) leaf_of[batch.begin + i] = nodes[i] - leaves();
    });
  });

  const auto for_each_row = [&](const auto& visit) {
    team.for_blocks(rows_.size(), share, 4, [&](Range range, int /*worker*/) {
      std::uint32_t* counters = next.row(range.begin / share);
      for (Index row = range.begin; row < range.end; ++row) visit(row, counters[leaf_of[row]]++);
    });
  };
  for_each_row([](Index /*row*/, Index /*count*/) {});
  for (Index leaf = 0, place = 0; leaf < leaves(); starts_[++leaf] = place) {
    for (Index s = 0; s < sorters; ++s) place += std::exchange(next.row(s)[leaf], place);
  }
  for_each_row([&](Index row, Index place) { order_[place] = row; });
}

void BoxTree::copy_rows(Team& team) {
  const Index cols = rows_.cols();
  for (Index j = 0; j < cols; ++j) std::fill_n(&values_[j * stride() + rows_.size()], kBatch, 0.0);
  team.for_ranges(leaves(), 30.0 * kLeafRows, [&](Range range, int /*worker*/) {
    for (Index leaf = leaves() + range.begin; leaf < leaves() + range.end; ++leaf) {
      Box& box = boxes_[leaf];
      Point zero_if_finite = Point::Zero();
      for_each_block(places(leaf, 0), kBatch, [&](Range batch) {
        Index ids[kBatch] = {};
        double values[(kBatch + 1) * kMostCols];
        std::copy_n(&order_[batch.begin], batch.size(), ids);
        rows_.read_batch(ids, batch.size(), values);
        std::fill_n(values + batch.size() * cols, kMostCols, 0.0);
        for (Index i = 0; i < batch.size(); ++i) {
          // It runs on into the next row, which is cut off below.
          const Eigen::Map<const Point> point(values + i * cols);
          box = {box.low.min(point), box.high.max(point)};
          zero_if_finite += 0 * point;
          for (Index j = 0; j < cols; ++j) values_[j * stride() + batch.begin + i] = point[j];
        }
      });
      rows_.require_finite(zero_if_finite.sum());
      box.low.tail(kMostCols - cols) = box.high.tail(kMostCols - cols) = 0;
    }
  });
}

}  // namespace effclust
