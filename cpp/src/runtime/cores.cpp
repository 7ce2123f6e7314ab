#include "runtime/cores.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <optional>
#include <string>
#include <vector>

#include "effclust/options.hpp"
#include "runtime/cgroups.hpp"

#ifdef __linux__
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <sched.h>
#endif

namespace effclust {
namespace {

std::atomic<int> process_limit{0};
thread_local int thread_limit = 0;
std::atomic<int> pretended_cores{0};

#ifdef __linux__

// Under OMP_PROC_BIND or OMP_PLACES, libgomp binds the thread that loads it to the first of its
// places. Together, the places are the cores that the process was given.
struct Places {
  cpu_set_t first{};
  cpu_set_t all{};

  void add_those_of(const std::string& path) {
    void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (library == nullptr) return;
    const auto count = reinterpret_cast<int (*)()>(dlsym(library, "omp_get_num_places"));
    const auto size = reinterpret_cast<int (*)(int)>(dlsym(library, "omp_get_place_num_procs"));
    const auto list =
        reinterpret_cast<void (*)(int, int*)>(dlsym(library, "omp_get_place_proc_ids"));
    for (int place = 0; count && size && list && place < count(); ++place) {
      std::vector<int> cores(size(place));
      list(place, cores.data());
      for (const int core : cores) {
        CPU_SET(core, &all);
        if (place == 0) CPU_SET(core, &first);
      }
    }
    dlclose(library);
  }
};

// Wheels bring copies of their own, so a process may hold several.
Places places_of_libgomp() {
  std::vector<std::string> paths;
  dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t /*size*/, void* found) {
        static_cast<std::vector<std::string>*>(found)->emplace_back(library->dlpi_name);
        return 0;
      },
      &paths);
  Places places;
  for (const std::string& path : paths) {
    if (path.find("/libgomp") != std::string::npos) places.add_those_of(path);
  }
  return places;
}

// The cores that this thread had before libgomp bound it, or nothing if it has not.
std::optional<cpu_set_t> cores_before_binding(const cpu_set_t& own) {
  const auto is_set = [](const char* name) { return std::getenv(name) != nullptr; };
  if (!is_set("OMP_PROC_BIND") && !is_set("OMP_PLACES") && !is_set("GOMP_CPU_AFFINITY")) return {};
  static const Places places = places_of_libgomp();
  return CPU_EQUAL(&own, &places.first) ? std::optional(places.all) : std::nullopt;
}

#endif

int affinity() {
#ifdef __linux__
  if (cpu_set_t own; sched_getaffinity(0, sizeof own, &own) == 0) {
    const cpu_set_t cores = cores_before_binding(own).value_or(own);
    return CPU_COUNT(&cores);
  }
#endif
  return static_cast<int>(std::thread::hardware_concurrency());
}

}  // namespace

int usable_cores() {
  if (pretended_cores > 0) return pretended_cores;
  static const double quota = cgroup_cores();
  return std::max(1, static_cast<int>(std::min<double>(affinity(), quota)));
}

void pretend_cores(int cores) { pretended_cores = cores; }
void limit_this_thread(int limit) { thread_limit = limit; }
void set_thread_limit(int limit) { process_limit = limit; }

int default_threads() {
  long limit = thread_limit > 0 ? thread_limit : process_limit.load();
  if (const char* text = std::getenv("OMP_NUM_THREADS"); limit <= 0 && text != nullptr) {
    limit = std::strtol(text, nullptr, 10);
  }
  const int cores = usable_cores();
  return limit > 0 && limit < cores ? static_cast<int>(limit) : cores;
}

void unbind([[maybe_unused]] std::thread& thread) {
#ifdef __linux__
  if (cpu_set_t own; sched_getaffinity(0, sizeof own, &own) == 0) {
    if (const std::optional<cpu_set_t> cores = cores_before_binding(own)) {
      pthread_setaffinity_np(thread.native_handle(), sizeof *cores, &*cores);
    }
  }
#endif
}

}  // namespace effclust
