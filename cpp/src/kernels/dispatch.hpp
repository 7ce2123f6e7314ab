// Picks the kernels that this CPU runs best.
#pragma once

#include <type_traits>
#include <vector>

#include "kernels/kernels.hpp"

namespace effclust::kernels {

// The tables that this CPU can run, slowest first.
std::vector<const Kernels*> supported();

// The last of them, or the one that `EFFCLUST_ISA` names.
const Kernels& active();

template <class T>
const TypedKernels<T>& typed(const Kernels& table = active()) {
  if constexpr (std::is_same_v<T, float>) {
    return table.f32;
  } else {
    return table.f64;
  }
}

}  // namespace effclust::kernels
