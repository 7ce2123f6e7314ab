// Effective distances as a matrix.
#include "effclust/effective.hpp"
#include "effective/paths.hpp"
#include "effective/sample.hpp"
#include "effective/walks.hpp"
#include "runtime/checks.hpp"
#include "runtime/limits.hpp"

namespace effclust {
namespace {

constexpr const char* kWayOut = "Pass fewer rows, or cluster with EKMeans, which samples them.";

// Grown a row at a time, because zeroing gigabytes at once could not be cancelled.
Matrix<double> square_of_zeros(Index n, Team& team) {
  const std::vector<double> zeros(n);
  Matrix<double> matrix(0, n);
  matrix.values.reserve(n * n);
  while (matrix.rows < n) {
    team.checkpoint();
    matrix.append_row(zeros.data());
  }
  return matrix;
}

}  // namespace

EffectiveDistance fit_effective_distance(const Dataset& data, const GraphOptions& graph,
                                         const RunOptions& options) {
  Team team(options);
  const DenseRows<double> rows = training_rows(data, graph, team);
  const bool walks = graph.variant == Variant::kWalk;
  EffectiveDistance fit;
  fit.node_of = walks && !graph.flows ? first_equals(rows, team) : indices({0, rows.size()});
  std::vector<Index> kept;
  for (Index row = 0; row < rows.size(); ++row) {
    const Index first = fit.node_of[row];
    fit.node_of[row] = first == row ? length(kept) : fit.node_of[first];
    if (first == row) kept.push_back(row);
  }
  const Index n = length(kept);
  require_room_for_matrix<double>(n, kWayOut);

  fit.graph = outline_graph(rows, std::move(kept), graph, team);
  Nodes nodes(fit.graph, n, team);
  if (!graph.flows) fit.graph.weights = nodes.reconstruct();
  if (walks) {
    fit.kernel = square_of_zeros(n, team);
    fit.graph.unreachable =
        walk_kernel(links_of(fit.graph.weights, nodes.dictionary()), n, fit.kernel.row(0), team);
  } else {
    fit.graph.unreachable = PathDistances(fit.graph).between_all(nullptr, team);
  }
  return fit;
}

void effective_distances(const EffectiveGraph& graph, VectorView<Index> node_of,
                         MatrixView<double> kernel, const Dataset& data, double* out,
                         const RunOptions& options) {
  require_output(out);
  Team team(options);
  const DenseRows<double> rows(data, Metric::kEuclidean, team);
  const Index n = length(graph.nodes);
  const bool walks = graph.options.variant == Variant::kWalk;
  const auto is_node = [n](Index node) { return Range{0, n}.contains(node); };
  require(std::all_of(node_of.begin(), node_of.end(), is_node) &&
              (!walks || (kernel.rows == n && kernel.cols == n)),
          "The kernel and the graph do not belong together.");

  Nodes nodes(graph, rows.size(), team);
  const auto write = [&](const auto& distances) {
    nodes.place(rows, 30 * static_cast<double>(n), [&](Index row, const Place& place) {
      Buffer<double> to_nodes(n);
      distances.from(place, to_nodes.data());
      for (Index j = 0; j < node_of.size; ++j) out[row * node_of.size + j] = to_nodes[node_of[j]];
    });
  };
  walks ? write(WalkDistances(kernel, graph.unreachable)) : write(PathDistances(graph));
}

Matrix<double> effective_distance(const Dataset& data, const GraphOptions& graph,
                                  const RunOptions& options) {
  const Index n = shape_of(data).rows;
  require_room_for_matrix<double>(n, kWayOut);
  const EffectiveDistance fit = fit_effective_distance(data, graph, options);
  Team team(options);
  Matrix<double> distances = square_of_zeros(n, team);
  effective_distances(fit.graph, fit.node_of, fit.kernel, data, distances.row(0), options);
  return distances;
}

}  // namespace effclust
