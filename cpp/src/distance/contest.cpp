#include "distance/contest.hpp"

#include <utility>

#include "kernels/dispatch.hpp"

namespace effclust {
namespace {

// Settling early tightens the upper bounds for the groups to come, but may read a row again.
constexpr Index kMostDoubts = 4096;

}  // namespace

Contest::Contest(const Rows& rows, Screen& screen, const Groups& groups,
                 const std::vector<Label>& group_of, Index block_rows)
    : kernels_(kernels::active()),
      rows_(rows),
      screen_(screen),
      groups_(groups),
      group_of_(group_of),
      batch_(groups.size),
      leader_lower_(block_rows),
      rivals_(groups.size * kBatch),
      last_doubts_(block_rows, -1) {}

void Contest::begin(const Ruler& ruler, const Standings& standings) {
  ruler_ = &ruler;
  standings_ = standings;
  effort_ = {};
}

void Contest::load(const Index* rows, Index count) {
  screen_.load(rows, static_cast<int>(count), batch_);
  effort_.loads += count;
}

// Ranks the group's centres for the loaded rows, and gives those centres.
VectorView<Label> Contest::rank(Index group) {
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
  effort_.estimates += batch_.size * places.size();
  return {&groups_.order[places.begin], places.size()};
}

void Contest::open(Index group) {
  const VectorView<Label> centers = rank(group);
  doubt_others(centers, ranking_.first_upper);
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
}

void Contest::challenge(Index group) {
  const VectorView<Label> centers = rank(group);
  const Standings block = standings_;
  float* lower = block.lower + group * block.stride;
  float reach[kBatch] = {};
  for (int lane = 0; lane < batch_.size; ++lane) {
    const Index row = batch_.rows[lane] - block.first;
    lower[row] = ranking_.first_lower[lane];
    reach[lane] = block.upper[row];
  }
  Index lanes[kBatch];
  const Index close = kernels_.overlapping(ranking_.first_lower, reach, 0, batch_.size, lanes);
  for (Index i = 0; i < close; ++i) {
    const Index lane = lanes[i];
    const Index row = batch_.rows[lane] - block.first;
    Doubt loser{static_cast<std::int32_t>(row), centers[ranking_.first[lane]], lower[row]};
    if (ranking_.first_upper[lane] < reach[lane]) {
      block.upper[row] = reach[lane] = ranking_.first_upper[lane];
      std::swap(block.labels[row], loser.center);
      std::swap(leader_lower_[row], loser.lower);
    }
    doubts_.push_back(loser);
  }
  if (close == 0) return;
  doubt_others(centers, reach);
  for (Index i = 0; i < close; ++i) {
    lower[batch_.rows[lanes[i]] - block.first] = ranking_.others_lower[lanes[i]];
  }
}

// Notes each centre, but the group's first, that could be the nearest. A row with a bad value
// doubts its own centre too, which gets it measured and brings the value to light.
void Contest::doubt_others(VectorView<Label> centers, const float* reach) {
  const int count =
      kernels_.sift(batch_.squares.data(), batch_.size, static_cast<int>(centers.size),
                    batch_.errors, reach, ranking_, rivals_.data());
  for (int i = 0; i < count; ++i) {
    const kernels::Rival& rival = rivals_[i];
    doubts_.push_back({static_cast<std::int32_t>(batch_.rows[rival.lane] - standings_.first),
                       centers[rival.center], rival.lower});
  }
}

// A centre that is not the row's own falls under its group's lower bound.
void Contest::concede(Index row, Label center, float lower) {
  float& bound = standings_.lower[group_of_[center] * standings_.stride + row];
  bound = std::min(bound, lower);
}

void Contest::settle() {
  unsure_rows_.clear();
  for (std::int32_t i = 0; i < length(doubts_); ++i) {
    Doubt& doubt = doubts_[i];
    if (dismiss(doubt)) continue;
    doubt.previous = std::exchange(last_doubts_[doubt.row], i);
    if (doubt.previous < 0) unsure_rows_.push_back(standings_.first + doubt.row);
  }
  // So few rows stay in cache from their leaders' turn to their rivals'.
  constexpr Index kRowsTogether = 32;
  for_each_block({0, length(unsure_rows_)}, kRowsTogether,
                 [&](Range part) { settle_rows(&unsure_rows_[part.begin], part.size()); });
  doubts_.clear();
}

// True, and conceded, if the centre is beyond the row's upper bound by now.
bool Contest::dismiss(const Doubt& doubt) {
  if (!(doubt.lower > standings_.upper[doubt.row])) return false;
  concede(doubt.row, doubt.center, doubt.lower);
  return true;
}

// Leaders are measured first, for their tight upper bounds dismiss many rivals.
void Contest::settle_rows(const Index* ids, Index count) {
  const Standings block = standings_;
  const double scale = screen_.scale();
  const double tolerance = ruler_->tolerance();
  const auto below = [&](double square) { return bound_below(square * (1 - tolerance), scale); };
  const auto crown = [&](Index row, Candidate leader) {
    block.labels[row] = leader.center;
    block.upper[row] = bound_above(leader.square * (1 + tolerance), scale);
    leader_lower_[row] = below(leader.square);
  };

  Label leaders[kBatch] = {};
  double squares[kBatch];
  for (Index i = 0; i < count; ++i) leaders[i] = block.labels[ids[i] - block.first];
  ruler_->measure(ids, leaders, count, squares);

  pair_rows_.clear();
  pair_centers_.clear();
  for (Index i = 0; i < count; ++i) {
    const Index row = ids[i] - block.first;
    crown(row, {leaders[i], squares[i]});
    for (Index d = std::exchange(last_doubts_[row], -1); d >= 0; d = doubts_[d].previous) {
      if (doubts_[d].center == leaders[i] || dismiss(doubts_[d])) continue;
      pair_rows_.push_back(ids[i]);
      pair_centers_.push_back(doubts_[d].center);
    }
  }
  const Index pairs = length(pair_rows_);
  double* pair_squares = pair_squares_.room_for(pairs);
  ruler_->measure(pair_rows_.data(), pair_centers_.data(), pairs, pair_squares);
  effort_.measured += count + pairs;

  for (Index i = 0, p = 0; i < count; ++i) {
    const Index row = ids[i] - block.first;
    Candidate best{leaders[i], squares[i]};
    for (; p < pairs && pair_rows_[p] == ids[i]; ++p) {
      Candidate other{pair_centers_[p], pair_squares[p]};
      if (other.center == best.center) continue;
      if (ruler_->beats(ids[i], other, best)) std::swap(other, best);
      concede(row, other.center, below(other.square));
    }
    rows_.require_finite(best.square);
    if (best.center != leaders[i]) crown(row, best);
  }
}

double Contest::finish() {
  settle();
  screen_.report(effort_);
  return static_cast<double>(effort_.loads) * (10 + screen_.cycles_per_load()) +
         static_cast<double>(effort_.estimates) * screen_.cycles_per_estimate() +
         static_cast<double>(effort_.measured) * rows_.cycles();
}

}  // namespace effclust
