#include "kernels/dispatch.hpp"

#include <Eigen/Version>
#include <cstdlib>
#include <string>

#include "effclust/options.hpp"
#include "runtime/checks.hpp"

#ifdef EFFCLUST_HAS_neon_dot
#include <sys/auxv.h>
#endif

namespace effclust::kernels {

extern const Kernels baseline_table, avx2_table, avx512_table, neon_dot_table;

std::vector<const Kernels*> supported() {
  std::vector<const Kernels*> tables{&baseline_table};
#ifdef EFFCLUST_HAS_avx2
  // These also ask whether the operating system saves the wide registers.
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    tables.push_back(&avx2_table);
  }
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") &&
      __builtin_cpu_supports("avx512vnni")) {
    tables.push_back(&avx512_table);
  }
#endif
#ifdef EFFCLUST_HAS_neon_dot
  if ((getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0) tables.push_back(&neon_dot_table);
#endif
  return tables;
}

const Kernels& active() {
  static const Kernels* const chosen = [] {
    const std::vector<const Kernels*> tables = supported();
    const char* wanted = std::getenv("EFFCLUST_ISA");
    if (wanted == nullptr || *wanted == '\0') return tables.back();
    std::string names;
    for (const Kernels* table : tables) {
      if (std::string(wanted) == table->name) return table;
      names += sentence(names.empty() ? "" : ", ", table->name);
    }
    refuse("EFFCLUST_ISA=", wanted, " is not one that this CPU runs: ", names, ".");
  }();
  return *chosen;
}

}  // namespace effclust::kernels

effclust::BuildInfo effclust::build_info() {
  BuildInfo info{EFFCLUST_VERSION,
                 sentence(EIGEN_MAJOR_VERSION, ".", EIGEN_MINOR_VERSION, ".", EIGEN_PATCH_VERSION),
                 kernels::active().name,
                 {}};
  for (const kernels::Kernels* table : kernels::supported()) {
    info.supported_isas.emplace_back(table->name);
  }
  return info;
}
