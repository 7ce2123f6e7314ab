#include "effective/graph.hpp"

#include "distance/pairwise.hpp"
#include "distance/space.hpp"
#include "runtime/checks.hpp"

namespace effclust {
namespace {

// Spreads a code over several neighbours, where the L1 norm alone would pick one or two.
constexpr double kWalkRidge = 0.3;
constexpr double kLeastProduct = 1e-12;

// The dimension of the data near its rows, by maximum likelihood from the distances to their
// neighbours (Levina and Bickel, "Maximum Likelihood Estimation of Intrinsic Dimension").
double local_dimension(MatrixView<double> points, Index neighbors, Team& team) {
  const DenseRows<double> rows(points, Metric::kEuclidean, team);
  Matrix<double> distances(points.rows, points.rows);
  pairwise(rows, rows, Metric::kEuclidean, team, distances.row(0), points.rows);
  double logs = 0;
  for (Index i = 0; i < points.rows; ++i) {
    double* row = distances.row(i);
    std::partial_sort(row, row + neighbors + 1, row + points.rows);
    for (Index j = 1; j < neighbors; ++j)
      logs += row[j] > 0 ? std::log(row[neighbors] / row[j]) : 0;
  }
  return static_cast<double>(points.rows * (neighbors - 1)) / logs;
}

// Thirty neighbours average out noise. But on a curve or a surface that few rows cover, they reach
// across to the next one.
int choose_neighbors(MatrixView<double> samples, Team& team) {
  constexpr Index kMost = 30;
  constexpr Index kFewest = 9;
  constexpr Index kRowsPerNeighbor = 35;
  constexpr double kThin = 2.5;
  const Index usual = std::clamp<Index>(samples.rows - 1, 1, kMost);
  const Index few = std::max(kFewest, samples.rows / kRowsPerNeighbor);
  return static_cast<int>(few < usual && local_dimension(samples, kFewest, team) < kThin ? few
                                                                                         : usual);
}

void scale_to_sum_one(std::vector<double>& weights) {
  if (weights.empty()) return;
  // Dividing by the largest first keeps the sum finite.
  const double largest = *std::max_element(weights.begin(), weights.end());
  double total = 0;
  for (double& weight : weights) total += weight /= largest;
  for (double& weight : weights) weight /= total;
}

Code flows_as_code(const double* flows, Index count) {
  Code code;
  for (Index j = 0; j < count; ++j) {
    if (flows[j] == 0) continue;
    code.rows.push_back(j);
    code.weights.push_back(flows[j]);
  }
  return code;
}

MatrixView<double> checked_samples(const EffectiveGraph& graph) {
  const Index n = length(graph.nodes);
  const SparseMatrix& weights = graph.weights;
  const bool samples_fit =
      graph.options.flows || (graph.samples.rows == n && graph.samples.cols > 0);
  const bool weights_fit =
      weights.rows() == 0 || (weights.rows() == n && weights.offsets[0] == 0 &&
                              std::is_sorted(weights.offsets.begin(), weights.offsets.end()) &&
                              weights.offsets[n] == length(weights.columns) &&
                              weights.columns.size() == weights.values.size() &&
                              std::all_of(weights.columns.begin(), weights.columns.end(),
                                          [n](Index j) { return Range{0, n}.contains(j); }));
  require(n > 0 && samples_fit && weights_fit, "The graph's arrays do not belong together.");
  return graph.samples;
}

}  // namespace

Lift::Lift(MatrixView<double> samples, Variant variant) : cols_(samples.cols) {
  if (variant != Variant::kWalk || samples.rows == 0) return;
  const auto n = static_cast<double>(samples.rows);
  // Offsets from the first row keep a constant column's mean exact.
  mean_.resize(cols_);
  for (Index i = 0; i < samples.rows; ++i) {
    for (Index j = 0; j < cols_; ++j) mean_[j] += samples.row(i)[j] - samples.row(0)[j];
  }
  for (Index j = 0; j < cols_; ++j) mean_[j] = samples.row(0)[j] + mean_[j] / n;
  std::vector<double> offset(cols_);
  std::vector<double> lengths(samples.rows);
  for (Index i = 0; i < samples.rows; ++i) {
    std::transform(samples.row(i), samples.row(i + 1), mean_.begin(), offset.begin(), std::minus());
    lengths[i] = length_of(offset.data(), cols_) / std::sqrt(n);
  }
  if (const double radius = length_of(lengths.data(), samples.rows); radius > 0) radius_ = radius;
}

void Lift::operator()(const double* sample, double* out) const {
  if (mean_.empty()) {
    std::copy_n(sample, cols_, out);
  } else {
    std::transform(sample, sample + cols_, mean_.begin(), out, std::minus());
    out[cols_] = radius_;
  }
  normalize(out, cols());
}

Matrix<double> Lift::all(MatrixView<double> samples) const {
  Matrix<double> lifted(samples.rows, cols());
  for (Index i = 0; i < samples.rows; ++i) (*this)(samples.row(i), lifted.row(i));
  return lifted;
}

Nodes::Nodes(const EffectiveGraph& graph, Index points, Team& team)
    : graph_(graph),
      team_(team),
      lift_(checked_samples(graph), graph.options.variant),
      lifted_(lift_.all(graph.samples)),
      known_(graph.options.flows ? length(graph.nodes) : graph.samples.cols,
             [this](Index node, double* out) { read_node(node, out); }) {
  std::vector<double> values(known_.cols());
  for (Index node = 0; node < length(graph.nodes); ++node) {
    read_node(node, values.data());
    known_.add(node, values.data());
  }
  if (graph.options.flows) return;
  lasso_.alpha = graph.options.alpha;
  lasso_.n_neighbors = graph.options.n_neighbors;
  lasso_.tol = 0;
  lasso_.relative = graph.options.variant == Variant::kWalk;
  lasso_.ridge = lasso_.relative ? kWalkRidge : 0;
  coder_ = std::make_unique<Coder>(lifted_, lasso_, points, team);
}

void Nodes::read_node(Index node, double* out) const {
  if (!graph_.options.flows) {
    std::copy_n(graph_.samples.row(node), graph_.samples.cols, out);
    return;
  }
  std::fill_n(out, graph_.nodes.size(), 0.0);
  graph_.weights.for_each_in_row(node, [out](Index j, double flow) { out[j] = flow; });
}

// A walker must be able to leave each row.
void Nodes::complete(Code& code) const {
  if (graph_.options.variant != Variant::kWalk || code.closest.row < 0) return;
  if (code.closest.product > kLeastProduct && !code.rows.empty()) return;
  code.rows = {code.closest.row};
  code.weights = {1};
}

SparseMatrix Nodes::reconstruct() {
  std::vector<Code> codes = coder_->code_own_rows();
  for (Code& code : codes) complete(code);
  return to_matrix(codes, length(codes));
}

// Where several nodes are equal, the training data itself still gets each row's own.
Index Nodes::node_equal_to(Index row, const double* values) const {
  const Index node = known_.find(values);
  if (node < 0) return node;
  const auto own = std::lower_bound(graph_.nodes.begin(), graph_.nodes.end(), row);
  if (own == graph_.nodes.end() || *own != row) return node;
  return known_.equals(own - graph_.nodes.begin(), values) ? own - graph_.nodes.begin() : node;
}

void Nodes::place(const DenseRows<double>& rows, double cycles,
                  const std::function<void(Index, const Place&)>& visit) {
  require(rows.cols() == known_.cols(), "X has ", rows.cols(), " features, but the graph has ",
          known_.cols(), ".");
  const Index batch_size = coder_ ? coder_->batch_size() : kBatch;
  cycles += coder_ ? coder_->cycles_per_point() : rows.cycles();
  PerWorker<Matrix<double>> lifted(team_);
  team_.for_blocks(rows.size(), batch_size, cycles, [&](Range batch, int worker) {
    const DenseRows<double>::Fetched fetched(rows, batch);
    Matrix<double>& points = lifted.get(worker, batch_size, lift_.cols());
    const double* pointers[kBatch];
    Index waiting[kBatch];
    Code codes[kBatch];
    int count = 0;
    for (Index row = batch.begin; row < batch.end; ++row) {
      const double* values = fetched.data()[row - batch.begin];
      if (const Index node = node_equal_to(row, values); node >= 0) {
        visit(row, {node, {}});
        continue;
      }
      if (coder_) {
        rows.require_finite(length_of(values, rows.cols()));
        lift_(values, points.row(count));
        pointers[count] = points.row(count);
      } else {
        require_costs(values, rows.cols(), row);
        codes[count] = flows_as_code(values, rows.cols());
      }
      waiting[count++] = row;
    }
    if (coder_ && count > 0) coder_->code(pointers, count, -1, worker, codes);
    for (int i = 0; i < count; ++i) {
      complete(codes[i]);
      scale_to_sum_one(codes[i].weights);
      visit(waiting[i], {-1, std::move(codes[i])});
    }
  });
}

EffectiveGraph outline_graph(const DenseRows<double>& rows, std::vector<Index> nodes,
                             GraphOptions options, Team& team) {
  const Index n = length(nodes);
  EffectiveGraph graph{options, std::move(nodes), {}, {}, 0};
  graph.weights.cols = n;
  if (options.flows) {
    std::vector<double> flows(n);
    for (Index row = 0; row < n; ++row) {
      rows.read(row, flows.data());
      require_costs(flows.data(), n, row);
      const Code code = flows_as_code(flows.data(), n);
      graph.weights.append_row(code.rows, code.weights);
    }
    return graph;
  }
  graph.samples = rows.gather(graph.nodes);
  if (options.variant == Variant::kWalk && options.n_neighbors == 0) {
    graph.options.n_neighbors = choose_neighbors(graph.samples, team);
  }
  return graph;
}

DenseRows<double> training_rows(const Dataset& data, const GraphOptions& options, Team& team) {
  DenseRows<double> rows(data, Metric::kEuclidean, team);
  require(!options.flows || rows.size() == rows.cols(),
          "A precomputed graph must be square, but its shape is (", rows.size(), ", ", rows.cols(),
          ").");
  require(options.flows || options.alpha < 1, "alpha=", options.alpha,
          " must be below 1, where no row is built from any other.");
  if (!options.flows) rows.require_all_finite(team);
  return rows;
}

SparseMatrix transitions(const SparseMatrix& weights) {
  SparseMatrix chances;
  chances.cols = weights.cols;
  for (Index i = 0; i < weights.rows(); ++i) {
    Code code;
    weights.for_each_in_row(i, [&](Index j, double weight) {
      if (j == i) return;
      code.rows.push_back(j);
      code.weights.push_back(weight);
    });
    scale_to_sum_one(code.weights);
    chances.append_row(code.rows, code.weights);
  }
  return chances;
}

}  // namespace effclust
