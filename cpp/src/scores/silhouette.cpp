#include "effclust/silhouette.hpp"

#include <Eigen/Core>
#include <utility>

#include "distance/pairwise.hpp"
#include "distance/space.hpp"
#include "runtime/checks.hpp"

namespace effclust {
namespace {

// The rows in the order of their labels, and what is known so far of each one's a and b. Rows are
// named by their place in that order.
class Tally {
 public:
  explicit Tally(VectorView<Label> labels)
      : order_(indices({0, labels.size})),
        cluster_of_(labels.size),
        own_(labels.size),
        other_(labels.size, INFINITY) {
    std::stable_sort(order_.begin(), order_.end(),
                     [&](Index a, Index b) { return labels[a] < labels[b]; });
    for (Index place = 0; place < labels.size; ++place) {
      if (place == 0 || labels[order_[place]] != labels[order_[place - 1]]) {
        clusters_.push_back({place, place});
      }
      ++clusters_.back().end;
      cluster_of_[place] = length(clusters_) - 1;
    }
    require(length(clusters_) > 1 && length(clusters_) < labels.size, "Number of labels is ",
            clusters_.size(), ". Valid values are 2 to n_samples - 1 (inclusive).");
  }

  [[nodiscard]] const std::vector<Index>& order() const { return order_; }
  [[nodiscard]] const std::vector<Range>& clusters() const { return clusters_; }

  // Calls `visit(cluster, part)` for each cluster's part of `range`.
  template <class Visit>
  void for_each_run(Range range, const Visit& visit) const {
    for (Index c = cluster_of_[range.begin]; c <= cluster_of_[range.end - 1]; ++c) {
      visit(c, Range{std::max(range.begin, clusters_[c].begin),
                     std::min(range.end, clusters_[c].end)});
    }
  }

  // `sum` is of the row's distances to the whole cluster.
  void note(Index place, Index cluster, double sum) {
    const auto size = static_cast<double>(clusters_[cluster].size());
    if (cluster == cluster_of_[place]) {
      own_[place] = sum / (size - 1);
    } else {
      other_[place] = std::min(other_[place], sum / size);
    }
  }

  [[nodiscard]] std::vector<double> values() const {
    std::vector<double> all(order_.size());
    for (Index place = 0; place < length(all); ++place) {
      if (clusters_[cluster_of_[place]].size() == 1) continue;
      const double larger = std::max(own_[place], other_[place]);
      require(std::isfinite(larger), "The distances are too large: their sums overflow.");
      all[order_[place]] = larger > 0 ? (other_[place] - own_[place]) / larger : 0;
    }
    return all;
  }

