// Assignment by filtering (Kanungo and others, "An Efficient k-Means Clustering Algorithm"). On the
// way down a tree, each box drops the centres that are nearest to no point in it. The few that
// reach a leaf are measured exactly.
#include "distance/assigner.hpp"
#include "distance/box_tree.hpp"
#include "kernels/dispatch.hpp"

namespace effclust {
namespace {

using Point = BoxTree::Point;

class BoxAssigner final : public Assigner {
 public:
  BoxAssigner(const BoxTree& tree, Team& team)
      : tree_(tree), team_(team), sorted_labels_(tree.rows().size(), -1) {}

  void assign(MatrixView<double> centers, Label* labels) override {
    labels_ = labels;
    centers_.assign(centers.rows, Point::Zero());
    for (Index c = 0; c < centers.rows; ++c) {
      std::copy_n(centers.row(c), centers.cols, centers_[c].data());
    }
    // Each subtree starts from all centres, so there are just enough to share out evenly.
    const int top = std::min(tree_.depth(), team_.size() == 1 ? 0 : 3 + std::ilogb(team_.size()));
    const Index subtrees = Index{1} << top;
    const int height = tree_.depth() - top;
    const double cycles = 8.0 * static_cast<double>(tree_.rows().size() + subtrees * centers.rows);
    team_.run(subtrees, cycles, [&](Index subtree, int /*worker*/) {
      Buffer<Label> lists((height + 2) * centers.rows);
      std::iota(lists.data(), lists.data() + centers.rows, 0);
      descend(subtrees + subtree, height, lists.data(), centers.rows);
    });
  }

 private:
  // The node's own list goes after its parent's `candidates`. Lists are in rising order.
  void descend(Index node, int height, Label* candidates, Index count) {
    constexpr int kHeightToCheck = 4;
    const Range places = tree_.places(node, height);
    if (places.size() == 0) return;
    if (height == kHeightToCheck) team_.checkpoint();
    Label* kept = candidates + count;
    count = filter(tree_.box(node), candidates, count, kept);
    if (height == 0 || count == 1) return label(places, kept, count);
    descend(2 * node, height - 1, kept, count);
    descend(2 * node + 1, height - 1, kept, count);
  }

  // Take the centre b that is nearest to the box's middle m. With half widths h, anywhere in the
  // box
  //   |x - c|^2 - |x - b|^2  >=  |m - c|^2 - |m - b|^2 - 2 h . |c - b|.
  // Rounding, here and in the exact distance, errs by under 2^-45 (|m - c|^2 + |h|^2) and what
  // underflows. Where a distance could overflow, so does the margin, and nothing is dropped.
  Index filter(const BoxTree::Box& box, const Label* candidates, Index count, Label* kept) const {
    const Point middle = box.low / 2 + box.high / 2;
    const Point half = (box.high - middle).max(middle - box.low);
    const auto square = [&](Label c) { return (centers_[c] - middle).square().sum(); };
    Label best = candidates[0];
    double least = INFINITY;
    for (Index i = 0; i < count; ++i) {
      const double own = square(candidates[i]);
      best = own < least ? candidates[i] : best;
      least = std::min(least, own);
    }
    const double reach = half.square().sum() + 0x1p-960;
    Index survivors = 0;
    for (Index i = 0; i < count; ++i) {
      const Label c = candidates[i];
      const double own = square(c);
      const double lead = own - least - 2 * (half * (centers_[c] - centers_[best]).abs()).sum();
      kept[survivors] = c;
      // The factor 4 comes first, so that it can overflow.
      survivors += lead > 0x1p-42 * (4 * (own + reach)) ? 0 : 1;
    }
    return survivors;
  }

  // Rows are scattered among `labels_`, so only changes are written there.
  void label(Range places, const Label* candidates, Index count) {
    for_each_block(places, kBatch, [&](Range batch) {
      Label nearest[kBatch];
      const int size = static_cast<int>(batch.size());
      if (count == 1) {
        std::fill_n(nearest, kBatch, candidates[0]);
      } else {
        if (batch.begin > places.begin + kBatch) team_.checkpoint();
        tree_.rows().require_finite(kernels_.exact_nearest(
            tree_.values_at(batch.begin), tree_.stride(), size, tree_.rows().cols(),
            {centers_[0].data(), BoxTree::kMostCols, candidates, count}, nearest));
      }
      Index changed[kBatch];
      const Index changes =
          kernels_.differing(nearest, &sorted_labels_[batch.begin], 0, size, changed);
      for (Index i = 0; i < changes; ++i) {
        const Index place = batch.begin + changed[i];
        labels_[tree_.row_at(place)] = sorted_labels_[place] = nearest[changed[i]];
      }
    });
  }

  const kernels::Kernels& kernels_ = kernels::active();
  const BoxTree& tree_;
  Team& team_;
  std::vector<Label> sorted_labels_;  // In the tree's order.
  std::vector<Point> centers_;
  Label* labels_ = nullptr;
};

}  // namespace

std::unique_ptr<Assigner> make_box_assigner(const BoxTree& tree, Team& team) {
  return std::make_unique<BoxAssigner>(tree, team);
}

}  // namespace effclust
