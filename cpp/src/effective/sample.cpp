#include "effective/sample.hpp"

#include "effective/row_set.hpp"

namespace effclust {
namespace {

class SeenRows {
 public:
  SeenRows(const DenseRows<double>& rows, Team& team)
      : rows_(rows),
        team_(team),
        values_(rows.cols()),
        set_(rows.cols(), [&rows](Index row, double* out) { rows.read(row, out); }) {}

  // The first row seen that equals this one, which is now seen too.
  Index twin(Index row) {
    if (row % kBatch == 0) team_.checkpoint();
    rows_.read(row, values_.data());
    return set_.add(row, values_.data());
  }

 private:
  const DenseRows<double>& rows_;
  Team& team_;
  std::vector<double> values_;
  RowSet set_;
};

}  // namespace

std::vector<Index> first_equals(const DenseRows<double>& rows, Team& team) {
  SeenRows seen(rows, team);
  std::vector<Index> firsts(rows.size());
  for (Index row = 0; row < rows.size(); ++row) firsts[row] = seen.twin(row);
  return firsts;
}

std::vector<Index> sample_rows(const Dataset& data, Index most, bool distinct, Random& random,
                               Team& team) {
  const DenseRows<double> rows(data, Metric::kEuclidean, team);
  const Index n = rows.size();
  const std::vector<Index> order = n <= most ? indices({0, n}) : random.distinct(n, n);
  SeenRows seen(rows, team);
  std::vector<Index> kept;
  for (Index i = 0; i < n && length(kept) < most; ++i) {
    if (!distinct || seen.twin(order[i]) == order[i]) kept.push_back(order[i]);
  }
  std::sort(kept.begin(), kept.end());
  return kept;
}

}  // namespace effclust
