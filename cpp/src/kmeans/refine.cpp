#include "kmeans/refine.hpp"

#include "kmeans/mergers.hpp"

namespace effclust {
namespace {

// Lloyd steps after each breath. A good breath shows within a few, and the next round goes on.
constexpr int kStepsIn = 6;
constexpr int kStepsOut = 10;
// A round that takes less than this share off the loss has failed, and the next adds fewer centres.
constexpr double kLeastGain = 2e-4;
// A new centre starts this far along from an old one to one of its rows, and so halves its cluster.
constexpr double kNudge = 0.05;

std::vector<double> scatters_of(const ClusterSums& sums, Index k) {
  std::vector<double> scatters(k);
  for (Index c = 0; c < k; ++c) scatters[c] = sums.count(c) > 0 ? sums.scatter(c) : 0;
  return scatters;
}

// A solution, with what it takes to grow from it.
struct Solution {
  Centers centers;
  std::vector<double> scatters;
  std::vector<Label> labels;

  Solution(const LocalPass& pass, const Centers& at)
      : centers(at), scatters(scatters_of(pass.sums(), at.size())), labels(pass.sums().labels()) {}

  [[nodiscard]] double loss() const {
    return std::accumulate(scatters.begin(), scatters.end(), 0.0);
  }
};

// Chance in the ranking keeps a cluster that will not split from being tried every time.
Centers with_more(const Solution& best, Index more, const Rows& rows, Random& random) {
  std::vector<double> needs = best.scatters;
  for (double& need : needs) need *= 0.5 + random.uniform();
  Matrix<double> points = best.centers.returned();
  for (const Index c : greatest(needs, more)) {
    Index row = random.below(rows.size());
    for (Index tried = 0; best.labels[row] != c && tried < rows.size(); ++tried) {
      row = row + 1 == rows.size() ? 0 : row + 1;
    }
    std::vector<double> point = rows.gather({row}).values;
    const double* center = best.centers.view().row(c);
    for (Index j = 0; j < rows.cols(); ++j) point[j] = center[j] + kNudge * (point[j] - center[j]);
    points.append_row(point.data());
  }
  return {std::move(points), rows.shape()};
}

// Most centres keep their number, so that bounds and sums stay warm. Added ones fill the gaps.
Centers with_fewer(Centers grown, const ClusterSums& sums, Index k, const Rows& rows, Team& team) {
  std::vector<double> masses(grown.size());
  for (Index c = 0; c < grown.size(); ++c) masses[c] = sums.weight(c);
  Mergers mergers(grown, masses, indices({0, grown.size()}), team);
  std::vector<char> freed(grown.size());
  for (Index count = k; count < grown.size(); ++count) freed[mergers.merge_cheapest()] = 1;
  Matrix<double> points(0, grown.cols());
  for (Index c = 0, spare = k; c < k; ++c) {
    while (freed[c] != 0 && freed[spare] != 0) ++spare;
    points.append_row(grown.returned().row(freed[c] != 0 ? spare++ : c));
  }
  return {std::move(points), rows.shape()};
}

}  // namespace

void breathe(LocalPass& pass, Centers& centers,
             const std::function<LocalPass(const Centers&)>& make_pass, Random& random,
             Team& team) {
  const Rows& rows = pass.rows();
  const Index k = centers.size();
  Solution best(pass, centers);
  const Index deepest = std::min({std::max<Index>(k / 6, 4), k, rows.size() - k});
  for (Index more = k > 1 ? deepest : 0; more > 0 && best.loss() > 0; more = more * 2 / 3) {
    Centers grown = with_more(best, more, rows, random);
    LocalPass grown_pass = make_pass(grown);
    for (bool helped = true; helped; grown = with_more(best, more, rows, random)) {
      grown_pass.forget_means();
      take_steps(grown_pass, grown, {kStepsIn}, team);
      centers = with_fewer(grown, grown_pass.sums(), k, rows, team);
      pass.forget_means();
      take_steps(pass, centers, {kStepsOut}, team);
      Solution tried(pass, centers);
      helped = tried.loss() < (1 - kLeastGain) * best.loss();
      if (tried.loss() < best.loss()) best = std::move(tried);
    }
  }
  centers = best.centers;
  pass.forget_means();
}

}  // namespace effclust
