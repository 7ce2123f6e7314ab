#include "kmeans/local_pass.hpp"

namespace effclust {

void LocalPass::assign(const Centers& centers) {
  assigner_->assign(centers.view(), labels_.data());
  sums_.follow(labels_.data());
}

std::vector<FarRow> LocalPass::farthest(const Centers& centers, Index most) {
  std::vector<double> squares = own_squares(rows_, centers.view(), labels_.data(), team_);
  for (Index row = 0; row < rows_.size(); ++row) {
    if (weights_[row] == 0 || squares[row] <= rows_.on_center()) squares[row] = 0;
  }
  const Index away = rows_.size() - std::count(squares.begin(), squares.end(), 0);

  const auto ruler = rows_.ruler(centers.view(), team_);
  for (Index wanted = std::min(most, away);; wanted = std::min(8 * wanted, away)) {
    // The rows that could be among the farthest are put in their exact order.
    if (ruler->tolerance() > 0 && wanted > 0) {
      const double bar = (1 - 4 * ruler->tolerance()) * squares[greatest(squares, wanted).back()];
      for (Index row = 0; row < rows_.size(); ++row) {
        if (squares[row] > bar) squares[row] = ruler->exact(row, labels_[row]);
      }
    }
    std::vector<FarRow> list;
    for (const Index row : greatest(squares, wanted)) {
      if (squares[row] == 0) return list;
      team_.checkpoint();
      append_distinct(list, {row, labels_[row], squares[row], rows_.gather({row}).values});
      if (length(list) == most) return list;
    }
    if (wanted == away) return list;
  }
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
