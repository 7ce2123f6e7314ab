#include "kmeans/given_centers.hpp"

#include "distance/sparse_ruler.hpp"

namespace effclust {
namespace {

// Between unit rows at a right angle. A centre of zeros counts as that far from every row.
constexpr double kRightAngleSquare = 2;

void assign_by_ruler(const Rows& rows, const Ruler& ruler, Index k, Label* labels, Team& team) {
  team.for_ranges(rows.size(), 4 * rows.cycles() * static_cast<double>(k), [&](Range range, int) {
    std::vector<Label> centers(k);
    std::iota(centers.begin(), centers.end(), 0);
    std::vector<double> squares(k);
    for (Index row = range.begin; row < range.end; ++row) {
      ruler.measure(std::vector(k, row).data(), centers.data(), k, squares.data());
      Candidate best{0, squares[0]};
      for (Label c = 1; c < k; ++c) {
        if (ruler.beats(row, {c, squares[c]}, best)) best = {c, squares[c]};
      }
      rows.require_finite(best.square);
      labels[row] = best.center;
    }
  });
}

}  // namespace

GivenCenters::GivenCenters(const Rows& rows, Points centers, Team& team)
    : rows_(rows), team_(team), k_(count_of(centers)) {
  require_shape(centers, rows.cols(), "centers");
  if (read_in_place(centers)) return;
  centers_ = as_doubles(centers, converted_);
  require_points(centers_, rows.cols(), "centers");
  if (!rows.shape().unit_length) {
    // Between such centres every comparison would be a tie.
    if (k_ > 1) make_rows(centers_, Metric::kEuclidean, team)->require_some_magnitude();
    return;
  }
  converted_ = directions_of(centers_);
  centers_ = converted_;
  for (Index c = 0; c < k_; ++c) {
    if (std::isnormal(length_of(centers_.row(c), centers_.cols))) continue;
    is_blank_.resize(k_);
    is_blank_[c] = 1;
  }
}

// For rows that touch few columns, preparing the centres would cost more than measuring every pair.
bool GivenCenters::read_in_place(Points centers) {
  const SparseRows* sparse = rows_.as_sparse();
  if (sparse == nullptr || !sparse->touch_few_columns()) return false;
  const bool cosine = rows_.shape().unit_length;
  auto ruler = std::make_unique<SparseRuler>(*sparse, centers, cosine, team_);
  for (Label c = 0; c < k_; ++c) {
    const double center_length = ruler->stored_length(c);
    if (!(cosine ? std::isnormal(center_length) : std::isfinite(center_length))) return false;
  }
  ruler_ = std::move(ruler);
  return true;
}

const Ruler& GivenCenters::ruler() const {
  if (!ruler_) ruler_ = rows_.ruler(centers_, team_);
  return *ruler_;
}

void GivenCenters::assign(std::vector<Label>& labels, Assigner* assigner) const {
  if (centers_.rows == 0) {
    labels.resize(rows_.size());
    assign_by_ruler(rows_, ruler(), k_, labels.data(), team_);
  } else if (!is_blank_.empty()) {
    assign_around_blanks(labels);
  } else if (assigner != nullptr) {
    labels.resize(rows_.size());
    assigner->assign(centers_, labels.data());
  } else {
    labels = nearest(rows_, centers_, team_);
  }
}

// The other centres compete first, and then the first blank one takes the rows that it beats.
void GivenCenters::assign_around_blanks(std::vector<Label>& labels) const {
  const auto blank =
      static_cast<Label>(std::find(is_blank_.begin(), is_blank_.end(), 1) - is_blank_.begin());
  std::vector<Label> numbers;
  Matrix<double> others(0, centers_.cols);
  for (Label c = 0; c < k_; ++c) {
    if (is_blank_[c] != 0) continue;
    numbers.push_back(c);
    others.append_row(centers_.row(c));
  }
  labels.assign(rows_.size(), blank);
  if (numbers.empty()) return;
  const std::vector<Label> found = nearest(rows_, others, team_);
  team_.for_ranges(rows_.size(), rows_.cycles(), [&](Range range, int /*worker*/) {
    for (Index row = range.begin; row < range.end; ++row) {
      const Label other = numbers[found[row]];
      const double square =
          exact_square(rows_.gather({row}).row(0), centers_.row(other), centers_.cols);
      if (square < kRightAngleSquare || (square == kRightAngleSquare && other < blank)) {
        labels[row] = other;
      }
    }
  });
}

std::vector<double> GivenCenters::squares(const std::vector<Label>& labels) const {
  return own_squares(rows_, ruler(), labels.data(), team_);
}

double GivenCenters::loss(const std::vector<Label>& labels, const Weights& weights) const {
  double total = total_square(rows_, ruler(), labels.data(), weights, team_);
  for (Index row = 0; !is_blank_.empty() && row < rows_.size(); ++row) {
    // The ruler has counted the row's own squared length, which is 1.
    if (is_blank_[labels[row]] != 0) total += weights[row] * (kRightAngleSquare - 1);
  }
  return total;
}

}  // namespace effclust
