// Assignment a block of rows and a group of centres at a time. The rows that a group's bounds leave
// are gathered into full batches, so pruning does not cost the SIMD rate.
#include <atomic>

#include "distance/assigner.hpp"
#include "distance/contest.hpp"
#include "distance/grouping.hpp"
#include "kernels/dispatch.hpp"

namespace effclust {
namespace {

// Without bounds, groups only keep a batch's estimates in cache. Large ones raise fewer doubts.
constexpr Index kPlainGroupSize = 512;
constexpr Index kPlainBlockRows = 512;
// With them, a block must be long for its few surviving rows to fill batches.
constexpr Index kBoundedBlockRows = 4096;
// Gaps between centres save a step up to a tenth of its time, and may cost this share of it.
constexpr double kShareForGaps = 0.02;
// Bounds that make a step this many times as costly rest until the drift falls to the given share.
constexpr double kCostToRest = 1.15;
constexpr double kCalmerToRetry = 0.6;

class GroupedAssigner final : public Assigner {
 public:
  GroupedAssigner(const Rows& rows, Screen& screen, Groups groups, bool keep_bounds, Team& team)
      : rows_(rows),
        screen_(screen),
        team_(team),
        groups_(std::move(groups)),
        group_of_(groups_.order.size()),
        keep_bounds_(keep_bounds),
        block_rows_(block_rows()),
        // The extra cache line keeps the groups' bounds for one row in different cache sets.
        stride_(block_rows_ + 16),
        group_drifts_(groups_.count()),
        workers_(team) {
    note_groups();
    if (keep_bounds) bounds_ = Buffer<float>(ceil_div(rows.size(), block_rows_) * block_floats());
    screen.reconsider();
  }

  void assign(MatrixView<double> centers, Label* labels) override {
    const bool followed = keep_bounds_ && follow(centers);
    const double drift = std::accumulate(group_drifts_.begin(), group_drifts_.end(), 0.0);
    const bool warm = followed && drift <= most_useful_drift_;
    if (followed && !warm) regroup_by_drift();
    screen_.set_centers(centers, groups_, team_);
    if (warm) measure_gaps(centers);
    const auto ruler = rows_.rough_ruler(centers, team_);
    const double cycles_per_row = warm ? 2 + cycles_per_row_ : cold_cycles_per_row();

    std::atomic<Index> cycles{0};
    team_.for_blocks(rows_.size(), block_rows_, cycles_per_row, [&](Range block, int id) {
      Worker& worker = workers_.get(id, *this);
      float* bounds = keep_bounds_ ? &bounds_[block.begin / block_rows_ * block_floats()]
                                   : worker.bounds.data();
      const Standings standings{block.begin, labels + block.begin, bounds, bounds + stride_,
                                stride_};
      worker.contest.begin(*ruler, standings);
      warm ? revisit(block, standings, worker) : visit_all(block, standings, worker);
      cycles += static_cast<Index>(worker.contest.finish());
    });
    cycles_per_row_ = static_cast<double>(cycles) / static_cast<double>(rows_.size());
    if (!warm) {
      cycles_when_cold_ = cycles_per_row_;
    } else if (cycles_per_row_ > kCostToRest * cycles_when_cold_) {
      most_useful_drift_ = kCalmerToRetry * drift;
    }
  }

 private:
  struct Worker {
    explicit Worker(const GroupedAssigner& owner)
        : contest(owner.rows_, owner.screen_, owner.groups_, owner.group_of_, owner.block_rows_),
          bounds(owner.keep_bounds_ ? 0 : owner.block_floats()),
          listed(owner.block_rows_),
          sorted(owner.block_rows_),
          ends(owner.groups_.count() + 1) {}

    Contest contest;
    Buffer<float> bounds;
    Buffer<Index> listed;
    Buffer<Index> sorted;
    std::vector<Index> ends;
  };

  [[nodiscard]] Index block_rows() const {
    const Index share = ceil_div(rows_.size(), team_.size() == 1 ? 1 : 4 * team_.size());
    return std::min(round_up(share, 2 * kBatch),
                    keep_bounds_ ? kBoundedBlockRows : kPlainBlockRows);
  }

  // A block's upper bounds, and then its lower bounds group by group.
  [[nodiscard]] Index block_floats() const { return (1 + groups_.count()) * stride_; }

  [[nodiscard]] double cold_cycles_per_row() const {
    return 10 + screen_.cycles_per_load() +
           static_cast<double>(group_of_.size()) * screen_.cycles_per_estimate();
  }

