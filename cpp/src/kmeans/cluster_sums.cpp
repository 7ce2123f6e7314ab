#include "kmeans/cluster_sums.hpp"

#include <utility>

#include "kernels/dispatch.hpp"

namespace effclust {
namespace {

// A cluster is summed afresh once its traffic is this many times what remains. In distances that
// is a factor of 1024, or three of float64's sixteen digits.
constexpr double kMostTraffic = 0x1p20;
constexpr Index kMostRanges = 64;

// Ranges are long enough for their sums to take at most 8 bytes a row.
Index count_ranges(const Rows& rows, Index k) {
  constexpr Index kFewestRows = 2048;
  const double sum_entries = static_cast<double>(k) * static_cast<double>(rows.cols() + 6);
  const double entries = static_cast<double>(rows.size()) * rows.shape().entries_per_row;
  const auto affordable =
      static_cast<Index>(entries / sum_entries / std::max(128.0, rows.shape().entries_per_row));
  return std::clamp<Index>(std::min(affordable, rows.size() / kFewestRows), 1, kMostRanges);
}

// Calls `visit(row)` where two lists of labels differ, which late in a fit is seldom.
template <class Visit>
void for_each_difference(const Label* a, const Label* b, Range range, const Visit& visit) {
  constexpr Index kRun = 16 * kBatch;
  for_each_block(range, kRun, [&](Range run) {
    Index rows[kRun];
    const Index count =
        kernels::active().differing(a + run.begin, b + run.begin, run.begin, run.size(), rows);
    std::for_each(rows, rows + count, visit);
  });
}

}  // namespace

void ClusterSums::Tally::add(const Tally& other) {
  count += other.count;
  weight += other.weight;
  squares += other.squares;
  weight_traffic += other.weight_traffic;
  square_traffic += other.square_traffic;
  touched = true;
}

ClusterSums::ClusterSums(const Rows& rows, const Weights& weights, Index n_clusters, Team& team)
    : rows_(rows),
      weights_(weights),
      team_(team),
      k_(n_clusters),
      n_ranges_(count_ranges(rows, n_clusters)),
      range_rows_(ceil_div(rows.size(), n_ranges_)),
      anchors_(k_),
      tallies_(k_),
      changed_(k_),
      sums_(k_ * rows.cols()),
      range_tallies_(n_ranges_ * k_),
      range_sums_((n_ranges_ - 1) * k_ * rows.cols()) {}

double ClusterSums::cycles_to_add(double rows) const { return rows * 2 * rows_.cycles(); }

// Where there are few ranges, the clusters too are shared out among threads, which changes no sum.
Index ClusterSums::count_shards(double rows_to_add) const {
  const bool scarce = n_ranges_ < 2 * team_.size() &&
                      cycles_to_add(rows_to_add) > 4.0 * static_cast<double>(rows_.size());
  return scarce ? std::min(k_, ceil_div(team_.size(), n_ranges_)) : 1;
}

// For each shard, `visit(range, add)` calls `add(row, cluster, sign)` for what the range brings and
// takes.
template <class Visit>
void ClusterSums::accumulate(double rows_to_add, const Visit& visit) {
  const Index cols = rows_.cols();
  const double cycles = cycles_to_add(rows_to_add);
  const Index shards = count_shards(rows_to_add);
  const auto sum_of = [&](Index range, Index cluster) {
    return range == 0 ? &sums_[cluster * cols] : &range_sums_[((range - 1) * k_ + cluster) * cols];
  };

  team_.run(n_ranges_ * shards, cycles + static_cast<double>(rows_.size()), [&](Index task, int) {
    const Index range = task / shards;
    const Range owned = block_of(k_, ceil_div(k_, shards), task % shards);
    Tally* tallies = &range_tallies_[range * k_];
    Transfer transfers[kBatch];
    Tally* targets[kBatch];
    int count = 0;
    const auto flush = [&] {
      double squares[kBatch];
      rows_.add_offsets(transfers, count, squares);
      for (int i = 0; i < count; ++i) {
        const double weight = transfers[i].weight;
        const double square = weight * squares[i];
        targets[i]->add({weight > 0 ? 1 : -1, weight, square, std::abs(weight), std::abs(square)});
      }
      count = 0;
    };
    int batches = 0;
    visit(block_of(rows_.size(), range_rows_, range), [&](Index row, Label cluster, double sign) {
      if (!owned.contains(cluster) || weights_[row] == 0) return;
      if (!std::exchange(tallies[cluster].touched, true) && range > 0) {
        std::fill_n(sum_of(range, cluster), cols, 0.0);
      }
      targets[count] = &tallies[cluster];
      transfers[count++] = {row, anchors_[cluster], sign * weights_[row], sum_of(range, cluster)};
      if (count < kBatch) return;
      flush();
      if (++batches % kBatch == 0) team_.checkpoint();
    });
    if (count > 0) flush();
  });

  const double cycles_to_combine = static_cast<double>(n_ranges_ + (n_ranges_ - 1) * cols);
  team_.for_ranges(k_, cycles_to_combine, [&](Range clusters, int /*worker*/) {
    for (Index c = clusters.begin; c < clusters.end; ++c) {
      for (Index range = 0; range < n_ranges_; ++range) {
        if (!range_tallies_[range * k_ + c].touched) continue;
        tallies_[c].add(std::exchange(range_tallies_[range * k_ + c], {}));
        changed_[c] = 1;
        if (range == 0) continue;
        std::transform(sum_of(0, c), sum_of(0, c) + cols, sum_of(range, c), sum_of(0, c),
                       std::plus());
      }
    }
  });
}

void ClusterSums::follow(const Label* labels) {
  std::vector<char> stale(k_, 1);
  if (labels_.empty()) {
    labels_.assign(labels, labels + rows_.size());
    return sum_afresh(stale);
  }

  // A look at a few rows tells how much work there is.
  Index sampled_moves = 0;
  const Index step = std::max<Index>(1, rows_.size() / 256);
  for (Index row = 0; row < rows_.size(); row += step) {
    sampled_moves += labels[row] != labels_[row] ? 1 : 0;
  }
  for (Tally& tally : tallies_) tally.touched = false;
  const auto rows_to_add = static_cast<double>((2 * sampled_moves + 1) * step);
  const bool read_once = count_shards(rows_to_add) == 1;
  accumulate(rows_to_add, [&](Range range, const auto& add) {
    for_each_difference(labels_.data(), labels, range, [&](Index row) {
      add(row, labels_[row], -1);
      add(row, labels[row], +1);
      if (read_once) labels_[row] = labels[row];
    });
  });
  if (!read_once) {
    team_.for_ranges(rows_.size(), 0.3, [&](Range range, int /*worker*/) {
      std::copy(labels + range.begin, labels + range.end, &labels_[range.begin]);
    });
  }

  team_.for_ranges(k_, static_cast<double>(rows_.cols()), [&](Range clusters, int /*worker*/) {
    for (Index c = clusters.begin; c < clusters.end; ++c) {
      stale[c] = static_cast<char>(tallies_[c].touched && has_lost_digits(c));
    }
  });
  if (std::count(stale.begin(), stale.end(), 1) > 0) sum_afresh(stale);
}

double ClusterSums::scatter(Index cluster) const {
  const Tally& tally = tallies_[cluster];
  const double offset = length_of(&sums_[cluster * rows_.cols()], rows_.cols());
  return tally.squares - offset / tally.weight * offset;
}

// True after an outlier has passed through, a heavy row has left, or the anchor has been left far
// behind; and when no rows or only equal ones remain, whose mean has to be exact.
bool ClusterSums::has_lost_digits(Index cluster) const {
  const Tally& tally = tallies_[cluster];
  const bool sound = tally.count > 0 && tally.weight_traffic <= kMostTraffic * tally.weight &&
                     tally.square_traffic <= kMostTraffic * scatter(cluster);
  return !sound;
}

// A cluster's anchor is its heaviest row, which cannot be far from the mean for its scatter.
void ClusterSums::choose_anchors(const std::vector<char>& stale) {
  std::vector<double> heaviest(k_, 0);
  auto missing = std::count(stale.begin(), stale.end(), 1);
  for (Index row = 0; row < rows_.size() && missing > 0; ++row) {
    const Label c = labels_[row];
    if (stale[c] == 0 || weights_[row] <= heaviest[c]) continue;
    heaviest[c] = weights_[row];
    anchors_[c] = row;
    if (weights_.uniform()) --missing;
  }
}

void ClusterSums::sum_afresh(const std::vector<char>& stale) {
  choose_anchors(stale);
  team_.for_ranges(k_, static_cast<double>(rows_.cols()), [&](Range clusters, int /*worker*/) {
    for (Index c = clusters.begin; c < clusters.end; ++c) {
      if (stale[c] == 0) continue;
      tallies_[c] = {};
      std::fill_n(&sums_[c * rows_.cols()], rows_.cols(), 0.0);
    }
  });
  const auto clusters = std::count(stale.begin(), stale.end(), 1);
  accumulate(static_cast<double>(clusters * ceil_div(rows_.size(), k_)),
             [&](Range range, const auto& add) {
               for (Index row = range.begin; row < range.end; ++row) {
                 if (stale[labels_[row]] != 0) add(row, labels_[row], +1);
               }
             });
  for (const Tally& tally : tallies_) rows_.require_finite(tally.squares);
}

void ClusterSums::mean(Index cluster, double* out) const {
  rows_.read(anchors_[cluster], out);
  const double* sum = &sums_[cluster * rows_.cols()];
  const double total = weight(cluster);
  // One division, last, rounds the mean of whole numbers correctly.
  for (Index j = 0; j < rows_.cols(); ++j) {
    const double moved = (out[j] * total + sum[j]) / total;
    out[j] = sum[j] == 0 ? out[j] : moved;
  }
}

ClusterSums sum_all_alike(const Rows& rows, Team& team) {
  static const Weights kEqual;
  ClusterSums whole(rows, kEqual, 1, team);
  whole.follow(std::vector<Label>(rows.size()).data());
  return whole;
}

double mean_variance(const Rows& rows, Team& team) {
  const ClusterSums whole = sum_all_alike(rows, team);
  return std::max(0.0, whole.scatter(0)) / static_cast<double>(rows.size()) /
         static_cast<double>(rows.shape().features);
}

}  // namespace effclust
