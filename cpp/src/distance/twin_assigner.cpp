// Random starts on repeated rows give equal centres. No screen can tell those apart, so every row
// near them would be measured against them all, though only the first can win.
#include <cstring>

#include "distance/assigner.hpp"

namespace effclust {
namespace {

// The first of each set of equal centres, in rising order.
std::vector<Index> distinct(MatrixView<double> centers) {
  const auto compare = [&](Index a, Index b) {
    return std::memcmp(centers.row(a), centers.row(b), centers.cols * sizeof(double));
  };
  std::vector<Index> order = indices({0, centers.rows});
  std::stable_sort(order.begin(), order.end(), [&](Index a, Index b) { return compare(a, b) < 0; });
  order.erase(
      std::unique(order.begin(), order.end(), [&](Index a, Index b) { return compare(a, b) == 0; }),
      order.end());
  std::sort(order.begin(), order.end());
  return order;
}

class TwinAssigner final : public Assigner {
 public:
  TwinAssigner(std::unique_ptr<Assigner> usual, const Rows& rows, Screen& screen, Team& team)
      : usual_(std::move(usual)), rows_(rows), screen_(screen), team_(team) {}

  void assign(MatrixView<double> centers, Label* labels) override {
    if (parted_) return usual_->assign(centers, labels);
    const std::vector<Index> firsts = distinct(centers);
    // So few twins cost less than a pass that leaves no bounds.
    parted_ = centers.rows - length(firsts) <= centers.rows / 8;
    if (parted_) return usual_->assign(centers, labels);

    Matrix<double> points(0, centers.cols);
    for (const Index c : firsts) points.append_row(centers.row(c));
    make_plain_assigner(rows_, screen_, points.rows, team_)->assign(points, labels);
    std::transform(labels, labels + rows_.size(), labels,
                   [&](Label point) { return static_cast<Label>(firsts[point]); });
  }

 private:
  std::unique_ptr<Assigner> usual_;
  const Rows& rows_;
  Screen& screen_;
  Team& team_;
  bool parted_ = false;
};

}  // namespace

std::unique_ptr<Assigner> skip_twins(std::unique_ptr<Assigner> usual, const Rows& rows,
                                     Screen& screen, Team& team) {
  return std::make_unique<TwinAssigner>(std::move(usual), rows, screen, team);
}

}  // namespace effclust
