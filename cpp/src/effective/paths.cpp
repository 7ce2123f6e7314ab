#include "effective/paths.hpp"

#include <limits>
#include <queue>

namespace effclust {
namespace {

double length_for(double chance) { return 1 - std::log(chance); }

void cap(double* distances, Index count, double unreachable) {
  std::replace(distances, distances + count, std::numeric_limits<double>::infinity(), unreachable);
}

}  // namespace

// On a path, an edge may be taken either way, so the shorter direction serves both.
PathDistances::PathDistances(const EffectiveGraph& graph)
    : graph_(graph),
      direct_(graph.options.variant == Variant::kDirect),
      edges_(graph.nodes.size()) {
  const SparseMatrix chances = transitions(graph.weights);
  for (Index i = 0; i < chances.rows(); ++i) {
    chances.for_each_in_row(i, [&](Index j, double chance) {
      edges_[i].push_back({j, length_for(chance)});
      if (!direct_) edges_[j].push_back({i, length_for(chance)});
    });
  }
}

double PathDistances::cycles() const {
  const auto n = static_cast<double>(edges_.size());
  return direct_ ? n : 100 * n + 10 * static_cast<double>(graph_.weights.values.size());
}

// Dijkstra's algorithm.
void PathDistances::reach(const Place& place, double* out) const {
  std::fill_n(out, edges_.size(), INFINITY);
  using Entry = std::pair<double, Index>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> frontier;
  const auto arrive = [&](Index node, double distance, bool goes_on) {
    if (distance >= out[node]) return;
    out[node] = distance;
    if (goes_on) frontier.emplace(distance, node);
  };
  if (place.node >= 0) arrive(place.node, 0, true);
  for (Index s = 0; s < length(place.steps.rows); ++s) {
    arrive(place.steps.rows[s], length_for(place.steps.weights[s]), !direct_);
  }
  while (!frontier.empty()) {
    const auto [distance, node] = frontier.top();
    frontier.pop();
    if (distance > out[node]) continue;
    for (const Edge& edge : edges_[node]) arrive(edge.to, distance + edge.length, !direct_);
  }
}

void PathDistances::from(const Place& place, double* out) const {
  reach(place, out);
  cap(out, length(edges_), graph_.unreachable);
}

double PathDistances::between_all(double* out, Team& team) const {
  const Index n = length(edges_);
  std::vector<double> farthest(n);
  team.for_ranges(n, cycles(), [&](Range nodes, int /*worker*/) {
    Buffer<double> scratch(out == nullptr ? n : 0);
    for (Index i = nodes.begin; i < nodes.end; ++i) {
      double* row = out == nullptr ? scratch.data() : out + i * n;
      reach({i, {}}, row);
      for (Index j = 0; j < n; ++j) {
        if (row[j] < INFINITY) farthest[i] = std::max(farthest[i], row[j]);
      }
    }
  });
  const double unreachable = direct_ ? length_for(std::numeric_limits<double>::epsilon())
                                     : 1 + *std::max_element(farthest.begin(), farthest.end());
  if (out != nullptr) cap(out, n * n, unreachable);
  return unreachable;
}

}  // namespace effclust
