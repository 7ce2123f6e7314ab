#include "kmeans/relocation.hpp"

#include "distance/assigner.hpp"
#include "kmeans/mergers.hpp"

namespace effclust {
namespace {

// Lone outliers may come before a group that is worth a centre.
constexpr int kMostFailures = 8;

}  // namespace

std::vector<Index> relocate(Centers& centers, std::vector<double>& masses,
                            const std::vector<Index>& nominees, Needy needy, Team& team) {
  Mergers mergers(centers, masses, nominees, team);
  const Index n = needy.rows.size();
  const std::vector<Label> zeros(n);
  std::vector<double> untried = needy.squares;
  for (Index row = 0; row < n; ++row) untried[row] *= needy.weights[row] > 0 ? 1 : 0;
  std::vector<Index> moved;
  for (int failures = 0; failures < kMostFailures && mergers.least_cost() < INFINITY;) {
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
    if (gain <= mergers.least_cost()) {
      ++failures;
      continue;
    }
    const Index freed = mergers.merge_cheapest();
    centers.place(freed, point.row(0));
    for (const Index row : nearer) {
      masses[freed] += needy.weights[row];
      untried[row] = needy.squares[row] = squares[row];
    }
    moved.push_back(freed);
  }
  return moved;
}

}  // namespace effclust
