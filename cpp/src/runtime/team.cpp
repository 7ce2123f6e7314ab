#include "runtime/team.hpp"

#include <chrono>
#include <utility>

#include "runtime/checks.hpp"
#include "runtime/cores.hpp"
#include "runtime/limits.hpp"

namespace effclust {
namespace {

using namespace std::chrono_literals;

// The work that repays starting a thread, and the work that repays waking one.
constexpr double kCyclesToStart = 200'000;
constexpr double kCyclesToWake = 15'000;
// Long enough to hide the cost of taking a task, short enough to share the last ones evenly.
constexpr double kCyclesPerTask = 40'000;
// Jobs mostly follow each other sooner than a sleeping thread could wake. A spin does not yield:
// on a busy machine that would hand a whole time slice to another process, for every job.
constexpr auto kSpinTime = 100us;
constexpr auto kPollInterval = 20ms;

template <class Condition>
bool spin_until(const Condition& done) {
  const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
  while (!done()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
  }
  return true;
}

// A thread's first exception allocates its thread-local state, and glibc aborts the process if that
// fails. So it is allocated early, and no thread starts when memory is about to run out.
void prepare_to_throw() { static_cast<void>(std::current_exception()); }

// More threads than cores would only wait for each other.
int team_size(int n_threads) {
  require_at_least("n_threads", n_threads, 0);
  if (n_threads == 0) return default_threads();
  return n_threads == 1 ? 1 : std::min(n_threads, usable_cores());
}

}  // namespace

Team::Team(const RunOptions& options)
    : size_(team_size(options.n_threads)), should_cancel_(options.should_cancel) {
  prepare_to_throw();
}

Team::~Team() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
    ++generation_;
  }
  posted_.notify_all();
  for (std::thread& helper : helpers_) helper.join();
}

void Team::checkpoint() {
  if (failed_.load(std::memory_order_relaxed)) throw Cancelled();
  if (should_cancel_ && std::this_thread::get_id() == caller_ && should_cancel_()) {
    throw Cancelled();
  }
}

RunOptions Team::nested() {
  return {1, [this] {
            checkpoint();
            return false;
          }};
}

Index Team::items_per_task(double cycles_per_item) {
  return 1 + static_cast<Index>(kCyclesPerTask / cycles_per_item);
}

void Team::run_job(Index tasks, double cycles, const Job& job) {
  const auto helpers_worth = [&](double cycles_each) {
    return static_cast<int>(
        std::min({size_ - 1.0, static_cast<double>(tasks - 1), cycles / cycles_each}));
  };
  if (may_hire_) hire(helpers_worth(kCyclesToStart));
  const int seats = std::min(helpers_worth(kCyclesToWake), static_cast<int>(helpers_.size()));
  if (seats <= 0) {
    for (Index number = 0; number < tasks; ++number) {
      checkpoint();
      job(number, 0);
    }
    return;
  }
  {
    const std::lock_guard lock(mutex_);
    job_ = &job;
    tasks_ = tasks;
    seats_ = seats;
    next_task_ = 0;
    ++generation_;
  }
  posted_.notify_all();
  drain(0);
  wait_for_helpers();
  if (failed_.exchange(false)) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void Team::hire(int helpers) {
  try {
    while (length(helpers_) < helpers && room_for_a_thread()) {
      helpers_.emplace_back(&Team::serve, this, static_cast<int>(helpers_.size()) + 1);
      unbind(helpers_.back());
    }
  } catch (const std::exception&) {
    may_hire_ = false;
  }
  // If the system has no room for more threads, fewer reach the same result.
  if (length(helpers_) < helpers) may_hire_ = false;
}

void Team::serve(int worker) {
  const StandardFloatMode float_mode;
  prepare_to_throw();
  for (std::uint64_t seen = 0;;) {
    const auto news = [&] { return generation_ != seen; };
    spin_until(news);
    std::unique_lock lock(mutex_);
    posted_.wait(lock, news);
    if (closing_) return;
    seen = generation_;
    if (seats_ == 0) continue;
    --seats_;
    ++busy_;
    lock.unlock();
    drain(worker);
    lock.lock();
    if (--busy_ == 0) finished_.notify_one();
  }
}

template <class Action>
void Team::capture_failure(const Action& action) {
  try {
    action();
  } catch (...) {
    const std::lock_guard lock(mutex_);
    if (!failed_.exchange(true)) failure_ = std::current_exception();
  }
}

void Team::drain(int worker) {
  capture_failure([&] {
    for (Index number = next_task_++; number < tasks_; number = next_task_++) {
      checkpoint();
      (*job_)(number, worker);
    }
  });
}

void Team::wait_for_helpers() {
  {
    const std::lock_guard lock(mutex_);
    seats_ = 0;
  }
  const auto idle = [&] { return busy_ == 0; };
  if (spin_until(idle)) return;
  for (;;) {
    capture_failure([&] { checkpoint(); });
    std::unique_lock lock(mutex_);
    if (finished_.wait_for(lock, kPollInterval, idle)) return;
  }
}

}  // namespace effclust
