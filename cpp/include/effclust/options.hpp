// Options that the algorithms share, and the contract that every function of the library keeps.
//
// Ownership: arguments are only read, and only during the call.
// Errors: bad input throws std::invalid_argument, which names the cause; a lack of memory throws
// std::bad_alloc; an exception from a callback passes through. Nothing is left behind.
// Threads: any function may be called from many threads at once, and after fork. It joins the
// threads that it starts, and runs callbacks on the calling thread only.
// Arithmetic: a call rounds to nearest and keeps subnormal numbers, whatever mode its thread is in,
// and restores that mode.
#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <string>

#include "effclust/matrix.hpp"

namespace effclust {

/// Thrown when `should_cancel` returns true.
class Cancelled : public std::exception {
 public:
  [[nodiscard]] const char* what() const noexcept override { return "The call was cancelled."; }
};

enum class Metric {
  kEuclidean,
  kSquaredEuclidean,
  kManhattan,
  kChebyshev,
  kCosine,  ///< One minus the cosine. A row of zeros is at distance 1 from every row.
};

struct RunOptions {
  /// The most threads to use, or 0 for `default_threads()`. A call starts no more threads than
  /// there are cores, and results do not depend on their number.
  int n_threads = 0;
  /// Asked many times a second, so keep it cheap. True makes the call throw `Cancelled`.
  std::function<bool()> should_cancel;
};

/// Where a fit stands. Each start reports iteration 0 as it begins, then each iteration it ends.
struct Progress {
  int start = 0;  ///< Counts from 0.
  int n_starts = 1;
  int iteration = 0;
  int max_iter = 0;
  MatrixView<double> centers;  ///< Valid during the report; empty where there are none.
};

struct FitOptions : RunOptions {
  int n_clusters = 8;
  /// The same data and seed give the same bits.
  std::uint64_t seed = 0;
  /// Returning true after an iteration ends that start early, with a valid result.
  std::function<bool(const Progress&)> on_progress;
};

/// The cores that this process may use: the least of its affinity, its control groups' quota,
/// `OMP_NUM_THREADS` and `set_thread_limit`.
int default_threads();

/// Replaces `OMP_NUM_THREADS` as the cap on `default_threads()`, for the whole process. 0 lifts it.
void set_thread_limit(int limit);

struct BuildInfo {
  std::string version;
  std::string eigen_version;
  std::string isa;                          ///< The kernels in use. `EFFCLUST_ISA` overrides.
  std::vector<std::string> supported_isas;  ///< Those that this CPU can run, slowest first.
};

BuildInfo build_info();

}  // namespace effclust
