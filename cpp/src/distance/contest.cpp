#include "distance/contest.hpp"

#include "kernels/dispatch.hpp"

namespace effclust {
namespace {

// Settling early bounds the memory when nearly every centre ties.
constexpr Index kMostDoubts = 8192;

}  // namespace

Contest::Contest(const Rows& rows, Screen& screen, const Groups& groups,
                 const std::vector<Label>& group_of, Index block_rows)
    : kernels_(kernels::active()),
      rows_(rows),
      screen_(screen),
      groups_(groups),
      group_of_(group_of),
      batch_(screen, groups.size),
      leader_lower_(block_rows),
      near_(groups.size),
      best_squares_(block_rows, -1) {}

void Contest::begin(const Ruler& ruler, const Standings& standings) {
  ruler_ = &ruler;
  standings_ = standings;
  loads_ = estimates_ = measured_ = 0;
}

void Contest::load(const Index* rows, Index count) {
  screen_.load(rows, static_cast<int>(count), batch_);
  loads_ += count;
}

// Ranks the group's centres for the loaded rows, and gives those centres.
const Label* Contest::rank(Index group) {
  if (length(doubts_) > kMostDoubts) settle();
  const Range places = groups_.places(group);
  screen_.estimate(group, batch_);
  kernels_.rank(batch_.squares.data(), batch_.size, static_cast<int>(places.size()), batch_.errors,
                ranking_);
  for (int lane = 0; batch_.excess != nullptr && lane < batch_.size; ++lane) {
    const float excess = batch_.excess[ranking_.first[lane]];
    if (excess > 0)
      ranking_.first_upper[lane] =
          upper_despite(excess, ranking_.first_upper[lane], batch_.errors, lane);
  }
  estimates_ += batch_.size * places.size();
  return &groups_.order[places.begin];
}

void Contest::open(Index group) {
  const Label* centers = rank(group);
  const Standings block = standings_;
  float* lower = block.lower + group * block.stride;
  const int count = batch_.size;
  const Index* rows = batch_.rows;
  float* leader_lower = leader_lower_.data();
  if (rows[count - 1] - rows[0] == count - 1) {
    const Index first = rows[0] - block.first;
    for (int lane = 0; lane < count; ++lane)
      block.labels[first + lane] = centers[ranking_.first[lane]];
    std::copy_n(ranking_.first_upper, count, block.upper + first);
    std::copy_n(ranking_.first_lower, count, leader_lower + first);
    std::copy_n(ranking_.others_lower, count, lower + first);
  } else {
    for (int lane = 0; lane < count; ++lane) {
      const Index row = rows[lane] - block.first;
      block.labels[row] = centers[ranking_.first[lane]];
      block.upper[row] = ranking_.first_upper[lane];
      leader_lower[row] = ranking_.first_lower[lane];
      lower[row] = ranking_.others_lower[lane];
    }
  }
  Index unsure[kBatch];
  const Index doubts =
      kernels_.overlapping(ranking_.others_lower, ranking_.first_upper, 0, count, unsure);
  for (Index i = 0; i < doubts; ++i) {
    lower[rows[unsure[i]] - block.first] = doubt_others(static_cast<int>(unsure[i]), group);
  }
}

void Contest::challenge(Index group) {
  const Label* centers = rank(group);
  const Standings block = standings_;
  float* lower = block.lower + group * block.stride;
  const int count = batch_.size;
  for (int lane = 0; lane < count; ++lane) {
    const Index row = batch_.rows[lane] - block.first;
    lower[row] = ranking_.first_lower[lane];
    if (ranking_.first_lower[lane] > block.upper[row]) continue;

    Doubt loser{static_cast<std::int32_t>(row), centers[ranking_.first[lane]], lower[row]};
    if (ranking_.first_upper[lane] < block.upper[row]) {
      block.upper[row] = ranking_.first_upper[lane];
      std::swap(block.labels[row], loser.center);
      std::swap(leader_lower_[row], loser.lower);
    }
    doubts_.push_back(loser);
    lower[row] = ranking_.others_lower[lane];
    if (lower[row] <= block.upper[row]) lower[row] = doubt_others(lane, group);
  }
}

// Notes each centre, but the group's first, that could be the nearest, and gives a lower bound for
// those that could not.
float Contest::doubt_others(int lane, Index group) {
  const Range places = groups_.places(group);
  const auto row = static_cast<std::int32_t>(batch_.rows[lane] - standings_.first);
  const float upper = standings_.upper[row];
  // A row with a bad value has no upper bound. Doubting its own centre gets it measured, which
  // brings the value to light.
  const Index skipped = upper < INFINITY ? ranking_.first[lane] : -1;
  const float* squares = &batch_.squares[lane];
  const float bar = estimate_beyond(upper, batch_.errors, lane);
  float rest = INFINITY;
  int count = 0;
  for (int c = 0; c < places.size(); ++c) {
    const bool beyond = squares[c * kStride] > bar;
    rest = std::min(rest, beyond ? squares[c * kStride] : INFINITY);
    near_[count] = c;
    count += beyond ? 0 : 1;
  }
  for (int i = 0; i < count; ++i) {
    if (near_[i] == skipped) continue;
    doubts_.push_back({row, groups_.order[places.begin + near_[i]],
                       lower_bound(squares[near_[i] * kStride], batch_.errors, lane)});
  }
  return lower_bound(rest, batch_.errors, lane);
}

// A centre that is not the row's own falls under its group's lower bound.
void Contest::concede(Index row, Label center, float lower) {
  float& bound = standings_.lower[group_of_[center] * standings_.stride + row];
  bound = std::min(bound, lower);
}

void Contest::settle() {
  const Standings block = standings_;
  pair_rows_.clear();
  pair_centers_.clear();
  const auto measure = [&](Index row, Label center) {
    pair_rows_.push_back(block.first + row);
    pair_centers_.push_back(center);
  };
  for (const Doubt& doubt : doubts_) {
    if (doubt.lower > block.upper[doubt.row]) {
      concede(doubt.row, doubt.center, doubt.lower);
      continue;
    }
    if (best_squares_[doubt.row] < 0) {
      best_squares_[doubt.row] = INFINITY;
      measure(doubt.row, block.labels[doubt.row]);
    }
    if (doubt.center != block.labels[doubt.row]) measure(doubt.row, doubt.center);
  }
  doubts_.clear();

  const Index pairs = length(pair_rows_);
  pair_squares_.resize(pairs);
  ruler_->measure(pair_rows_.data(), pair_centers_.data(), pairs, pair_squares_.data());
  measured_ += pairs;
  for (Index i = 0; i < pairs; ++i) {
    const Index row = pair_rows_[i] - block.first;
    rows_.require_finite(pair_squares_[i]);
    if (best_squares_[row] == INFINITY ||
        ruler_->beats(pair_rows_[i], {pair_centers_[i], pair_squares_[i]},
                      {block.labels[row], best_squares_[row]})) {
      best_squares_[row] = pair_squares_[i];
      block.labels[row] = pair_centers_[i];
    }
  }
  const double scale = screen_.scale();
  for (Index i = 0; i < pairs; ++i) {
    const Index row = pair_rows_[i] - block.first;
    const float lower = bound_below(pair_squares_[i], scale);
    if (pair_centers_[i] == block.labels[row]) {
      block.upper[row] = bound_above(pair_squares_[i], scale);
      leader_lower_[row] = lower;
      best_squares_[row] = -1;
    } else {
      concede(row, pair_centers_[i], lower);
    }
  }
}

double Contest::finish() {
  settle();
  screen_.report(loads_, estimates_, measured_);
  return static_cast<double>(loads_) * (10 + screen_.cycles_per_load()) +
         static_cast<double>(estimates_) * screen_.cycles_per_estimate() +
         static_cast<double>(measured_) * rows_.cycles();
}

}  // namespace effclust
