// The threads of one call.
#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "effclust/options.hpp"
#include "runtime/float_mode.hpp"
#include "runtime/ranges.hpp"

namespace effclust {

// Threads start when a job is first large enough to need them, and end with the team. So nothing
// outlives a call, and nothing is in the way of a fork. A team also holds its threads, the caller
// among them, in the standard floating-point mode, so a call makes its team before it computes.
class Team {
 public:
  explicit Team(const RunOptions& options);
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;
  ~Team();

  [[nodiscard]] int size() const { return size_; }

  // Calls `task(number, worker)` for each number below `tasks`, in any order, and rethrows the
  // first exception. Worker 0 is the calling thread. `cycles` is a rough cost of the whole job.
  template <class Task>
  void run(Index tasks, double cycles, const Task& task) {
    run_job(tasks, cycles, std::cref(task));
  }

  // Calls `task(range, worker)` for each block of `block` items.
  template <class Task>
  void for_blocks(Index items, Index block, double cycles_per_item, const Task& task) {
    run(ceil_div(items, block), static_cast<double>(items) * cycles_per_item,
        [&](Index number, int worker) { task(block_of(items, block, number), worker); });
  }

  // The same, in blocks of a size that suits the cost. It does not depend on the team's size.
  template <class Task>
  void for_ranges(Index items, double cycles_per_item, const Task& task) {
    for_blocks(items, items_per_task(cycles_per_item), cycles_per_item, task);
  }

  // The sum of `term(range)` over such blocks, added in order.
  template <class Term>
  double sum(Index items, double cycles_per_item, const Term& term) {
    const Index block = items_per_task(cycles_per_item);
    std::vector<double> terms(ceil_div(items, block));
    for_blocks(items, block, cycles_per_item,
               [&](Range range, int /*worker*/) { terms[range.begin / block] = term(range); });
    return std::accumulate(terms.begin(), terms.end(), 0.0);
  }

  // Throws if the call is cancelled or another task has failed. It runs between tasks, so only a
  // long task or a long serial loop calls it.
  void checkpoint();

  // Options for a one-thread team inside a task of this one.
  [[nodiscard]] RunOptions nested();

 private:
  using Job = std::function<void(Index, int)>;

  static Index items_per_task(double cycles_per_item);
  void run_job(Index tasks, double cycles, const Job& job);
  void hire(int helpers);
  void serve(int worker);
  void drain(int worker);
  void wait_for_helpers();
  template <class Action>
  void capture_failure(const Action& action);

  const StandardFloatMode float_mode_;
  const int size_;
  const std::function<bool()> should_cancel_;
  const std::thread::id caller_ = std::this_thread::get_id();
  std::vector<std::thread> helpers_;
  bool may_hire_ = true;

  std::mutex mutex_;
  std::condition_variable posted_;
  std::condition_variable finished_;
  const Job* job_ = nullptr;
  Index tasks_ = 0;
  int seats_ = 0;  // How many more helpers may join the job.
  bool closing_ = false;
  std::exception_ptr failure_;
  std::atomic<std::uint64_t> generation_{0};
  std::atomic<Index> next_task_{0};
  std::atomic<int> busy_{0};
  std::atomic<bool> failed_{false};
};

// Scratch space for each worker, made when that worker first asks.
template <class T>
class PerWorker {
 public:
  explicit PerWorker(const Team& team) : slots_(team.size()) {}

  template <class... Arguments>
  T& get(int worker, const Arguments&... arguments) {
    if (!slots_[worker]) slots_[worker] = std::make_unique<T>(arguments...);
    return *slots_[worker];
  }

 private:
  std::vector<std::unique_ptr<T>> slots_;
};

}  // namespace effclust
