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
  // These may be called in parallel for different clusters, which must not be empty. The scatter is
  // the weighted sum of squared distances to the mean. `take_change` is false if the mean is known
  // to be the same as when last asked.
  [[nodiscard]] virtual double weight(Label cluster) const = 0;
  [[nodiscard]] virtual double scatter(Label cluster) const = 0;
  virtual void mean(Label cluster, double* out) const = 0;
  virtual bool take_change(Label /*cluster*/) { return true; }
  // The weighted sum of squared distances to the assigned centres.
  virtual double loss(const Centers& centers) = 0;
  // For a fit that leaves clusters empty. It refuses rows that only seem to be duplicates, because
  // their weights or their differences underflow.
  virtual void require_true_duplicates(const Centers& centers) = 0;
};

// A fit ends when the centres' summed squared shift is small, unless the next step would still take
// more than the share `gain` off the loss. The shift alone is not enough: it is compared with the
// data's variance, which one outlier or one dominant column can inflate without limit.
struct Stopping {
  int max_iter = 0;
  double shift = 0;
  double gain = 0;
  std::function<bool(int iteration, const Centers&)> report{};  // True stops.
};

// That share for a given `tol`. Ordinary data meets it long before the shift is small.
inline double gain_for(double tol) { return 10 * tol; }

// The weighted loss of the clusters as last assigned, if each centre were at its best.
double least_loss(const Pass& pass, const Centers& centers, Team& team);

struct Convergence {
  int iterations = 0;
  bool converged = false;
  int clusters_found = 0;
  bool stopped = false;   // By the report.
  bool assigned = false;  // The rows have met the centres since those last moved.
};

// Alternates assignment and update until the centres settle. On return, `pass` has assigned the
// rows to the centres as they stand, and no cluster is empty that could be filled.
Convergence lloyd(Pass& pass, Centers& centers, const Stopping& stop, Team& team);

// Its steps on their own, without the last assignment.
Convergence take_steps(Pass& pass, Centers& centers, const Stopping& stop, Team& team);

// Its last assignment on its own. It gives the number of clusters that hold rows.
int assign_and_fill(Pass& pass, Centers& centers);

}  // namespace effclust
