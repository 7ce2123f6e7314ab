// Writes points as sparse sums of a dictionary's rows.
#pragma once

#include <memory>
#include <vector>

#include "lasso/working_set.hpp"

namespace effclust {

struct Code {
  std::vector<Index> rows;  // Rising.
  std::vector<double> weights;
  Neighbor closest{-1, 0};  // The row of largest inner product, if the search was by neighbours.
  bool converged = true;
};

class Coder {
 public:
  // `points` is about how many will be coded. The rows and options must outlive this.
  Coder(MatrixView<double> rows, const LassoOptions& options, Index points, Team& team);

  [[nodiscard]] const Dictionary& dictionary() const { return dictionary_; }
  [[nodiscard]] double cycles_per_point() const;
  // How many points `code` takes at a time.
  [[nodiscard]] Index batch_size() const { return batch_size_; }

  // Codes some points, on a worker of the team. If they are the dictionary's own rows from `own`
  // on, none uses itself; otherwise `own` is negative.
  void code(const double* const* points, int count, Index own, int worker, Code* codes);

  // Codes each of the dictionary's rows over the others.
  std::vector<Code> code_own_rows();

 private:
  struct Worker {
    explicit Worker(const Coder& coder);
    std::vector<WorkingSet> sets;
    std::vector<Neighbor> neighbors;
    std::unique_ptr<NeighborSearch::Estimates> estimates;
    Buffer<double> residuals;
    Buffer<double> correlations;
    Buffer<double> magnitudes;
  };

  void code_over_neighbors(const double* const* points, int count, Index own, Worker& worker,
                           Code* codes) const;
  void code_over_all(const double* const* points, int count, Index own, Worker& worker,
                     Code* codes) const;
  void correlate(const double* const* points, Index own, const std::vector<int>& open,
                 Worker& worker) const;
  bool advance(double* correlations, Index own, bool first, WorkingSet& set, Worker& worker,
               Code& code) const;

  const LassoOptions& options_;
  Team& team_;
  const Dictionary dictionary_;
  const Index batch_size_;
  std::unique_ptr<NeighborSearch> search_;
  PerWorker<Worker> workers_;
};

SparseMatrix to_matrix(const std::vector<Code>& codes, Index cols);

}  // namespace effclust