  void note_groups() {
    for (Index place = 0; place < length(group_of_); ++place) {
      group_of_[groups_.order[place]] = static_cast<Label>(place / groups_.size);
    }
  }

  // Where nearness has not helped, a group's bound lasts longest if its centres move about equally.
  void regroup_by_drift() {
    std::sort(groups_.order.begin(), groups_.order.end(),
              [&](Label a, Label b) { return drift_[a] < drift_[b]; });
    note_groups();
  }

  bool follow(MatrixView<double> centers) {
    if (!drift_.follow(centers, screen_.scale(), team_)) return false;
    std::fill(group_drifts_.begin(), group_drifts_.end(), 0);
    for (Index c = 0; c < centers.rows; ++c) {
      group_drifts_[group_of_[c]] = std::max(group_drifts_[group_of_[c]], drift_[c]);
    }
    return true;
  }

  void measure_gaps(MatrixView<double> centers) {
    const double step = cycles_per_row_ * static_cast<double>(rows_.size());
    const bool cheap = groups_.count() > 1 && cycles_for_gaps(centers) < kShareForGaps * step;
    gaps_ = cheap ? gaps_to_groups(centers, groups_, screen_.scale(), team_) : Matrix<float>{};
  }

  // A row is no nearer to a group than its own centre is, less their distance. This keeps those of
  // the listed rows that the group could still take, and gives their number.
  Index prune_by_gaps(Index group, Index count, const Standings& standings, Index* listed) const {
    if (gaps_.rows == 0) return count;
    const float* gaps = gaps_.row(group);
    float* lower = standings.lower + group * stride_;
    Index kept = 0;
    for (Index i = 0; i < count; ++i) {
      const Index id = listed[i];
      const Index row = id - standings.first;
      const float upper = standings.upper[row];
      const float bound = (gaps[standings.labels[row]] - upper) * (1 - 0x1p-22F);
      lower[row] = bound;
      listed[kept] = id;
      kept += bound > upper ? 0 : 1;
    }
    return kept;
  }

  void visit_all(Range block, const Standings& standings, Worker& worker) {
    // The kernels read bounds in whole batches.
    for (Index line = 0; line <= groups_.count(); ++line) {
      float* bounds = standings.upper + line * stride_;
      std::fill(bounds + block.size(), bounds + round_up(block.size(), kBatch), 0.0F);
    }
    for_each_block(block, kBatch, [&](Range batch) {
      if (groups_.count() > 1) team_.checkpoint();
      std::iota(worker.listed.data(), worker.listed.data() + batch.size(), batch.begin);
      worker.contest.load(worker.listed.data(), batch.size());
      worker.contest.open(0);
      for (Index group = 1; group < groups_.count(); ++group) worker.contest.challenge(group);
    });
  }

  // A row whose bounds overlap first meets its own group, which makes its upper bound tight, and
  // then the groups that this still does not rule out.
  void revisit(Range block, const Standings& standings, Worker& worker) {
    for (Index row = 0; row < block.size(); ++row) {
      standings.upper[row] = drift_.raise(standings.upper[row], standings.labels[row]);
    }
    const Index unsure =
        kernels_.loosen(standings.lower, stride_, group_drifts_.data(), groups_.count(),
                        standings.upper, block.begin, block.size(), worker.listed.data());
    if (unsure == 0) return;
    const auto play = [&](const Index* rows, Range range, Index group, auto round) {
      if (range.size() > 0) team_.checkpoint();
      for_each_block(range, kBatch, [&](Range batch) {
        worker.contest.load(rows + batch.begin, batch.size());
        (worker.contest.*round)(group);
      });
    };
    if (groups_.count() == 1) return play(worker.listed.data(), {0, unsure}, 0, &Contest::open);

    sort_by_own_group(unsure, standings, worker);
    for (Index group = 0, begin = 0; group < groups_.count(); begin = worker.ends[group++]) {
      play(worker.sorted.data(), {begin, worker.ends[group]}, group, &Contest::open);
    }
    for (Index group = 0; group < groups_.count(); ++group) {
      Index count = kernels_.overlapping(standings.lower + group * stride_, standings.upper,
                                         block.begin, block.size(), worker.listed.data());
      count = prune_by_gaps(group, count, standings, worker.listed.data());
      play(worker.listed.data(), {0, count}, group, &Contest::challenge);
    }
  }

