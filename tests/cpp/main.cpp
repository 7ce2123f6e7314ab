#include <iostream>

#include "check.hpp"
#include "effclust/options.hpp"
#include "runtime/cores.hpp"

int main() {
  constexpr int kSkipped = 77;
  try {
    std::cout << "Kernels: " << effclust::build_info().isa << '\n';
  } catch (const std::invalid_argument& unsupported) {
    std::cout << unsupported.what() << '\n';
    return kSkipped;
  }
  effclust::pretend_cores(8);
  std::size_t failed = 0;
  for (const auto& [name, run] : test::all()) {
    try {
      run();
    } catch (const std::exception& error) {
      ++failed;
      std::cout << "FAILED " << name << ": " << error.what() << '\n';
    }
  }
  std::cout << test::all().size() - failed << " passed, " << failed << " failed\n";
  return failed == 0 ? 0 : 1;
}
