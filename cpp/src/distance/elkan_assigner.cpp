#include <Eigen/Core>

#include "distance/assigner.hpp"
#include "distance/grouping.hpp"
#include "kernels/dispatch.hpp"
#include "runtime/limits.hpp"

namespace effclust {
namespace {

using Line = Eigen::Map<Eigen::ArrayXf>;

class ElkanAssigner final : public Assigner {
 public:
  ElkanAssigner(const Rows& rows, Screen& screen, Index n_centers, Team& team)
      : rows_(rows), screen_(screen), team_(team), k_(n_centers) {
    upper_ = Buffer<float>(rows.size());
    lower_ = Buffer<float>(rows.size() * k_);
    half_least_gap_ = Buffer<float>(k_);
  }

  void assign(MatrixView<double> centers, Label* labels) override {
    if (!drift_.follow(centers, scale_, team_)) start_from_screen(centers, labels);
    measure_gaps(centers);
    const auto ruler = rows_.ruler(centers, team_);
    const double cycles = rows_.cycles() + static_cast<double>(k_);
    team_.for_ranges(rows_.size(), cycles, [&](Range range, int /*worker*/) {
      Rivals rivals(k_);
      for (Index row = range.begin; row < range.end; ++row) {
        reassign(row, labels[row], *ruler, rivals);
      }
    });
  }

 private:
  struct Rivals {
    explicit Rivals(Index k) : rows(k), centers(k), squares(k) {}
    Buffer<Index> rows;
    Buffer<Label> centers;
    Buffer<double> squares;
  };

  // The first lower bounds are the screen's, and the first labels the centres with the least.
  void start_from_screen(MatrixView<double> centers, Label* labels) {
    screen_.set_centers(centers, Groups(k_, k_), team_);
    PerWorker<Batch> batches(team_);
    const double cycles = static_cast<double>(k_) * (2 + screen_.cycles_per_estimate());
    team_.for_blocks(rows_.size(), kBatch, cycles, [&](Range range, int worker) {
      Batch& batch = batches.get(worker, k_);
      const std::vector<Index> ids = indices(range);
      screen_.load(ids.data(), static_cast<int>(range.size()), batch);
      screen_.estimate(0, batch);
      kernels::active().bound(batch.squares.data(), batch.size, static_cast<int>(k_), batch.errors);
      for (int lane = 0; lane < batch.size; ++lane) {
        float* first = &lower_[ids[lane] * k_];
        for (Index c = 0; c < k_; ++c) first[c] = batch.squares[c * kStride + lane];
        labels[ids[lane]] = static_cast<Label>(std::min_element(first, first + k_) - first);
        upper_[ids[lane]] = INFINITY;
      }
    });
  }

  void measure_gaps(MatrixView<double> centers) {
    half_gaps_ = {};
    half_gaps_ = gaps_to_groups(centers, Groups(k_, 1), scale_, team_);
    for (Index c = 0; c < k_; ++c) {
      Line gaps(half_gaps_.row(c), k_);
      gaps /= 2;
      gaps[c] = INFINITY;
      half_least_gap_[c] = gaps.minCoeff();
    }
  }

  // Lists the centres that neither their lower bound nor their gap to the row's own rules out.
  Index list_rivals(Index row, Label label, Rivals& rivals) const {
    const float* lower = &lower_[row * k_];
    const float* half_gaps = half_gaps_.row(label);
    Index count = 0;
    for (Label c = 0; c < k_; ++c) {
      rivals.centers[count] = c;
      count += std::max(lower[c], half_gaps[c]) <= upper_[row] ? 1 : 0;
    }
    return count;
  }

  void reassign(Index row, Label& label, const Ruler& ruler, Rivals& rivals) {
    float* lower = &lower_[row * k_];
    for (Index c = 0; c < k_; ++c) lower[c] = (lower[c] - drift_[c]) * (1 - 0x1p-22F);
    upper_[row] = drift_.raise(upper_[row], label);
    if (upper_[row] < half_least_gap_[label] ||
        upper_[row] < Line(lower, k_).max(Line(half_gaps_.row(label), k_)).minCoeff())
      return;

    double best = 0;
    ruler.measure(&row, &label, 1, &best);
    upper_[row] = bound_above(best, scale_);
    lower[label] = bound_below(best, scale_);

    const Index count = list_rivals(row, label, rivals);
    std::fill_n(rivals.rows.data(), count, row);
    ruler.measure(rivals.rows.data(), rivals.centers.data(), count, rivals.squares.data());
    for (Index i = 0; i < count; ++i) {
      lower[rivals.centers[i]] = bound_below(rivals.squares[i], scale_);
      if (ruler.beats(row, {rivals.centers[i], rivals.squares[i]}, {label, best})) {
        best = rivals.squares[i];
        label = rivals.centers[i];
        upper_[row] = bound_above(best, scale_);
      }
    }
    rows_.require_finite(best);
  }

  const Rows& rows_;
  Screen& screen_;
  Team& team_;
  const Index k_;
  const double scale_ = screen_.scale();
  Drift drift_;
  Buffer<float> upper_;
  Buffer<float> lower_;
  Matrix<float> half_gaps_;
  Buffer<float> half_least_gap_;
};

}  // namespace

void require_room_for_elkan(Index rows, Index n_centers) {
  require_memory(
      static_cast<double>(rows + n_centers) * static_cast<double>(n_centers) * sizeof(float),
      "Elkan's bounds", "Use algorithm=\"auto\", which gives the same result.");
}

std::unique_ptr<Assigner> make_elkan_assigner(const Rows& rows, Screen& screen, Index n_centers,
                                              Team& team) {
  return std::make_unique<ElkanAssigner>(rows, screen, n_centers, team);
}

}  // namespace effclust
