#include "fuzzy/iterate.hpp"

#include <atomic>
#include <limits>

#include "runtime/checks.hpp"
#include "runtime/starts.hpp"

namespace effclust {
namespace {

// Centres count as apart while their distance is this share of their hard means' distance.
constexpr double kApart = 0.5;
// m - 1 is halved no further than this, where memberships are as good as hard.
constexpr double kLeastFuzziness = 0x1p-10;

// Moves each centre to the weighted mean of the rows. True if the summed squared shift is at most
// `stop.shift`, and the move takes at most the share `stop.gain` off the objective.
bool update(Pull pull, Centers& centers, const Stopping& stop) {
  double shift = 0;
  double gain = 0;
  for (Index c = 0; c < centers.size(); ++c) {
    if (pull.totals[c] == 0) continue;
    double* point = pull.offsets.row(c);
    const double* center = centers.view().row(c);
    for (Index j = 0; j < centers.cols(); ++j) point[j] = center[j] + point[j] / pull.totals[c];
    const double square = centers.place(c, point);
    shift += square;
    gain += pull.totals[c] * square;
  }
  return shift <= stop.shift && gain <= stop.gain * pull.objective;
}

// Centres that have slid together still split the rows between them, along some arbitrary plane,
// and so stand much closer to each other than the means of those rows do.
void judge(Pass& hard, const Centers& centers, FuzzyResult& result, Team& team) {
  hard.assign(centers);
  std::vector<Label> found;
  Matrix<double> means(centers.size(), centers.cols());
  for (Label c = 0; c < centers.size(); ++c) {
    if (hard.count(c) == 0) continue;
    found.push_back(c);
    hard.mean(c, means.row(c));
  }
  std::atomic<bool> collapsed{false};
  const auto cycles = static_cast<double>(centers.size() * (centers.cols() + 30));
  team.for_ranges(length(found), cycles, [&](Range range, int /*worker*/) {
    for (Index a = range.begin; a < range.end; ++a) {
      for (Index b = 0; b < a && !collapsed; ++b) {
        const auto gap = [&](MatrixView<double> points) {
          return exact_square(points.row(found[a]), points.row(found[b]), points.cols);
        };
        if (gap(centers.view()) < kApart * kApart * gap(means)) collapsed = true;
      }
    }
  });
  result.clusters_found = static_cast<int>(found.size());
  result.collapsed = collapsed;
  // With every row on a centre, there are no rows left for the others.
  if (result.clusters_found == centers.size()) return;
  if (result.objective > 0) {
    result.collapsed = true;
  } else {
    hard.require_true_duplicates(centers);
  }
}

FuzzyResult iterate(const FuzzyRows& rows, Centers centers, double m, const Stopping& stop) {
  FuzzyResult result;
  result.m = m;
  for (bool stopped = false; !stopped;) {
    const bool settled = update(rows.pull(centers, m), centers, stop);
    ++result.iterations;
    stopped =
        stop.report(result.iterations, centers) || settled || result.iterations == stop.max_iter;
  }
  const Pull last = rows.pull(centers, m);
  result.centers = centers.returned();
  result.objective = last.objective;
  result.partition_coefficient = std::min(1.0, last.sharpness / last.weight);
  judge(rows.hard, centers, result, rows.team);
  return result;
}

}  // namespace

KMeansOptions hard_options(const FuzzyOptions& options) {
  KMeansOptions hard;
  static_cast<FitOptions&>(hard) = options;
  hard.seeding = options.seeding == FuzzySeeding::kRandom ? Seeding::kRandom : Seeding::kPlusPlus;
  hard.init = options.init;
  hard.sample_weight = options.sample_weight;
  return hard;
}

void require_fuzzifier(double m) {
  require(m > 1 && std::isfinite(m), "m=", m, " must be finite and greater than 1.");
}

FuzzyResult fuzzy_starts(const FuzzyRows& rows, const FuzzyOptions& options, double shift,
                         const std::function<Centers(int start)>& start_centers) {
  double m = options.m == 0 ? 2 : options.m;
  require_fuzzifier(m);
  require_at_least("n_init", options.n_init, 1);
  require_at_least("max_iter", options.max_iter, 1);
  require_at_least("tol", options.tol, 0);
  bool any_apart = false;
  const auto run = [&](int start) {
    const Reporter reporter(options, start, options.n_init, options.max_iter);
    const Centers centers = start_centers(start);
    // Tries with a smaller m go on counting, as far as the count goes.
    int reported = 0;
    bool ended = false;
    const auto report = [&](int /*iteration*/, const Centers& now) {
      if (reported < options.max_iter) ended = reporter(++reported, now.returned());
      return ended;
    };
    for (;; m = 1 + (m - 1) / 2) {
      FuzzyResult result =
          iterate(rows, centers, m, {options.max_iter, shift, options.tol, report});
      const bool choosing = options.m == 0 && start == 0 && m - 1 > kLeastFuzziness && !ended;
      any_apart = any_apart || !result.collapsed;
      if (!result.collapsed || !choosing) return result;
    }
  };
  return best_start(options.n_init, run, [&](const FuzzyResult& result) {
    const bool barred = result.collapsed && options.m == 0 && any_apart;
    return barred ? std::numeric_limits<double>::max() : result.objective;
  });
}

}  // namespace effclust
