#include "effective/sample.hpp"

#include "distance/assigner.hpp"
#include "effclust/kmeans.hpp"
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

// A random key for each row, by which rare groups come early. Under a rough K-means, such a group
// is either a small cluster or far from all of them. Other rows keep equal chances, because the
// walk distance needs the data's own density.
std::vector<double> favour_rare_rows(const Dataset& data, Index k, Index most, Random& random,
                                     Team& team) {
  constexpr int kRoughSteps = 10;
  constexpr Index kRowsBetweenChecks = 1 << 16;
  // A row is favoured once its cluster is this many times smaller, or its loss larger, than usual.
  constexpr double kUnusual = 3;
  const auto rows = make_rows(data, Metric::kEuclidean, team);
  const Index n = rows->size();
  const Matrix<double> some = rows->gather(random.distinct(n, most));
  KMeansOptions rough;
  static_cast<RunOptions&>(rough) = team.nested();
  rough.n_clusters = static_cast<int>(k);
  rough.seed = random.below(n);
  rough.max_iter = kRoughSteps;
  const Matrix<double> centers = kmeans(some.view(), rough).centers;

  const std::vector<Label> labels = nearest(*rows, centers, team);
  const std::vector<double> losses = own_squares(*rows, centers, labels.data(), team);
  const double loss = std::accumulate(losses.begin(), losses.end(), 0.0);
  std::vector<double> sizes(k);
  for (const Label label : labels) ++sizes[label];
  // Each row waits an exponential time at the rate of its chance.
  std::vector<double> earliness(n);
  for (Index row = 0; row < n; ++row) {
    if (row % kRowsBetweenChecks == 0) team.checkpoint();
    const double rarity =
        static_cast<double>(n) * std::max(1 / (static_cast<double>(k) * sizes[labels[row]]),
                                          std::isnormal(loss) ? losses[row] / loss : 0);
    const double chance = std::max(1.0, rarity / kUnusual);
    earliness[row] = std::log1p(-random.uniform()) / chance;
  }
  return earliness;
}

}  // namespace

std::vector<Index> first_equals(const DenseRows<double>& rows, Team& team) {
  SeenRows seen(rows, team);
  std::vector<Index> firsts(rows.size());
  for (Index row = 0; row < rows.size(); ++row) firsts[row] = seen.twin(row);
  return firsts;
}

std::vector<Index> sample_rows(const Dataset& data, Index k, Index most, bool distinct,
                               Random& random, Team& team) {
  const DenseRows<double> rows(data, Metric::kEuclidean, team);
  const Index n = rows.size();
  std::vector<double> earliness =
      n <= most ? std::vector<double>(n) : favour_rare_rows(data, k, most, random, team);
  SeenRows seen(rows, team);
  std::vector<Index> kept;
  // Only as many rows are put in order as it takes, and no more at once than can be cancelled.
  constexpr Index kMostAtOnce = 1 << 20;
  for (Index taken = 0; taken < n && length(kept) < most;) {
    const Index count = std::min(n - taken, std::min(most + 7 * taken, kMostAtOnce));
    for (const Index row : greatest(earliness, count)) {
      earliness[row] = -HUGE_VAL;
      if (length(kept) < most && (!distinct || seen.twin(row) == row)) kept.push_back(row);
    }
    taken += count;
    team.checkpoint();
  }
  std::sort(kept.begin(), kept.end());
  return kept;
}

}  // namespace effclust
