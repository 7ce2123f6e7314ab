#include "kmeans/stream/stream.hpp"

#include <cstring>

#include "distance/dense_rows.hpp"
#include "distance/used_columns.hpp"
#include "kmeans/given_centers.hpp"
#include "kmeans/sample_seeding.hpp"
#include "kmeans/stream/running_means.hpp"
#include "kmeans/stream/schedule.hpp"
#include "runtime/checks.hpp"

namespace effclust {
namespace {

// A restart costs a whole fit to the summary, and a coarse summary cannot tell whether it has
// helped.
constexpr Index kMostCentersToRestart = 256;
constexpr Index kCoarsestToRestart = 6;
// Given centres that have no rows yet are left where they are for this many rows each.
constexpr Index kRowsToWait = 10;

double sum_of(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

// Multiplies by a power of two.
std::vector<double> scaled(std::vector<double> values, int exponent) {
  for (double& value : values) value = std::ldexp(value, exponent);
  return values;
}

// The batch's own unit of weight, unless the stream's weights would leave the range in that.
double common_unit(VectorView<double> batch, VectorView<double> stream) {
  return std::max(Weights::unit_of(batch), 0x1p-200 * Weights::unit_of(stream));
}

// The batch is assigned twice, and bounds spare the second time most of its work. A light centre
// moves farther than a heavy one, so they last longest if like weights are grouped together.
Groups group_by_weight(const std::vector<double>& masses) {
  constexpr Index kGroups = 4;
  constexpr Index kPanel = 16;
  const Index k = length(masses);
  Groups groups(k, std::min(k, round_up(ceil_div(k, kGroups), kPanel)));
  std::stable_sort(groups.order.begin(), groups.order.end(),
                   [&](Label a, Label b) { return masses[a] > masses[b]; });
  return groups;
}

std::vector<Label> one_each(Index k) {
  std::vector<Label> labels(k);
  std::iota(labels.begin(), labels.end(), 0);
  return labels;
}

std::uint64_t checksum_of(Points points) {
  const auto sum_bits = [](auto view) {
    std::uint64_t sum = 0;
    for (Index at = 0; at < view.rows * view.cols; ++at) {
      const double value = view.data[at];
      std::uint64_t bits = 0;
      std::memcpy(&bits, &value, sizeof bits);
      sum += (bits ^ bits >> 32) * static_cast<std::uint64_t>(2 * at + 1);
    }
    return sum;
  };
  return std::visit(sum_bits, points.view);
}

bool has_equal_points(Points points) {
  const auto search = [](auto view) {
    const auto before = [&](Index a, Index b) {
      return std::lexicographical_compare(view.row(a), view.row(a + 1), view.row(b),
                                          view.row(b + 1));
    };
    std::vector<Index> order = indices({0, view.rows});
    std::sort(order.begin(), order.end(), before);
    return std::adjacent_find(order.begin(), order.end(), std::not_fn(before)) != order.end();
  };
  return std::visit(search, points.view);
}

void require_summary(const StreamSummary& summary, Index k, Index cols) {
  const Matrix<double>& means = summary.means;
  require(length(summary.weights) == means.rows && length(summary.clusters) == means.rows &&
              length(means.values) == means.rows * cols &&
              std::all_of(summary.clusters.begin(), summary.clusters.end(),
                          [k](Label c) { return Range{0, k}.contains(c); }),
          "The stream's summary does not belong to its centres.");
}

// Whether the centres are k-means++ seeds that were chosen among all the rows of this very batch.
// Those already stand where a refit would put them.
enum class Start : std::uint8_t { kAnyCenters, kSeededOnBatch };

// One step, in which weights and losses are multiples of a unit that keeps them in range.
class Step {
 public:
  // `features` is the width of the rows before any columns were dropped.
  Step(const Dataset& batch, Index features, Points centers, Output moved,
       const MiniBatchOptions& options, MiniBatchState& state, Team& team)
      : batch_(batch),
        centers_(centers),
        moved_(moved),
        options_(options),
        state_(state),
        summary_(state.summary),
        team_(team),
        k_(count_of(centers)),
        rows_(make_rows(batch, options.metric, team)),
        summarizes_(Microclusters::are_affordable(k_, features, is_sparse(batch))),
        per_cluster_(summarizes_ && may_refit() ? Microclusters::per_cluster(k_, features) : 1),
        unit_(common_unit(options.sample_weight, state.weights)),
        weights_(fitting_weights(*rows_, options.sample_weight, unit_)),
        masses_(scaled(state.weights, -std::ilogb(unit_))),
        schedule_(summary_, sum_of(masses_), weights_.total({0, rows_->size()}),
                  rows_->shape().unit_length),
        random_(0, state.steps) {}

  void run(Start start, KMeansResult& fit) {
    constexpr Index kRowsToRepayBounds = 4 * kBatch;
    const GivenCenters before(*rows_, centers_, team_);
    std::unique_ptr<Screen> screen;
    std::unique_ptr<Assigner> assigner;
    if (rows_->size() > kRowsToRepayBounds) {
      screen = rows_->screen({k_, spare_bytes_for(*rows_)}, team_);
      assigner = make_assigner_for_groups(*rows_, *screen, group_by_weight(masses_), team_);
    }
    before.assign(labels_, assigner.get());

    if (summarizes_) {
      step_with_summary();
    } else {
      step_without_summary(before, start);
    }
    schedule_.store(summary_, sum_of(masses_));
    state_.weights = scaled(masses_, std::ilogb(unit_));
    ++state_.steps;

    const GivenCenters after(*rows_, moved_points(), team_);
    after.assign(labels_, assigner.get());
    const double loss = after.loss(labels_, weights_);
    fit.inertia = finish_labels(*rows_, loss, weights_, options_.sample_weight, labels_);
    fit.labels = std::move(labels_);
    fit.clusters_found = static_cast<int>(k_);
  }

 private:
  [[nodiscard]] Points moved_points() const {
    return std::visit([&](const auto* values) { return Points(values, k_, rows_->cols()); },
                      moved_);
  }

  [[nodiscard]] Rows::Shape center_shape() const {
    Rows::Shape shape = rows_->shape();
    shape.single_precision = state_.single_precision;
    return shape;
  }

  [[nodiscard]] bool may_refit() const { return options_.reassignment_ratio > 0 && k_ > 1; }

  // A refit would put given centres that have no rows yet to other use, though theirs may be next
  // to come.
  [[nodiscard]] bool waits_for_rows() const {
    if (summary_.seeded || summary_.rows >= kRowsToWait * k_) return false;
    std::vector<double> masses = masses_;
    for (Index row = 0; row < rows_->size(); ++row) masses[labels_[row]] += weights_[row];
    return std::count(masses.begin(), masses.end(), 0) > 0 && !has_equal_points(centers_);
  }

  [[nodiscard]] Microclusters one_for_each(const Centers& centers) const {
    return {centers.returned(), masses_, one_each(k_), per_cluster_, rows_->shape()};
  }

  void step_with_summary() {
    const UsedColumns all(batch_, 0, {}, team_);
    Centers centers(all.narrow(centers_, team_), center_shape());
    const bool kept = summary_.means.rows > 0 && summary_.checksum == checksum_of(centers_);
    if (kept) require_summary(summary_, k_, rows_->cols());
    Microclusters micro = kept ? Microclusters(std::move(summary_.means),
                                               scaled(summary_.weights, -std::ilogb(unit_)),
                                               summary_.clusters, per_cluster_, rows_->shape())
                               : one_for_each(centers);
    schedule_.add_between(absorb(*rows_, centers, micro));
    const bool overfull = micro.size() > 2 * k_ * per_cluster_;
    const bool due = may_refit() && (schedule_.refit_is_due() || overfull) && !waits_for_rows();
    if (due) refit_to(micro, centers);
    if (due || overfull) schedule_.add_within(micro.merge_down(k_, team_));
    take_means(micro, centers);
    write(centers, all);
    summary_.means = micro.means.release();
    summary_.weights = scaled(std::move(micro.weights), std::ilogb(unit_));
    summary_.clusters = std::move(micro.clusters);
    summary_.checksum = checksum_of(moved_points());
  }

  // The centres are the whole summary, and microclusters are made only for a refit.
  void step_without_summary(const GivenCenters& before, Start start) {
    summary_.means = {};
    summary_.weights.clear();
    summary_.clusters.clear();
    const UsedColumns own(batch_, k_, {}, team_);
    const auto own_rows = own.rows(options_.metric, team_);
    ClusterSums sums(*own_rows, weights_, k_, team_);
    sums.follow(labels_.data());
    Schedule quiet = schedule_;
    const bool due = add_losses(before, sums, quiet) && start != Start::kSeededOnBatch;
    if (!due || !may_refit() || waits_for_rows()) {
      schedule_ = quiet;
      return move_running_means(centers_, sums, own, center_shape(), masses_, moved_, team_);
    }
    const UsedColumns used(batch_, k_, centers_, team_);
    Centers centers(used.narrow(centers_, team_), center_shape());
    Microclusters micro = one_for_each(centers);
    schedule_.fold_between();
    absorb(*used.rows(options_.metric, team_), centers, micro);
    refit_to(micro, centers);
    take_means(micro, centers);
    write(centers, used);
  }

  // A cluster's new rows add their own scatter, and what lies between their mean and the centre.
  // True if either calls for a refit.
  bool add_losses(const GivenCenters& before, const ClusterSums& sums, Schedule& schedule) const {
    const std::vector<double> squares = before.squares(labels_);
    std::vector<double> between(k_);
    for (Index row = 0; row < rows_->size(); ++row)
      between[labels_[row]] += weights_[row] * squares[row];
    const double usual = schedule.usual_batch_loss();
    double within = 0;
    for (Index c = 0; c < k_; ++c) {
      if (sums.count(c) == 0) continue;
      // Chance alone puts the rows' mean about one row's loss away.
      const Spread spread = spread_of(sums.weight(c), sums.scatter(c), rows_->shape().unit_length);
      const double own = std::min(between[c], spread.loss + schedule.loss_per_row());
      within += own;
      between[c] = (between[c] - own) * masses_[c] / (masses_[c] + sums.weight(c));
    }
    schedule.add_within(within);
    schedule.add_between(between);
    return within > 2 * usual || schedule.refit_is_due();
  }

  // Gives what the rows add to each cluster's loss between its microclusters.
  std::vector<double> absorb(const Rows& rows, const Centers& centers, Microclusters& micro) {
    Microclusters::Intake intake =
        micro.absorb(rows, weights_, labels_, centers.view(), schedule_.past(), random_, team_);
    schedule_.add_within(intake.loss_within);
    return std::move(intake.loss_between);
  }

  void refit_to(Microclusters& micro, Centers& centers) {
    if (micro.size() == 0) return;
    const bool restart = k_ <= kMostCentersToRestart && per_cluster_ >= kCoarsestToRestart &&
                         schedule_.restart_is_due();
    schedule_.note(refit(micro, centers, schedule_.loss_within(), restart, random_, team_),
                   restart);
  }

  // Puts each centre at the mean of its microclusters.
  void take_means(const Microclusters& micro, Centers& centers) {
    const Buckets members(micro.clusters, k_);
    const Index cols = centers.cols();
    const double cycles = (4 + members.mean_size()) * static_cast<double>(cols);
    team_.for_ranges(k_, cycles, [&](Range range, int /*worker*/) {
      std::vector<double> mean(cols);
      for (Index c = range.begin; c < range.end; ++c) {
        masses_[c] = 0;
        for (const Index i : members[c]) {
          masses_[c] =
              blend(mean.data(), masses_[c], micro.means.view().row(i), micro.weights[i], cols);
        }
        if (masses_[c] == 0) continue;
        if (centers.unit_length()) masses_[c] *= length_of(mean.data(), cols);
        centers.place(c, mean.data());
      }
    });
  }

  void write(const Centers& centers, const UsedColumns& columns) {
    const Index cols = rows_->cols();
    const auto write_to = [&](auto* out) {
      team_.for_ranges(k_, static_cast<double>(cols), [&](Range range, int /*worker*/) {
        for (Index c = range.begin; c < range.end; ++c) {
          if (columns.drops_any()) std::fill_n(out + c * cols, cols, 0);
          columns.widen(centers.returned().row(c), out + c * cols);
        }
      });
    };
    std::visit(write_to, moved_);
  }

  const Dataset& batch_;
  const Points centers_;
  const Output moved_;
  const MiniBatchOptions& options_;
  MiniBatchState& state_;
  StreamSummary& summary_;
  Team& team_;
  const Index k_;
  const std::unique_ptr<Rows> rows_;
  const bool summarizes_;
  const Index per_cluster_;  // Without refits, a summary serves only to keep the means in float64.
  const double unit_;
  const Weights weights_;
  std::vector<double> masses_;
  Schedule schedule_;
  Random random_;
  std::vector<Label> labels_;
};

void take_step(const Dataset& batch, Index features, Points centers, Output moved,
               const MiniBatchOptions& options, MiniBatchResult& fit, Team& team,
               Start start = Start::kAnyCenters) {
  const Index k = count_of(centers);
  require(k == options.n_clusters, "The stream has ", k,
          " centres, but n_clusters=", options.n_clusters, ".");
  std::vector<double>& weights = fit.state.weights;
  // Weights that belong to other centres say nothing of these.
  if (length(weights) != k) {
    fit.state.summary = {};
    weights.assign(k, 0);
  }
  fit.state.summary.rows += shape_of(batch).rows;
  static_cast<void>(Weights(options.sample_weight, shape_of(batch).rows));  // Refuses bad ones.
  const auto require_finite_weights = [&] {
    require(std::isfinite(sum_of(weights)),
            "The stream's total weight overflows float64. Rescale sample_weight.");
  };
  require_finite_weights();
  Step(batch, features, centers, moved, options, fit.state, team).run(start, fit);
  require_finite_weights();
}

}  // namespace

void start_stream_from(const LocalPass& pass, const Centers& centers, const Weights& weights,
                       MiniBatchState& state, Team& team) {
  double total = 0;
  for (Label c = 0; c < centers.size(); ++c) {
    const double weight =
        pass.count(c) == 0 ? 0
                           : spread_of(pass.weight(c), pass.scatter(c), centers.unit_length()).mass;
    total += weight;
    state.weights.push_back(weights.restore(weight));
  }
  state.summary.seeded = true;
  state.summary.rows = pass.rows().size();
  state.summary.loss_within = total > 0 ? least_loss(pass, centers, team) / total : 0;
}

void advance_stream(const Dataset& batch, Points centers, Output moved,
                    const MiniBatchOptions& options, MiniBatchResult& fit) {
  require_options(options);
  Team team(options);
  take_step(batch, shape_of(batch).cols, centers, moved, options, fit, team);
}

MiniBatchResult begin_stream(const Dataset& batch, const MiniBatchOptions& options) {
  // A stream refits its seeds to all of its first batch anyway.
  constexpr Index kSeedRowsPerCluster = 3;
  require_options(options);
  Team team(options);
  const Rows::Shape shape = shape_of(batch);
  MiniBatchResult fit;
  fit.state.single_precision = shape.single_precision;
  const auto step_from = [&](const Dataset& rows, const Centers& seeds, Start start) {
    fit.centers = large_matrix(seeds.size(), seeds.cols());
    take_step(rows, shape.cols, seeds.returned(), fit.centers.row(0), options, fit, team, start);
  };
  if (options.init) {
    step_from(batch, checked_centers(options.init(0), options.n_clusters, shape),
              Start::kAnyCenters);
    return fit;
  }
  const Problem problem(batch, options, true, team);
  fit.state.weights.assign(options.n_clusters, 0);
  fit.state.summary.seeded = true;
  Random random(options.seed);
  // A summary is kept at full width, so only a stream without one can leave columns out.
  const bool narrow =
      !Microclusters::are_affordable(options.n_clusters, shape.cols, is_sparse(batch));
  Centers seeds = seed_on_sample(problem, options, kSeedRowsPerCluster, 0, random);
  if (narrow) {
    const bool on_batch = options.seeding == Seeding::kPlusPlus &&
                          seeding_rows(options, kSeedRowsPerCluster) >= shape.rows;
    step_from(problem.data(), seeds, on_batch ? Start::kSeededOnBatch : Start::kAnyCenters);
    fit.centers = problem.widen(std::move(fit.centers));
  } else {
    step_from(batch, {problem.widen(seeds.release()), shape}, Start::kAnyCenters);
  }
  return fit;
}

MiniBatchResult minibatch_step(const Dataset& batch, const MiniBatchState& state,
                               const MiniBatchOptions& options) {
  MiniBatchResult fit;
  if (state.centers.rows == 0) {
    fit = begin_stream(batch, options);
  } else {
    fit.state = {{}, state.weights, state.steps, state.single_precision, state.summary};
    fit.centers = large_matrix(state.centers.rows, state.centers.cols);
    advance_stream(batch, state.centers, fit.centers.row(0), options, fit);
  }
  fit.state.centers = fit.centers;
  return fit;
}

}  // namespace effclust
