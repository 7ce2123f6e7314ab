// The cores and memory that this process may use.
#include "runtime/limits.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <iomanip>
#include <limits>
#include <thread>

#include "effclust/options.hpp"
#include "runtime/checks.hpp"

#ifdef __linux__
#include <sched.h>
#include <sys/resource.h>
#endif

namespace effclust {
namespace {

constexpr double kUnlimited = std::numeric_limits<double>::infinity();
// Asking the system costs more than filling a buffer of this size.
constexpr double kBytesAlwaysAvailable = 8e6;

// Word number `skip` after `key`, on the first line of a file that starts with `key`. A missing
// file, as on any system but Linux, and a word such as "max" or "-1" give `absent`.
double read_number(const std::string& path, const std::string& key = "", int skip = 0,
                   double absent = kUnlimited) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.rfind(key, 0) != 0) continue;
    std::istringstream words(line.substr(key.size()));
    double value = -1;
    for (int word = 0; word <= skip; ++word) words >> value;
    return words && value >= 0 ? value : absent;
  }
  return absent;
}

double quota_of_cores() {
  const std::string v1 = "/sys/fs/cgroup/cpu/cpu.cfs_";
  const std::string v2 = "/sys/fs/cgroup/cpu.max";
  return std::ceil(std::min(read_number(v1 + "quota_us") / read_number(v1 + "period_us", "", 0, 1),
                            read_number(v2) / read_number(v2, "", 1, 1)));
}

int affinity() {
#ifdef __linux__
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
#endif
  return static_cast<int>(std::thread::hardware_concurrency());
}

double available_memory() {
  const auto own = [](const char* key) {
    return 1024 * read_number("/proc/self/status", key, 0, 0);
  };
  const auto container = [](const std::string& folder, const char* limit, const char* used) {
    return read_number(folder + limit) - read_number(folder + "memory.stat", used, 0, 0);
  };
  return std::max(0.0,
                  std::min({
                      1024 * read_number("/proc/meminfo", "MemAvailable:"),
                      read_number("/proc/self/limits", "Max data size") - own("VmData:"),
                      read_number("/proc/self/limits", "Max address space") - own("VmSize:"),
                      container("/sys/fs/cgroup/", "memory.max", "anon "),
                      container("/sys/fs/cgroup/memory/", "memory.limit_in_bytes", "total_rss "),
                  }));
}

std::atomic<int> thread_limit{0};

}  // namespace

void set_thread_limit(int limit) { thread_limit = limit; }

int default_threads() {
  static const double quota = quota_of_cores();
  long limit = thread_limit;
  if (const char* text = std::getenv("OMP_NUM_THREADS"); limit <= 0 && text != nullptr) {
    limit = std::strtol(text, nullptr, 10);
  }
  const double cap = limit > 0 ? static_cast<double>(limit) : kUnlimited;
  return std::max(1, static_cast<int>(std::min({static_cast<double>(affinity()), quota, cap})));
}

double spare_memory(double bytes) {
  return bytes <= kBytesAlwaysAvailable ? bytes : std::min(bytes, available_memory() / 2);
}

bool room_for_a_thread() {
#ifdef __linux__
  constexpr double kBytesForAThread = 32e6;
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    rlimit cap{};
    getrlimit(resource, &cap);
    if (cap.rlim_cur != RLIM_INFINITY) return available_memory() > kBytesForAThread;
  }
#endif
  return true;
}

void require_memory(double bytes, const std::string& what, const std::string& way_out) {
  if (bytes <= kBytesAlwaysAvailable) return;
  const double available = available_memory();
  require(bytes <= available, what, " would take ", std::fixed, std::setprecision(2), bytes / 1e9,
          " GB of memory, and ", available / 1e9, " GB is available. ", way_out);
}

}  // namespace effclust
