#include "runtime/team.hpp"

#include "check.hpp"

namespace {

using namespace effclust;

TEST(each_task_runs_once_and_a_failure_spoils_no_later_job) {
  Team team({4, {}});
  for (int round = 0; round < 50; ++round) {
    CHECK(test::throws("task 9", [&] {
      team.run(100, 1e9, [](Index task, int /*worker*/) {
        if (task == 9) throw std::invalid_argument("task 9");
      });
    }));
    std::vector<int> runs(100);
    team.run(100, 1e9, [&](Index task, int /*worker*/) { ++runs[task]; });
    CHECK(runs == std::vector(100, 1));
  }
}

TEST(a_small_job_stays_on_the_calling_thread) {
  Team team({4, {}});
  const auto caller = std::this_thread::get_id();
  team.run(100, 1000, [&](Index /*task*/, int /*worker*/) {
    std::this_thread::sleep_for(std::chrono::microseconds(50));
    CHECK(std::this_thread::get_id() == caller);
  });
}

}  // namespace