  // A counting sort from `listed` to `sorted`, which leaves each group's end in `ends`.
  void sort_by_own_group(Index count, const Standings& standings, Worker& worker) const {
    const auto own_group = [&](Index i) {
      return group_of_[standings.labels[worker.listed[i] - standings.first]];
    };
    std::fill(worker.ends.begin(), worker.ends.end(), 0);
    for (Index i = 0; i < count; ++i) ++worker.ends[own_group(i) + 1];
    std::partial_sum(worker.ends.begin(), worker.ends.end(), worker.ends.begin());
    for (Index i = 0; i < count; ++i) worker.sorted[worker.ends[own_group(i)]++] = worker.listed[i];
  }

  const kernels::Kernels& kernels_ = kernels::active();
  const Rows& rows_;
  Screen& screen_;
  Team& team_;
  Groups groups_;
  std::vector<Label> group_of_;
  const bool keep_bounds_;
  const Index block_rows_;
  const Index stride_;

  Buffer<float> bounds_;
  Drift drift_;
  std::vector<float> group_drifts_;
  Matrix<float> gaps_;
  double cycles_per_row_ = 0;
  double cycles_when_cold_ = 0;
  double most_useful_drift_ = INFINITY;
  PerWorker<Worker> workers_;
};

// Groups of equal size, as near `wanted` as the kernels' panels allow.
Index even_group_size(Index centers, Index wanted) {
  constexpr Index kPanel = 16;
  return std::min(centers, round_up(ceil_div(centers, ceil_div(centers, wanted)), kPanel));
}

// Shares the memory out between the screen and the bounds, and again when the screen wants more.
class PlanningAssigner final : public Assigner {
 public:
  PlanningAssigner(const Rows& rows, Screen& screen, Allowance allowance, Team& team)
      : rows_(rows), screen_(screen), allowance_(allowance), team_(team) {}

  void assign(MatrixView<double> centers, Label* labels) override {
    if (screen_.outgrown()) {
      planned_.reset();
      screen_.refine(team_);
    }
    if (!planned_ || screen_bytes_ != screen_.bytes_kept()) plan(centers);
    planned_->assign(centers, labels);
  }

 private:
  void plan(MatrixView<double> centers) {
    planned_.reset();
    screen_bytes_ = screen_.bytes_kept();
    const double bytes = (allowance_.bytes - screen_bytes_) / allowance_.assigners;
    const auto most_groups =
        static_cast<Index>(bytes / sizeof(float) / static_cast<double>(rows_.size())) - 1;
    if (most_groups < 1) {
      planned_ = make_plain_assigner(rows_, screen_, centers.rows, team_);
      return;
    }
    // Small groups prune better, but each costs a row some bookkeeping and a load.
    screen_.reconsider();
    const double overhead = 20 + screen_.cycles_per_load();
    const auto worthwhile = static_cast<Index>(1.8 * overhead / screen_.cycles_per_estimate());
    const Index size =
        even_group_size(centers.rows, std::max(worthwhile, ceil_div(centers.rows, most_groups)));
    constexpr Index kRowsToRepayGrouping = 16;  // For each centre.
    const bool many_rows = rows_.size() >= kRowsToRepayGrouping * centers.rows;
    planned_ = std::make_unique<GroupedAssigner>(
        rows_, screen_, many_rows ? group_nearby(centers, size, team_) : Groups(centers.rows, size),
        true, team_);
  }

  const Rows& rows_;
  Screen& screen_;
  const Allowance allowance_;
  Team& team_;
  double screen_bytes_ = 0;
  std::unique_ptr<Assigner> planned_;
};

}  // namespace

std::unique_ptr<Assigner> make_plain_assigner(const Rows& rows, Screen& screen, Index n_centers,
                                              Team& team) {
  return std::make_unique<GroupedAssigner>(
      rows, screen, Groups(n_centers, even_group_size(n_centers, kPlainGroupSize)), false, team);
}

std::unique_ptr<Assigner> make_grouped_assigner(const Rows& rows, Screen& screen,
                                                Allowance allowance, Team& team) {
  return std::make_unique<PlanningAssigner>(rows, screen, allowance, team);
}

std::unique_ptr<Assigner> make_assigner_for_groups(const Rows& rows, Screen& screen, Groups groups,
                                                   Team& team) {
  return std::make_unique<GroupedAssigner>(rows, screen, std::move(groups), true, team);
}

}  // namespace effclust
