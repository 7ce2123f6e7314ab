#include "effective/merge.hpp"

namespace effclust {
namespace {

constexpr int kTries = 10;

// The graph with each cluster drawn together into one node.
class ClusterGraph {
 public:
  ClusterGraph(const std::vector<Link>& links, const std::vector<Label>& labels, Index count)
      : ties_(count, count), volumes_(count), alive_(indices({0, count})), owners_(alive_) {
    for (const Link& link : links) {
      const Label a = labels[link.a];
      const Label b = labels[link.b];
      ties_.row(a)[b] += link.weight;
      ties_.row(b)[a] += link.weight;
      volumes_[a] += link.weight;
      volumes_[b] += link.weight;
    }
  }

  [[nodiscard]] double normalized_cut() const {
    double cut = 0;
    for (const Index a : alive_) cut += 1 - kept_share(a);
    return cut;
  }

  // Joins the pair that lowers the normalised cut most, until `k` remain.
  void merge_down_to(Index k, Team& team) {
    std::vector<double> shares(volumes_.size());
    while (length(alive_) > k) {
      team.checkpoint();
      for (const Index a : alive_) shares[a] = kept_share(a);
      Link best{0, 0, -HUGE_VAL};
      for (auto a = alive_.begin(); a != alive_.end(); ++a) {
        for (auto b = a + 1; b != alive_.end(); ++b) {
          const double inside = ties_.row(*a)[*a] + ties_.row(*b)[*b] + 2 * ties_.row(*a)[*b];
          const double gain = share(inside, volumes_[*a] + volumes_[*b]) - shares[*a] - shares[*b];
          if (gain > best.weight) best = {*a, *b, gain};
        }
      }
      join(best.a, best.b);
    }
  }

  // The merged cluster, numbered from 0, of each of the first clusters.
  [[nodiscard]] Label merged(Label first) const {
    return static_cast<Label>(std::lower_bound(alive_.begin(), alive_.end(), owners_[first]) -
                              alive_.begin());
  }

 private:
  // Nothing leaves a cluster without edges.
  static double share(double inside, double volume) { return volume > 0 ? inside / volume : 1; }
  [[nodiscard]] double kept_share(Index a) const { return share(ties_.row(a)[a], volumes_[a]); }

  void join(Index a, Index b) {
    for (const Index c : alive_) ties_.row(a)[c] += ties_.row(b)[c];
    for (const Index c : alive_) ties_.row(c)[a] += ties_.row(c)[b];
    volumes_[a] += volumes_[b];
    alive_.erase(std::find(alive_.begin(), alive_.end(), b));
    std::replace(owners_.begin(), owners_.end(), b, a);
  }

  Matrix<double> ties_;
  std::vector<double> volumes_;
  std::vector<Index> alive_;
  std::vector<Index> owners_;
};

Index smallest_cluster(const std::vector<Label>& labels, Index k) {
  std::vector<Index> sizes(k);
  for (const Label label : labels) ++sizes[label];
  return *std::min_element(sizes.begin(), sizes.end());
}

}  // namespace

double normalized_cut(const std::vector<Link>& links, const std::vector<Label>& labels, Index k) {
  return ClusterGraph(links, labels, k).normalized_cut();
}

std::vector<Label> split_and_merge(const NodeGraph& nodes, Index k, double bar, int max_iter,
                                   Random& random, Team& team) {
  const auto& [table, links, sampled] = nodes;
  const Index n = table.size;
  const Index pieces = std::min(2 * k + 16, n / 4);
  if (pieces <= k || k == 1) return {};
  // Cutting off a few outliers is always cheap. In a sample, a few nodes stand for many rows.
  const Index fewest_rows = std::clamp<Index>(ceil_div(n, 10 * k), 15, sampled ? 30 : n + 15);
  std::vector<Label> labels;
  for (int attempt = 0; attempt < kTries; ++attempt) {
    std::vector<Label> tried =
        descend(table, spread_seeds(table, pieces, random, team), max_iter, keep_going, team)
            .labels;
    ClusterGraph graph(links, tried, pieces);
    graph.merge_down_to(k, team);
    for (Label& label : tried) label = graph.merged(label);
    if (graph.normalized_cut() >= bar || smallest_cluster(tried, k) < fewest_rows) continue;
    bar = graph.normalized_cut();
    labels = std::move(tried);
  }
  return labels;
}

}  // namespace effclust
