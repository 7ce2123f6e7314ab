#include "runtime/limits.hpp"

#include <algorithm>
#include <iomanip>

#include "runtime/cgroups.hpp"
#include "runtime/checks.hpp"

#ifdef __linux__
#include <sys/resource.h>
#endif

namespace effclust {
namespace {

// Asking the system costs more than filling a buffer of this size.
constexpr double kBytesAlwaysAvailable = 8e6;

double available_memory() {
  const auto own = [](const char* key) {
    return 1024 * read_number("/proc/self/status", key, 0, 0);
  };
  return std::max(0.0, std::min({
                           1024 * read_number("/proc/meminfo", "MemAvailable:"),
                           read_number("/proc/self/limits", "Max data size") - own("VmData:"),
                           read_number("/proc/self/limits", "Max address space") - own("VmSize:"),
                           cgroup_free_bytes(),
                       }));
}

}  // namespace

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

void require_room_for_centers(Index k, Index cols, double copies) {
  const double bytes = copies * sizeof(double) * static_cast<double>(k) * static_cast<double>(cols);
  if (bytes <= kBytesAlwaysAvailable) return;
  require_memory(bytes, sentence(k, " dense centres of ", cols, " features"),
                 "Use fewer clusters or features.");
}

}  // namespace effclust
