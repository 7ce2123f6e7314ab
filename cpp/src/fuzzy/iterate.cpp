#include "fuzzy/iterate.hpp"

#include <limits>

#include "runtime/checks.hpp"
#include "runtime/starts.hpp"

namespace effclust {
namespace {

// Centres count as apart while their distance is this share of their hard means' distance.
constexpr double kApart = 0.5;
// m - 1 is halved no further than this, where memberships are as good as hard.
constexpr double kLeastFuzziness = 0x1p-10;

// Moves each centre to the weighted mean of the rows, and gives the summed squared shift.
double update(Pull pull, Centers& centers) {
  double shift = 0;
  for (Index c = 0; c < centers.size(); ++c) {
    if (pull.totals[c] == 0) continue;
    double* point = pull.offsets.row(c);
    const double* center = centers.view().row(c);
    for (Index j = 0; j < centers.cols(); ++j) point[j] = center[j] + point[j] / pull.totals[c];
    shift += centers.place(c, point);
  }
  return shift;
}

// Centres that have slid together still split the rows between them, along some arbitrary plane,
// and so stand much closer to each other than the means of those rows do.
void judge(Pass& hard, const Centers& centers, FuzzyResult& result) {
  hard.assign(centers);
  result.clusters_found = 0;
  result.collapsed = false;
  Matrix<double> means(centers.size(), centers.cols());
  for (Label a = 0; a < centers.size(); ++a) {
    if (hard.count(a) == 0) continue;
    ++result.clusters_found;
    hard.mean(a, means.row(a));
    for (Label b = 0; b < a && !result.collapsed; ++b) {
      const auto gap = [&](MatrixView<double> points) {
        return exact_square(points.row(a), points.row(b), points.cols);
      };
      result.collapsed = hard.count(b) > 0 && gap(centers.view()) < kApart * kApart * gap(means);
    }
  }
  // With every row on a centre, there are no rows left for the others.
  if (result.clusters_found < centers.size() && result.objective > 0) result.collapsed = true;
}

FuzzyResult iterate(const FuzzyRows& rows, Centers centers, double m, int max_iter, double shift,
                    const std::function<bool(const Centers&)>& report) {
  FuzzyResult result;
  result.m = m;
  for (bool stopped = false; !stopped;) {
    const bool settled = update(rows.pull(centers, m), centers) <= shift;
    stopped = report(centers) || settled || result.iterations + 1 == max_iter;
    ++result.iterations;
  }
  const Pull last = rows.pull(centers, m);
  result.centers = centers.returned();
  result.objective = last.objective;
  result.partition_coefficient = std::min(1.0, last.sharpness / last.weight);
  judge(rows.hard, centers, result);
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
    const auto report = [&](const Centers& now) {
      if (reported < options.max_iter) ended = reporter(++reported, now.returned());
      return ended;
    };
    for (;; m = 1 + (m - 1) / 2) {
      FuzzyResult result = iterate(rows, centers, m, options.max_iter, shift, report);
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
