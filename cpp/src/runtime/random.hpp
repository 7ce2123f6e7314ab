// Random draws that are the same on every platform. The standard fixes its engines' output, but
// not its distributions'.
#pragma once

#include <cstdint>
#include <random>
#include <vector>

#include "runtime/ranges.hpp"

namespace effclust {

class Random {
 public:
  // Each stream of a seed is independent, so a start's draws do not depend on earlier starts.
  explicit Random(std::uint64_t seed, Index stream = 0)
      : engine_(seed + 0x9e3779b97f4a7c15 * static_cast<std::uint64_t>(stream)) {}

  // In [0, 1).
  double uniform() { return static_cast<double>(engine_() >> 11) * 0x1p-53; }

  // In [0, bound). The bias is at most bound / 2^53.
  Index below(Index bound) { return static_cast<Index>(uniform() * static_cast<double>(bound)); }

  // `count` distinct numbers below `bound`, in random order.
  std::vector<Index> distinct(Index bound, Index count) {
    std::vector<Index> order = indices({0, bound});
    for (Index i = 0; i < count; ++i) std::swap(order[i], order[i + below(bound - i)]);
    order.resize(count);
    return order;
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace effclust
