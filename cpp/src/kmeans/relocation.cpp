#include "kmeans/relocation.hpp"

#include "distance/assigner.hpp"

namespace effclust {
namespace {

// Lone outliers may come before a group that is worth a centre.
constexpr int kMostFailures = 8;

struct Merger {
  Index center = 0;
  Index partner = 0;
  double cost = INFINITY;
};

// By Ward's formula.
Merger cheapest_merger(Index c, MatrixView<double> centers, const std::vector<double>& masses) {
  if (masses[c] == 0) return {c, c, 0};
  Merger best{c, c, INFINITY};
  for (Index other = 0; other < centers.rows; ++other) {
    if (other == c || masses[other] == 0) continue;
    const double cost = masses[c] / (masses[c] + masses[other]) * masses[other] *
                        exact_square(centers.row(c), centers.row(other), centers.cols);
    if (cost < best.cost) best = {c, other, cost};
  }
  return best;
}

void merge(const Merger& merger, Centers& centers, std::vector<double>& masses) {
  const double share = masses[merger.center] / (masses[merger.center] + masses[merger.partner]);
  const double* from = centers.view().row(merger.center);
  const double* partner = centers.view().row(merger.partner);
  std::vector<double> point(centers.cols());
  for (Index j = 0; j < centers.cols(); ++j) point[j] = partner[j] + share * (from[j] - partner[j]);
  centers.place(merger.partner, point.data());
  masses[merger.partner] += masses[merger.center];
}

}  // namespace

std::vector<Index> relocate(Centers& centers, std::vector<double>& masses,
                            const std::vector<Index>& nominees, Needy needy, Team& team) {
  std::vector<Merger> mergers(nominees.size());
  const auto cycles = static_cast<double>(centers.size() * centers.cols());
  team.for_ranges(length(nominees), cycles, [&](Range part, int /*worker*/) {
    for (Index i = part.begin; i < part.end; ++i) {
      mergers[i] = cheapest_merger(nominees[i], centers.view(), masses);
    }
  });

  const Index n = needy.rows.size();
  const std::vector<Label> zeros(n);
  std::vector<double> untried = needy.squares;
  for (Index row = 0; row < n; ++row) untried[row] *= needy.weights[row] > 0 ? 1 : 0;
  std::vector<Index> moved;
  for (int failures = 0; failures < kMostFailures && !mergers.empty();) {
    const Index farthest = std::max_element(untried.begin(), untried.end()) - untried.begin();
    if (untried[farthest] <= needy.rows.on_center()) break;
    Matrix<double> point = needy.rows.gather({farthest});
    const std::vector<double> squares = own_squares(needy.rows, point, zeros.data(), team);
    std::vector<Index> nearer;
    double gain = 0;
    for (Index row = 0; row < n; ++row) {
      if (squares[row] >= needy.squares[row] || needy.weights[row] == 0) continue;
      nearer.push_back(row);
      gain += needy.weights[row] * (needy.squares[row] - squares[row]);
      untried[row] = 0;
    }
    const auto cheapest =
        std::min_element(mergers.begin(), mergers.end(),
                         [](const Merger& a, const Merger& b) { return a.cost < b.cost; });
    if (gain <= cheapest->cost) {
      ++failures;
      continue;
    }

    const Merger made = *cheapest;
    mergers.erase(cheapest);
    if (made.partner != made.center) merge(made, centers, masses);
    centers.place(made.center, point.row(0));
    masses[made.center] = 0;
    for (const Index row : nearer) {
      masses[made.center] += needy.weights[row];
      untried[row] = needy.squares[row] = squares[row];
    }
    moved.push_back(made.center);
    for (Merger& other : mergers) {
      const bool stale = other.center == made.partner || other.partner == made.partner ||
                         other.partner == made.center;
      if (stale) other = cheapest_merger(other.center, centers.view(), masses);
    }
  }
  return moved;
}

}  // namespace effclust
