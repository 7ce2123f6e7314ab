#include "runtime/cgroups.hpp"

#include <filesystem>
#include <fstream>
#include <random>

#include "check.hpp"

namespace {

using namespace effclust;
namespace fs = std::filesystem;

// A folder that stands for the root of a machine's files.
class Machine {
 public:
  explicit Machine(const std::string& groups) { write("proc/self/cgroup", groups); }
  Machine(const Machine&) = delete;
  Machine& operator=(const Machine&) = delete;
  ~Machine() {
    std::error_code ignored;
    fs::remove_all(folder_, ignored);
  }

  void write(const std::string& path, const std::string& text) const {
    fs::create_directories((folder_ / path).parent_path());
    std::ofstream(folder_ / path) << text;
  }
  [[nodiscard]] std::string root() const { return folder_.string() + "/"; }

 private:
  fs::path folder_ =
      fs::temp_directory_path() / ("effclust-" + std::to_string(std::random_device()()));
};

TEST(the_tightest_of_a_nested_group_and_its_ancestors_counts) {
  const Machine machine("0::/jobs/job_7/step\n");
  CHECK(cgroup_cores(machine.root()) == kUnlimited);
  machine.write("sys/fs/cgroup/jobs/job_7/step/cpu.max", "max 100000\n");
  machine.write("sys/fs/cgroup/jobs/job_7/cpu.max", "250000 100000\n");
  machine.write("sys/fs/cgroup/jobs/cpu.max", "800000 100000\n");
  machine.write("sys/fs/cgroup/other/cpu.max", "100000 100000\n");
  CHECK(cgroup_cores(machine.root()) == 3);

  machine.write("sys/fs/cgroup/jobs/job_7/step/memory.max", "5000\n");
  machine.write("sys/fs/cgroup/jobs/job_7/step/memory.stat", "anon 100\nfile 4000\nshmem 0\n");
  CHECK(cgroup_free_bytes(machine.root()) == 4900);
  machine.write("sys/fs/cgroup/jobs/memory.max", "9000\n");
  machine.write("sys/fs/cgroup/jobs/memory.stat",
                "anon 4000\nfile 4500\nshmem 3000\nshmem_thp 9\n");
  CHECK(cgroup_free_bytes(machine.root()) == 2000);
}

TEST(version_1_has_a_hierarchy_for_each_controller) {
  const Machine machine("5:cpuset:/x\n4:memory:/slurm/job\n3:cpu,cpuacct:/docker/unseen\n0::/\n");
  machine.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "200000\n");
  machine.write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  machine.write("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
  machine.write("sys/fs/cgroup/memory/slurm/job/memory.limit_in_bytes", "5000\n");
  machine.write("sys/fs/cgroup/memory/slurm/job/memory.stat", "total_rss 100\ntotal_shmem 900\n");
  CHECK(cgroup_cores(machine.root()) == 2);
  CHECK(cgroup_free_bytes(machine.root()) == 4000);
}

}  // namespace
