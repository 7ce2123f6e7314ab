#include "distance/assigner.hpp"

#include "distance/box_tree.hpp"

namespace effclust {
namespace {

// Calls `visit(batch, squares)` with the rows' squared distances to their own centres.
template <class Visit>
void measure_own(const Ruler& ruler, Range range, const Label* labels, const Visit& visit) {
  for_each_block(range, kBatch, [&](Range batch) {
    Index rows[kBatch];
    double squares[kBatch];
    std::iota(rows, rows + batch.size(), batch.begin);
    ruler.measure(rows, labels + batch.begin, batch.size(), squares);
    visit(batch, squares);
  });
}

}  // namespace

std::vector<Label> nearest(const Rows& rows, MatrixView<double> centers, Team& team,
                           Screen* screen) {
  std::vector<Label> labels(rows.size());
  // From this many centres on, a tree repays its making in one pass.
  constexpr Index kCentersForTree = 256;
  if (centers.rows >= kCentersForTree &&
      BoxTree::suits(rows, centers.rows, spare_bytes_for(rows))) {
    const BoxTree tree(rows, team);
    make_box_assigner(tree, team)->assign(centers, labels.data());
    return labels;
  }
  const auto fresh = screen != nullptr ? nullptr : rows.screen({centers.rows}, team);
  make_plain_assigner(rows, fresh ? *fresh : *screen, centers.rows, team)
      ->assign(centers, labels.data());
  return labels;
}

std::vector<double> own_squares(const Rows& rows, const Ruler& ruler, const Label* labels,
                                Team& team) {
  std::vector<double> all(rows.size());
  team.for_ranges(rows.size(), rows.cycles() / 4, [&](Range range, int /*worker*/) {
    measure_own(ruler, range, labels, [&](Range batch, const double* squares) {
      std::copy_n(squares, batch.size(), &all[batch.begin]);
    });
  });
  return all;
}

double total_square(const Rows& rows, const Ruler& ruler, const Label* labels,
                    const Weights& weights, Team& team) {
  const double total = team.sum(rows.size(), rows.cycles() / 4, [&](Range range) {
    double sum = 0;
    measure_own(ruler, range, labels, [&](Range batch, const double* squares) {
      for (Index i = 0; i < batch.size(); ++i) sum += weights[batch.begin + i] * squares[i];
    });
    return sum;
  });
  rows.require_finite(total);
  return total;
}

bool Drift::follow(MatrixView<double> centers, double scale, Team& team) {
  if (distances_.empty()) {
    previous_ = Matrix<double>(centers);
    distances_.resize(centers.rows);
    return false;
  }
  team.for_ranges(centers.rows, static_cast<double>(centers.cols), [&](Range range, int) {
    for (Index c = range.begin; c < range.end; ++c) {
      distances_[c] = 0;
      if (std::equal(centers.row(c), centers.row(c + 1), previous_.row(c))) continue;
      distances_[c] =
          bound_above(exact_square(centers.row(c), previous_.row(c), centers.cols), scale);
      std::copy_n(centers.row(c), centers.cols, previous_.row(c));
    }
  });
  return true;
}

}  // namespace effclust
