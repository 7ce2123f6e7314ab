#include "kmeans/stream/refit.hpp"

#include <map>

#include "effclust/kmeans.hpp"
#include "kmeans/local_pass.hpp"
#include "kmeans/mergers.hpp"

namespace effclust {
namespace {

// Lloyd's steps end once one takes less than this share off the stream's whole loss.
constexpr double kLeastStepGain = 3e-3;
constexpr int kMostSteps = 30;
// The neighbours of two merged clusters take over some of their rows, so a merger often ends up
// costing only this share of what Ward's formula says.
constexpr double kHopedShareOfCost = 0.3;
// Moves are tried if they hope for this share of the whole loss, or are sure to gain.
constexpr double kLeastHope = 5e-3;
// The microclusters were cut along the present borders, which flatters the present clusters. So a
// fit from new seeds wins even if it loses by this share of the loss that is hidden within them.
constexpr double kHandicap = 0.2;

// When to give up moving centres. Rounds are cheap with few centres, and each move matters more.
struct Patience {
  int failures;
  double least_gain;  // A round that takes a smaller share off the whole loss has failed.
};

Patience patience_for(Index k) { return k <= 128 ? Patience{2, 1e-4} : Patience{1, 2e-3}; }

// Two parts of a cluster, and what parting them takes off the loss.
struct Split {
  Label cluster = 0;
  double gain = 0;
  Matrix<double> means;
};

struct Merger {
  Label cluster = 0;
  Label partner = 0;
  double cost = 0;
};

struct Solution {
  Centers centers;
  std::vector<Label> labels;
  std::vector<double> masses;
  double loss = 0;
};

// Two-means, from the cluster's centre and its costliest microcluster.
Split bisect(const Microclusters& micro, VectorView<Index> members, Label cluster,
             const double* center) {
  constexpr int kSteps = 2;
  const MatrixView<double> points = micro.means.view();
  const auto square = [&](Index i, const double* to) {
    return exact_square(points.row(i), to, points.cols);
  };
  Split split{cluster, 0, {2, points.cols}};
  std::vector<double> losses;
  for (const Index i : members) losses.push_back(micro.weights[i] * square(i, center));
  std::copy_n(center, points.cols, split.means.row(0));
  std::copy_n(points.row(members[greatest(losses, 1)[0]]), points.cols, split.means.row(1));
  for (int step = 0; step < kSteps; ++step) {
    Matrix<double> next(2, points.cols);
    double masses[2] = {};
    for (const Index i : members) {
      const int side = square(i, split.means.row(1)) < square(i, split.means.row(0)) ? 1 : 0;
      masses[side] =
          blend(next.row(side), masses[side], points.row(i), micro.weights[i], points.cols);
    }
    split.gain =
        ward_factor(masses[0], masses[1]) * exact_square(next.row(0), next.row(1), points.cols);
    split.means = std::move(next);
    if (split.gain == 0) break;
  }
  return split;
}

// Each cluster's split, the best first.
std::vector<Split> list_splits(const Microclusters& micro, const Centers& centers, Team& team) {
  const Buckets members(micro.clusters, centers.size());
  std::vector<Split> splits(centers.size());
  const double cycles = 8 * members.mean_size() * static_cast<double>(centers.cols() + 50);
  team.for_ranges(centers.size(), 1 + cycles, [&](Range range, int /*worker*/) {
    for (auto c = static_cast<Label>(range.begin); c < range.end; ++c) {
      if (members[c].size > 1) splits[c] = bisect(micro, members[c], c, centers.view().row(c));
    }
  });
  std::stable_sort(splits.begin(), splits.end(),
                   [](const Split& a, const Split& b) { return a.gain > b.gain; });
  return splits;
}

// Each cluster's merger with a near one, the cheapest first. The centres are dealt out at random
// into a few hands, and each looks for its nearest in the other hands, which is an assignment. With
// few centres each is a hand of its own.
std::vector<Merger> list_mergers(const Solution& now, Random& random, Team& team) {
  const MatrixView<double> points = now.centers.view();
  const Index k = points.rows;
  const Index hands = k <= 16 ? k : 3;
  const std::vector<Index> order = random.distinct(k, k);
  const auto all = make_rows(points, Metric::kEuclidean, team);
  std::vector<Merger> mergers;
  for (Index hand = 0; hand < hands && k > 1; ++hand) {
    std::vector<Index> own;
    std::vector<Index> others;
    for (Index i = 0; i < k; ++i) (i % hands == hand ? own : others).push_back(order[i]);
    const std::vector<Label> found = nearest(*all->select(own), all->gather(others), team);
    for (Index i = 0; i < length(own); ++i) {
      const Index a = own[i];
      const Index b = others[found[i]];
      const double square = exact_square(points.row(a), points.row(b), points.cols);
      mergers.push_back({static_cast<Label>(a), static_cast<Label>(b),
                         ward_factor(now.masses[a], now.masses[b]) * square});
    }
  }
  std::stable_sort(mergers.begin(), mergers.end(),
                   [](const Merger& a, const Merger& b) { return a.cost < b.cost; });
  return mergers;
}

// Centres after some moves, each of which merges two clusters and splits a third.
struct Proposal {
  Centers centers;
  Index moves = 0;
  double hope = 0;
  bool sure = false;
};

// Pairs the best splits with the cheapest mergers, using each cluster once.
Proposal propose(const Solution& now, const std::vector<Split>& splits,
                 const std::vector<Merger>& mergers, Index most) {
  Proposal proposal{now.centers};
  std::vector<char> used(now.centers.size());
  auto first_free = mergers.begin();
  const auto is_free = [&](const Merger& m) {
    return used[m.cluster] == 0 && used[m.partner] == 0;
  };
  for (const Split& split : splits) {
    if (proposal.moves == most || split.gain == 0) break;
    if (used[split.cluster] != 0) continue;
    first_free = std::find_if(first_free, mergers.end(), is_free);
    used[split.cluster] = 1;
    const auto merger = std::find_if(first_free, mergers.end(), is_free);
    if (merger == mergers.end() || split.gain <= kHopedShareOfCost * merger->cost) {
      used[split.cluster] = 0;
      continue;
    }
    // The heavier cluster keeps its number.
    auto [kept, freed] = std::pair(merger->partner, merger->cluster);
    if (now.masses[freed] > now.masses[kept]) std::swap(kept, freed);
    double mass = now.masses[kept];
    if (mass > 0)
      proposal.centers.absorb(kept, mass, now.centers.view().row(freed), now.masses[freed]);
    Matrix<double> parts = split.means;
    proposal.centers.place(split.cluster, parts.row(0));
    proposal.centers.place(freed, parts.row(1));
    used[kept] = used[freed] = 1;
    ++proposal.moves;
    proposal.hope += split.gain - kHopedShareOfCost * merger->cost;
    proposal.sure = proposal.sure || split.gain > 2 * merger->cost;
  }
  return proposal;
}

// A K-means fit from new seeds. Each cluster takes the number of the present one with which it
// shares the most weight, as far as those last.
Centers fit_afresh(const Microclusters& micro, const Solution& now, Random& random, Team& team) {
  const Index k = now.centers.size();
  KMeansOptions options;
  static_cast<RunOptions&>(options) = team.nested();
  options.n_clusters = static_cast<int>(k);
  options.seed = random.below(Index{1} << 52);
  options.metric = now.centers.unit_length() ? Metric::kCosine : Metric::kEuclidean;
  options.sample_weight = micro.weights;
  options.refine = true;
  const KMeansResult fit = kmeans(micro.means.view(), options);

  std::map<std::pair<Label, Label>, double> shared;
  for (Index i = 0; i < micro.size(); ++i)
    shared[{fit.labels[i], now.labels[i]}] += micro.weights[i];
  std::vector<std::pair<std::pair<Label, Label>, double>> pairs(shared.begin(), shared.end());
  std::stable_sort(pairs.begin(), pairs.end(), [](auto a, auto b) { return a.second > b.second; });
  std::vector<Label> source(k, -1);
  std::vector<char> placed(k);
  for (const auto& [pair, weight] : pairs) {
    if (placed[pair.first] != 0 || source[pair.second] >= 0) continue;
    source[pair.second] = pair.first;
    placed[pair.first] = 1;
  }
  Matrix<double> points(0, fit.centers.cols);
  auto spare = placed.begin();
  for (Label c : source) {
    if (c < 0)
      c = static_cast<Label>((spare = std::find(spare, placed.end(), 0))++ - placed.begin());
    points.append_row(fit.centers.row(c));
  }
  return {std::move(points), now.centers.shape()};
}

}  // namespace

Refit refit(Microclusters& micro, Centers& centers, double loss_within, bool restart,
            Random& random, Team& team) {
  const Index k = centers.size();
  const auto rows = make_rows(micro.means.view(),
                              centers.unit_length() ? Metric::kCosine : Metric::kEuclidean, team);
  const Weights weights(micro.weights, micro.size(), 1);
  const double spare_bytes = spare_bytes_for(*rows);
  const auto screen = rows->screen({k, spare_bytes}, team);
  LocalPass pass(*rows, weights, make_grouped_assigner(*rows, *screen, {spare_bytes}, team), k,
                 team);

  const auto settle = [&](Centers start, double loss) {
    pass.forget_means();
    for (int step = 0; step < kMostSteps; ++step) {
      take_steps(pass, start, {1}, team);
      const double before = std::exchange(loss, least_loss(pass, start, team));
      if (before - loss <= kLeastStepGain * (loss_within + loss)) break;
    }
    std::vector<double> masses(k);
    for (Label c = 0; c < k; ++c) masses[c] = pass.count(c) > 0 ? pass.weight(c) : 0;
    return Solution{std::move(start), pass.sums().labels(), std::move(masses), loss};
  };

  const double first_loss =
      total_square(*rows, *rows->ruler(centers.view(), team), micro.clusters.data(), weights, team);
  Solution best = settle(std::move(centers), first_loss);
  if (restart && micro.size() > k) {
    Solution fresh = settle(fit_afresh(micro, best, random, team), INFINITY);
    if (fresh.loss < best.loss + kHandicap * std::min(loss_within, best.loss))
      best = std::move(fresh);
  }
  std::vector<Split> splits;
  std::vector<Merger> mergers;
  Index most = k;
  const Patience patience = patience_for(k);
  for (int failures = 0; failures < patience.failures;) {
    if (splits.empty()) {
      micro.clusters = best.labels;
      splits = list_splits(micro, best.centers, team);
      mergers = list_mergers(best, random, team);
    }
    Proposal proposal = propose(best, splits, mergers, most);
    if (!proposal.sure && proposal.hope <= kLeastHope * (loss_within + best.loss)) break;
    Solution tried = settle(std::move(proposal.centers), INFINITY);
    if (tried.loss >= best.loss - patience.least_gain * (loss_within + best.loss)) {
      ++failures;
      most = ceil_div(proposal.moves, 3);
      if (proposal.moves == 1) splits.erase(splits.begin());
    }
    if (tried.loss < best.loss) {
      best = std::move(tried);
      splits.clear();
    }
  }
  micro.clusters = best.labels;
  centers = std::move(best.centers);
  return {best.loss, mergers.empty() ? 0 : mergers[0].cost};
}

}  // namespace effclust
