// Medoids with the true labels and loss of all rows, and the steps that need no table.
#pragma once

#include <vector>

#include "distance/space.hpp"
#include "runtime/random.hpp"

namespace effclust {

template <class T>
class Partition {
 public:
  // A medoid that no row is nearest to moves to the farthest row, while there is one.
  Partition(const Space<T>& space, VectorView<double> weights, std::vector<Index> medoids);

  [[nodiscard]] const std::vector<Index>& medoids() const { return medoids_; }
  [[nodiscard]] const Nearest& nearest() const { return nearest_; }
  [[nodiscard]] double loss() const { return loss_; }
  // Each cluster's rows of positive weight.
  [[nodiscard]] const std::vector<std::vector<Index>>& members() const { return members_; }

  // Each cluster's most central row; a medoid stays unless another row is better. With `random`,
  // only the rows that look best on samples of the cluster are measured against all of it.
  [[nodiscard]] std::vector<Index> central_rows(Random* random) const;

 private:
  void assign();
  bool fill_empty();
  void add_costs(const Space<T>& space, const std::vector<Index>& rows,
                 const std::vector<Index>& candidates, std::vector<double>& totals) const;
  [[nodiscard]] std::vector<Index> shortlist(const Space<T>& space,
                                             const std::vector<Index>& shuffled,
                                             std::vector<Index> candidates) const;

  const Space<T>* space_;
  VectorView<double> weights_;
  std::vector<Index> medoids_;
  Nearest nearest_{0};
  std::vector<std::vector<Index>> members_;
  double loss_ = 0;
};

}  // namespace effclust
