#include "kmeans/local_pass.hpp"

namespace effclust {

void LocalPass::assign(const Centers& centers) {
  assigner_->assign(centers.view(), labels_.data());
  sums_.follow(labels_.data());
}

std::vector<FarRow> LocalPass::farthest(const Centers& centers, Index most) {
  std::vector<double> squares = own_squares(rows_, centers.view(), labels_.data(), team_);
  // A direction is rounded twice on its way into a centre, and is then not quite the row's.
  const Rows::Shape& shape = rows_.shape();
  const double on_center = !shape.unit_length ? 0 : shape.single_precision ? 0x1p-46 : 0x1p-100;
  for (Index row = 0; row < rows_.size(); ++row) {
    if (weights_[row] == 0 || squares[row] <= on_center) squares[row] = 0;
  }

  std::vector<FarRow> list;
  for (Index seen = 0, wanted = most; seen < rows_.size(); wanted *= 8) {
    const std::vector<Index> order = greatest(squares, wanted);
    for (; seen < length(order); ++seen) {
      const Index row = order[seen];
      if (squares[row] == 0 || length(list) == most) return list;
      if (seen % kBatch == 0) team_.checkpoint();
      append_distinct(list, {row, labels_[row], squares[row], rows_.gather({row}).values});
    }
  }
  return list;
}

void LocalPass::move(const std::vector<Move>& moves) {
  std::vector<Label> labels = labels_;
  for (const Move& move : moves) labels[move.row] = move.cluster;
  sums_.follow(labels.data());
}

void append_distinct(std::vector<FarRow>& list, FarRow far) {
  for (auto other = list.rbegin(); other != list.rend() && other->square == far.square; ++other) {
    if (other->values == far.values) return;
  }
  list.push_back(std::move(far));
}

}  // namespace effclust
