// The distance that sums over all walks: K = inv(diag(A 1) - gamma A) for A = P + P', and
// D_ij = -ln(K_ij / sqrt(K_ii K_jj)).
#pragma once

#include <vector>

#include "effective/graph.hpp"

namespace effclust {

// An undirected edge of A. Edges between the same nodes add up.
struct Link {
  Index a = 0;
  Index b = 0;
  double weight = 0;
};

// The edges of P + P'. With a dictionary, small components are joined to their most similar row.
std::vector<Link> links_of(const SparseMatrix& weights, const Dictionary* dictionary);

// Writes K, n x n, and gives the distance that stands for "unreachable".
double walk_kernel(const std::vector<Link>& links, Index n, double* kernel, Team& team);

class WalkDistances {
 public:
  WalkDistances(MatrixView<double> kernel, double unreachable);

  // The distances from a place to every node.
  void from(const Place& place, double* out) const;
  // Overwrites K, which is `kernel`, with D.
  void replace_kernel(double* kernel, Team& team) const;

 private:
  [[nodiscard]] double distance(double walks, double half_logs) const;

  MatrixView<double> kernel_;
  double unreachable_;
  std::vector<double> half_logs_;  // Of K's diagonal.
};

}  // namespace effclust
