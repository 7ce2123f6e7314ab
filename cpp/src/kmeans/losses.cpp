#include "kmeans/losses.hpp"

#include <mutex>

namespace effclust {
namespace {

// Two rows that are each other's only company gain exactly as much, and rounding must not choose
// between them. The first candidate within this share of the best gain wins.
constexpr double kTie = 1e-6;
// Covers the rounding in a batch's float sums.
constexpr double kGainError = 1e-4;

}  // namespace

template <class Task>
void Losses::for_blocks(double cycles_per_row, const Task& task) {
  team_.for_blocks(rows_.size(), block_rows_, cycles_per_row, [&](Range range, int worker) {
    task(range, blocks_[range.begin / block_rows_], worker);
  });
}

// Calls `visit(row, square)` for each row that is nearer to the candidate than to its centre.
template <class Visit>
void Losses::for_each_saving(Range range, const Block& block, Label candidate, const Ruler& ruler,
                             const Visit& visit) const {
  Index ids[2 * kBatch];
  Label centers[2 * kBatch];
  double squares[2 * kBatch];
  std::fill_n(centers, 2 * kBatch, candidate);
  Index count = 0;
  for (Index first = 0; first < block.listed_count; first += kBatch) {
    std::uint64_t rows = block.gains[first / kBatch * trials_ + candidate].rows;
    for (; rows != 0; rows &= rows - 1) {
      ids[count++] = range.begin + block.listed[first + __builtin_ctzll(rows)];
    }
    if (count < kBatch && first + kBatch < block.listed_count) continue;
    ruler.measure(ids, centers, count, squares);
    for (Index i = 0; i < count; ++i) {
      if (squares[i] < squares_[ids[i]]) visit(ids[i], squares[i]);
    }
    count = 0;
  }
}

Losses::Losses(const Rows& rows, Screen& screen, const Weights& weights, Index first, int trials,
               Team& team)
    : rows_(rows),
      screen_(screen),
      weights_(weights),
      team_(team),
      trials_(trials),
      block_rows_(Lottery::kBlock * (rows.size() < 32 * Lottery::kBlock ? 1 : 4)),
      lottery_(rows.size()),
      squares_(rows.size()),
      scaled_(rows.size()),
      owners_(rows.size()),
      blocks_(ceil_div(rows.size(), block_rows_)),
      centers_(rows.gather({first})),
      batches_(team) {
  const auto ruler = rows.ruler(centers_, team);
  for_blocks(rows.cycles(), [&](Range range, Block& block, int /*worker*/) {
    block.listed.resize(range.size());
    std::iota(block.listed.begin(), block.listed.end(), 0);
    block.listed_count = range.size();
    block.gains.resize(trials_ * ceil_div(range.size(), kBatch));
    for_each_block(range, kBatch, [&](Range batch) {
      Index ids[kBatch];
      double squares[kBatch];
      const Label zeros[kBatch] = {};
      std::iota(ids, ids + batch.size(), batch.begin);
      ruler->measure(ids, zeros, batch.size(), squares);
      for (Index i = 0; i < batch.size(); ++i) set(ids[i], squares[i], 0);
    });
    lottery_.recount(range);
  });
  rows.require_finite(lottery_.total());
}

double Losses::bytes_per_trial(const Rows& rows, const Team& team) {
  const Index copies = 2 * rows.cols() * Index{sizeof(double)};
  const Index gains = ceil_div(rows.size(), kBatch) * Index{sizeof(kernels::Gain)};
  const Index estimates = team.size() * kStride * Index{sizeof(float)};
  return static_cast<double>(copies + gains + estimates);
}

Label Losses::add_best(const Matrix<double>& candidates) {
  const std::vector<Label> finalists = screen_candidates(candidates);
  const auto ruler = rows_.ruler(candidates, team_);
  const Label winner = finalists.size() == 1 ? finalists[0] : best_of(finalists, *ruler);
  const auto center = static_cast<Label>(centers_.rows);
  centers_.append_row(candidates.row(winner));
  for_blocks(cycles_to_measure(winner), [&](Range range, Block& block, int /*worker*/) {
    bool changed = false;
    for_each_saving(range, block, winner, *ruler, [&](Index row, double square) {
      set(row, square, center);
      changed = true;
    });
    if (changed) lottery_.recount(range);
  });
  return winner;
}

void Losses::set(Index row, double square, Label owner) {
  squares_[row] = square;
  scaled_[row] = static_cast<float>(square * squared_scale_);
  owners_[row] = owner;
  lottery_.set(row, weights_[row] * square);
}

// A row less than half as far from its centre as any candidate is from that centre stays with it
// (Raff, "Exact Acceleration of K-Means++ and K-Means||"). This gives that loss for each centre.
std::vector<float> Losses::safe_losses(const Matrix<double>& candidates) const {
  std::vector<float> safe(centers_.rows, 0);
  const auto cost = static_cast<double>(centers_.rows * candidates.rows * (rows_.cols() + 20));
  if (4 * cost > static_cast<double>(rows_.size()) * cycles_to_screen()) return safe;
  for (Index c = 0; c < centers_.rows; ++c) {
    double least = INFINITY;
    for (Index t = 0; t < candidates.rows; ++t) {
      least = std::min(least, exact_square(centers_.row(c), candidates.row(t), rows_.cols()));
    }
    const float gap = bound_below(least, screen_.scale());
    safe[c] = gap > 0 ? 0.2499F * gap * gap : 0;
  }
  return safe;
}

double Losses::cycles_to_screen() const {
  return 4 + screen_.cycles_per_load() + trials_ * (1 + screen_.cycles_per_estimate());
}

double Losses::cycles_to_measure(Label candidate) const {
  return 0.5 + 2 * rows_.cycles() * static_cast<double>(brackets_[candidate].rows) /
                   static_cast<double>(rows_.size());
}

// Gives the candidates whose gain could be the best.
std::vector<Label> Losses::screen_candidates(const Matrix<double>& candidates) {
  if (screen_.outgrown()) screen_.refine(team_);
  Groups together(trials_, trials_);
  together.allow_excess = false;
  screen_.set_centers(candidates, together, team_);
  const std::vector<float> safe = safe_losses(candidates);
  std::mutex mutex;
  brackets_.assign(trials_, {});
  Index loads = 0;
  for_blocks(cycles_to_screen(), [&](Range range, Block& block, int worker) {
    Index count = 0;
    std::uint16_t* listed = block.listed.data();
    for (Index row = range.begin; row < range.end; ++row) {
      listed[count] = static_cast<std::uint16_t>(row - range.begin);
      count += scaled_[row] >= safe[owners_[row]] ? 1 : 0;
    }
    block.listed_count = count;
    Batch& batch = batches_.get(worker, trials_);
    for_each_block({0, count}, kBatch, [&](Range part) {
      screen_batch(range.begin, listed + part.begin, static_cast<int>(part.size()), batch,
                   &block.gains[part.begin / kBatch * trials_]);
    });

    const std::lock_guard lock(mutex);
    loads += count;
    for (Index first = 0; first < ceil_div(count, kBatch) * trials_; first += trials_) {
      for (int t = 0; t < trials_; ++t) {
        const kernels::Gain& gain = block.gains[first + t];
        brackets_[t].lower += gain.lower;
        brackets_[t].upper += gain.upper;
        brackets_[t].rows += gain.count;
      }
    }
  });
  return finalists(loads);
}

void Losses::screen_batch(Index first, const std::uint16_t* listed, int count, Batch& batch,
                          kernels::Gain* gains) const {
  Index ids[kBatch];
  float losses[kBatch] = {};
  float weights[kBatch] = {};
  for (int i = 0; i < count; ++i) {
    ids[i] = first + listed[i];
    losses[i] = scaled_[ids[i]];
    weights[i] = static_cast<float>(weights_[ids[i]]);
  }
  screen_.load(ids, count, batch);
  screen_.estimate(0, batch);
  kernels_.gains(batch.squares.data(), count, trials_, batch.errors, losses, weights, gains);
}

std::vector<Label> Losses::finalists(Index loads) {
  // What float sums can lose to underflow. Overflow and NaN rule nothing out.
  const double floor =
      static_cast<double>(rows_.size()) * 0x1p-100 + 0x1p-100 * lottery_.total() * squared_scale_;
  double bar = 0;
  for (const Bracket& bracket : brackets_) {
    if (std::isfinite(bracket.lower)) bar = std::max(bar, bracket.lower * (1 - kGainError));
  }
  std::vector<Label> list;
  Index needless = 0;
  for (Label t = 0; t < trials_; ++t) {
    if (brackets_[t].upper * (1 + kGainError) + floor < bar) continue;
    list.push_back(t);
    if (list.size() > 1) needless += brackets_[t].rows;
  }
  screen_.report({loads, loads * trials_, needless / 4});
  return list;
}

Label Losses::best_of(const std::vector<Label>& finalists, const Ruler& ruler) {
  const Index count = length(finalists);
  Matrix<double> block_gains(count, length(blocks_));
  double cycles = 0;
  for (const Label t : finalists) cycles += cycles_to_measure(t);
  for_blocks(cycles, [&](Range range, Block& block, int /*worker*/) {
    for (Index f = 0; f < count; ++f) {
      double gain = 0;
      for_each_saving(range, block, finalists[f], ruler, [&](Index row, double square) {
        gain += weights_[row] * (squares_[row] - square);
      });
      block_gains.row(f)[range.begin / block_rows_] = gain;
    }
  });
  std::vector<double> gains(count);
  for (Index f = 0; f < count; ++f) {
    gains[f] = std::accumulate(block_gains.row(f), block_gains.row(f + 1), 0.0);
  }
  const double bar = (1 - kTie) * *std::max_element(gains.begin(), gains.end());
  return finalists[std::find_if(gains.begin(), gains.end(), [&](double g) { return g >= bar; }) -
                   gains.begin()];
}

}  // namespace effclust
