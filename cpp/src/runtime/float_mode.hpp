// The floating-point mode that the error bounds and the exact distance assume.
#pragma once

#include <cfenv>

namespace effclust {

// While this lives, its thread rounds to nearest, keeps subnormal numbers and traps nothing.
// Loading any library that was linked with -ffast-math is enough to change that for a whole
// process.
class StandardFloatMode {
 public:
  StandardFloatMode() {
    std::fegetenv(&before_);
    std::fesetenv(FE_DFL_ENV);
  }
  StandardFloatMode(const StandardFloatMode&) = delete;
  StandardFloatMode& operator=(const StandardFloatMode&) = delete;
  ~StandardFloatMode() { std::fesetenv(&before_); }

 private:
  std::fenv_t before_{};
};

}  // namespace effclust
