// Building the graph of reconstructions, and placing rows in it.
#pragma once

#include <functional>
#include <memory>

#include "effclust/effective.hpp"
#include "effective/row_set.hpp"
#include "lasso/coder.hpp"

namespace effclust {

// Maps samples to the unit vectors that are coded. For walks, z = [x - mean, r] scaled to length 1,
// with r^2 the sum of the columns' variances: inner products of such rows follow the distances
// between the samples. The published variants only scale x.
class Lift {
 public:
  Lift(MatrixView<double> samples, Variant variant);

  [[nodiscard]] Index cols() const { return cols_ + (mean_.empty() ? 0 : 1); }
  void operator()(const double* sample, double* out) const;
  [[nodiscard]] Matrix<double> all(MatrixView<double> samples) const;

 private:
  Index cols_;
  std::vector<double> mean_;
  double radius_ = 1;
};

// Where a row stands: on a node, or a step away from some, with these chances.
struct Place {
  Index node = -1;
  Code steps;
};

// A graph's nodes, ready to code rows over. The graph must outlive this.
class Nodes {
 public:
  // Checks a graph that a caller has kept. About `points` rows will be coded.
  Nodes(const EffectiveGraph& graph, Index points, Team& team);

  // For a graph of samples: each node's reconstruction, and the lifted rows' inner products.
  [[nodiscard]] SparseMatrix reconstruct();
  [[nodiscard]] const Dictionary* dictionary() const {
    return coder_ ? &coder_->dictionary() : nullptr;
  }

  // Calls `visit(row, place)` for each row, in parallel. `cycles` is the cost of a visit.
  void place(const DenseRows<double>& rows, double cycles,
             const std::function<void(Index, const Place&)>& visit);

 private:
  void read_node(Index node, double* out) const;
  void complete(Code& code) const;
  [[nodiscard]] Index node_equal_to(Index row, const double* values) const;

  const EffectiveGraph& graph_;
  Team& team_;
  const Lift lift_;
  const Matrix<double> lifted_;
  LassoOptions lasso_;
  std::unique_ptr<Coder> coder_;  // Null for flows.
  RowSet known_;
};

// A graph on these rows of checked data, still without the weights of its samples.
EffectiveGraph outline_graph(const DenseRows<double>& rows, std::vector<Index> nodes,
                             GraphOptions options, Team& team);

// Checks the values, and refuses flows that are negative or not square.
DenseRows<double> training_rows(const Dataset& data, const GraphOptions& options, Team& team);

// Each node's weights on the other nodes, scaled to sum 1.
SparseMatrix transitions(const SparseMatrix& weights);

}  // namespace effclust
