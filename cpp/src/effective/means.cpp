#include "effective/means.hpp"

#include "kmeans/seeding.hpp"
#include "medoids/pam.hpp"

namespace effclust {
namespace {

// Means that agree this closely differ by the order of their sums.
constexpr double kTie = 1e-12;

// Each row's summed distance to each cluster, kept current as rows move.
class MeanDistances {
 public:
  MeanDistances(const Table<double>& table, Index k, Team& team)
      : table_(table), team_(team), labels_(table.size, -1), sizes_(k), sums_(k, table.size) {}

  // Takes on `labels`, and gives the labels that one step from them leads to.
  std::vector<Label> step_from(const std::vector<Label>& labels) {
    std::vector<Index> moved;
    for (Index j = 0; j < table_.size; ++j) {
      if (labels[j] == labels_[j]) continue;
      moved.push_back(j);
      ++sizes_[labels[j]];
      if (labels_[j] >= 0) --sizes_[labels_[j]];
    }
    std::vector<Label> next = labels;
    const auto cycles = static_cast<double>(length(moved) + 2 * sums_.rows);
    const Index block = std::min<Index>(1024, ceil_div(table_.size, team_.size()));
    team_.for_blocks(table_.size, block, cycles, [&](Range rows, int /*worker*/) {
      for (const Index j : moved) {
        add_column(j, +1, labels[j], rows);
        if (labels_[j] >= 0) add_column(j, -1, labels_[j], rows);
      }
      choose(rows, next);
    });
    labels_ = labels;
    return next;
  }

  [[nodiscard]] double cost() const {
    double total = 0;
    for (Index i = 0; i < table_.size; ++i) total += mean(i, labels_[i]);
    return total;
  }

 private:
  [[nodiscard]] double mean(Index row, Label cluster) const {
    return sums_.row(cluster)[row] / sizes_[cluster];
  }

  void add_column(Index j, double sign, Label cluster, Range rows) {
    double* sums = sums_.row(cluster);
    if (table_.symmetric) {
      const double* column = table_.row(j);
      for (Index i = rows.begin; i < rows.end; ++i) sums[i] += sign * column[i];
    } else {
      for (Index i = rows.begin; i < rows.end; ++i) sums[i] += sign * table_.row(i)[j];
    }
  }

  void choose(Range rows, std::vector<Label>& labels) const {
    std::vector<double> bars(rows.size());
    for (Index i = rows.begin; i < rows.end; ++i) bars[i - rows.begin] = mean(i, labels[i]);
    for (Label c = 0; c < sums_.rows; ++c) {
      const double* sums = sums_.row(c);
      const double limit = sizes_[c] * (1 - kTie);
      for (Index i = rows.begin; i < rows.end; ++i) {
        if (sums[i] >= bars[i - rows.begin] * limit) continue;
        bars[i - rows.begin] = mean(i, c);
        labels[i] = c;
      }
    }
  }

  const Table<double>& table_;
  Team& team_;
  std::vector<Label> labels_;
  std::vector<double> sizes_;
  Matrix<double> sums_;
};

}  // namespace

std::vector<Label> nearest_seeds(const Table<double>& table, const std::vector<Index>& seeds) {
  std::vector<Label> labels(table.size);
  std::vector<double> least(table.size, INFINITY);
  std::vector<double> column(table.size);
  for (Label c = 0; c < length(seeds); ++c) {
    table.column(seeds[c], column.data());
    column[seeds[c]] = -1;
    for (Index i = 0; i < table.size; ++i) {
      if (column[i] < least[i]) labels[i] = c;
      least[i] = std::min(least[i], column[i]);
    }
  }
  return labels;
}

std::vector<Index> spread_seeds(const Table<double>& table, Index count, Random& random,
                                Team& team) {
  const std::vector<double> weights(table.size, 1);
  std::vector<Index> seeds = plusplus_on_table(table, weights, count, 2, random, team);
  draw_rows(table.size, {}, count, random, seeds);
  return seeds;
}

Labelling descend(const Table<double>& table, const std::vector<Index>& seeds, int max_iter,
                  const Report& report, Team& team) {
  const Index k = length(seeds);
  MeanDistances distances(table, k, team);
  Labelling now{nearest_seeds(table, seeds)};
  std::vector<Label> before;
  for (bool ended = false;;) {
    std::vector<Label> next = distances.step_from(now.labels);
    if (ended || now.iterations == max_iter) break;
    ended = report(++now.iterations);
    if (next == now.labels || next == before || count_clusters(next, k) < k) break;
    before = std::exchange(now.labels, std::move(next));
  }
  now.cost = distances.cost();
  return now;
}

}  // namespace effclust
