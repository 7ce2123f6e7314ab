#include "kernels/dispatch.hpp"

#include <Eigen/Version>
#include <cstdlib>
#include <string>

#include "effclust/options.hpp"
#include "runtime/checks.hpp"

#ifdef EFFCLUST_HAS_avx2
#include <cpuid.h>
#endif
#ifdef EFFCLUST_HAS_neon_dot
#include <sys/auxv.h>
#endif

namespace effclust::kernels {

extern const Kernels baseline_table, avx2_table, avx512_table, neon_dot_table;

#ifdef EFFCLUST_HAS_avx2
namespace {

// Asked of the CPU itself: __builtin_cpu_supports needs a runtime library that Windows builds lack.
void add_x86_tables(std::vector<const Kernels*>& tables) {
  const auto has = [](unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; };
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
  __get_cpuid(1, &eax, &ebx, &ecx, &edx);
  if (!has(ecx, bit_OSXSAVE | bit_AVX | bit_FMA)) return;

  // The operating system must also save the wide registers.
  constexpr unsigned kSavesAvx = 0x06;
  constexpr unsigned kSavesAvx512 = 0xe6;
  unsigned saved = 0;
  __asm__ volatile("xgetbv" : "=a"(saved), "=d"(edx) : "c"(0));

  if (__get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) == 0) return;
  if (has(saved, kSavesAvx) && has(ebx, bit_AVX2)) tables.push_back(&avx2_table);
  if (has(saved, kSavesAvx512) && has(ecx, bit_AVX512VNNI) &&
      has(ebx, bit_AVX512F | bit_AVX512DQ | bit_AVX512BW | bit_AVX512VL)) {
    tables.push_back(&avx512_table);
  }
}

}  // namespace
#endif

std::vector<const Kernels*> supported() {
  std::vector<const Kernels*> tables{&baseline_table};
#ifdef EFFCLUST_HAS_avx2
  add_x86_tables(tables);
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