 private:
  std::vector<Index> order_;
  std::vector<Index> cluster_of_;
  std::vector<Range> clusters_;
  std::vector<double> own_;
  std::vector<double> other_;
};

template <class T>
using Run = Eigen::Map<const Eigen::Array<T, Eigen::Dynamic, 1>>;

template <class T>
void tally_any(const Dissimilarity& source, Tally& tally, Team& team) {
  const Index n = length(tally.order());
  make_space<T>(source, team)
      ->in_blocks(tally.order(), tally.order(), [&](Range block, const T* costs) {
        team.for_ranges(block.size(), static_cast<double>(n), [&](Range part, int /*worker*/) {
          for (Index i = part.begin; i < part.end; ++i) {
            const Index place = block.begin + i;
            const T* row = costs + i * n;
            tally.for_each_run({0, n}, [&](Index cluster, Range run) {
              const double sum = std::accumulate(row + run.begin, row + run.end, 0.0);
              tally.note(place, cluster,
                         run.contains(place) ? std::max(0.0, sum - row[place]) : sum);
            });
          }
        });
      });
}

// Measures each pair once. A batch of rows meets the rows from its own on; those later rows get the
// batch's clusters in order, so each needs only one running sum, for the cluster under way.
template <class T>
void tally_samples(const Samples& samples, Tally& tally, Team& team) {
  constexpr Index kWidth = PackedRows<T>::kWidth;
  constexpr Index kBlockStride = kWidth + 16;
  const DenseRows<T> rows = DenseRows<T>(samples.data, samples.metric, team).subset(tally.order());
  if (samples.metric == Metric::kSquaredEuclidean) rows.require_some_magnitude();
  const PackedRows<T> packed(rows, samples.metric, team);
  const Index n = rows.size();
  std::vector<double> running(n);
  // The batch's sums over each run. A part's run of a cluster is number part + cluster.
  Matrix<double> run_sums(ceil_div(n, kWidth) + length(tally.clusters()), kBatch);
  PerWorker<Buffer<T>> blocks(team);

  for_each_block({0, n}, kBatch, [&](Range batch) {
    const auto part_of = [&](Index number) {
      const Range part = block_of(n - batch.begin, kWidth, number);
      return Range{batch.begin + part.begin, batch.begin + part.end};
    };
    const Index parts = ceil_div(n - batch.begin, kWidth);
    const double cycles =
        static_cast<double>(kBatch * (n - batch.begin)) * packed.cycles_per_pair();
    team.run(parts, cycles, [&](Index number, int worker) {
      const Range part = part_of(number);
      T* block = blocks.get(worker, (kBatch + 1) * kBlockStride).data();
      packed.measure(rows, batch, part, block, kBlockStride);
      const auto entries = [&](Index place, Range run) {
        return Run<T>(block + (place - batch.begin) * kBlockStride + run.begin - part.begin,
                      run.size());
      };
      for (Index i = 0; number == 0 && i < batch.size(); ++i) block[i * (kBlockStride + 1)] = 0;
      tally.for_each_run(part, [&](Index cluster, Range run) {
        for (Index place = batch.begin; place < batch.end; ++place) {
          run_sums.row(number + cluster)[place - batch.begin] = entries(place, run).sum();
        }
      });
      const Range later{std::max(part.begin, batch.end), part.end};
      Eigen::Map<Eigen::Array<T, Eigen::Dynamic, 1>> sums(block + kBatch * kBlockStride,
                                                          later.size());
      tally.for_each_run(batch, [&](Index cluster, Range run) {
        sums.setZero();
        for (Index place = run.begin; place < run.end; ++place) sums += entries(place, later);
        const bool complete = run.end == tally.clusters()[cluster].end;
        for (Index j = later.begin; j < later.end; ++j) {
          running[j] += sums[j - later.begin];
          if (complete) tally.note(j, cluster, std::exchange(running[j], 0));
        }
      });
    });
    for (Index number = 0; number < parts; ++number) {
      tally.for_each_run(part_of(number), [&](Index cluster, Range run) {
        const bool complete = run.end == tally.clusters()[cluster].end;
        for (Index place = batch.begin; place < batch.end; ++place) {
          running[place] += run_sums.row(number + cluster)[place - batch.begin];
          if (complete) tally.note(place, cluster, std::exchange(running[place], 0));
        }
      });
    }
  });
}

template <class T>
void tally_in(const Dissimilarity& source, Tally& tally, Team& team) {
  const auto* samples = std::get_if<Samples>(&source);
  samples ? tally_samples<T>(*samples, tally, team) : tally_any<T>(source, tally, team);
}

}  // namespace

std::vector<double> silhouette_samples(const Dissimilarity& source, VectorView<Label> labels,
                                       const RunOptions& options) {
  require(labels.size == count_rows(source), "There are ", labels.size, " labels for ",
          count_rows(source), " rows.");
  Team team(options);
  Tally tally(labels);
  needs_doubles(source) ? tally_in<double>(source, tally, team)
                        : tally_in<float>(source, tally, team);
  return tally.values();
}

double silhouette_score(const Dissimilarity& source, VectorView<Label> labels,
                        const RunOptions& options) {
  const StandardFloatMode float_mode;
  const std::vector<double> values = silhouette_samples(source, labels, options);
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(labels.size);
}

}  // namespace effclust
