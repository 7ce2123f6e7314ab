// Running several starts and keeping the best.
#pragma once

#include <cmath>
#include <utility>

#include "effclust/options.hpp"

namespace effclust {

// Hears of each iteration that ends, and returns true to stop.
using Report = std::function<bool(int iteration)>;

inline bool keep_going(int /*iteration*/) { return false; }

// Passes one start's progress on to the caller.
class Reporter {
 public:
  Reporter(const FitOptions& options, int start, int n_starts, int max_iter)
      : options_(options), start_(start), n_starts_(n_starts), max_iter_(max_iter) {
    (*this)(0);
  }

  // True if the caller wants this start to end.
  bool operator()(int iteration, MatrixView<double> centers = {}) const {
    return options_.on_progress &&
           options_.on_progress({start_, n_starts_, iteration, max_iter_, centers});
  }

 private:
  const FitOptions& options_;
  int start_;
  int n_starts_;
  int max_iter_;
};

// The result of `run(start)` with the least `loss(result)`. Starts that find the same clusters in
// another order differ by rounding, which must not choose between them: the earlier one stays.
template <class Run, class Loss>
auto best_start(int n_starts, const Run& run, const Loss& loss) {
  auto best = run(0);
  for (int start = 1; start < n_starts; ++start) {
    auto result = run(start);
    if (loss(result) < loss(best) - 1e-9 * std::abs(loss(best))) best = std::move(result);
  }
  return best;
}

}  // namespace effclust
