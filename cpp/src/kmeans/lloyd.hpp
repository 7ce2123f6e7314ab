// Lloyd's iteration, with its rules for stopping and for empty clusters.
#pragma once

#include <functional>
#include <vector>

#include "effclust/matrix.hpp"
#include "kmeans/centers.hpp"

namespace effclust {

// A row that could found a cluster.
struct FarRow {
  Index row = 0;
  Label cluster = 0;
  double square = 0;  // To its own centre.
  std::vector<double> values;
};

struct Move {
  Index row = 0;
  Label cluster = 0;
};

// All that the iteration needs of the rows, wherever they are kept. Only rows of positive weight
// count here.
class Pass {
 public:
  virtual ~Pass() = default;

  // Gives each row to its nearest centre.
  virtual void assign(const Centers& centers) = 0;
  [[nodiscard]] virtual Index count(Label cluster) const = 0;
  // Up to `most` distinct rows that are not on their centre, farthest first, then by number.
  virtual std::vector<FarRow> farthest(const Centers& centers, Index most) = 0;
  // Counts these rows in other clusters, until the next `assign`.
  virtual void move(const std::vector<Move>& moves) = 0;
  // These two may be called for different clusters in parallel. The mean is of a cluster that is
  // not empty, and `take_change` is false if it is known to be the same as when last asked.
  virtual void mean(Label cluster, double* out) const = 0;
  virtual bool take_change(Label /*cluster*/) { return true; }
  // The weighted sum of squared distances to the assigned centres.
  virtual double loss(const Centers& centers) = 0;
};

struct Stopping {
  int max_iter = 0;
  double shift = 0;  // The summed squared shift at which centres have settled.
  std::function<bool(int iteration, const Centers&)> report;  // True stops.
};

struct Convergence {
  int iterations = 0;
  bool converged = false;
  int clusters_found = 0;
  bool stopped = false;  // By the report.
};

// Alternates assignment and update until the centres settle. On return, `pass` has assigned the
// rows to the centres as they stand, and no cluster is empty that could be filled.
Convergence lloyd(Pass& pass, Centers& centers, const Stopping& stop, Team& team);

// Its steps on their own, each of which ends with the update.
Convergence take_steps(Pass& pass, Centers& centers, const Stopping& stop, Team& team);

// Its last assignment on its own. It gives the number of clusters that hold rows.
int assign_and_fill(Pass& pass, Centers& centers);

}  // namespace effclust
