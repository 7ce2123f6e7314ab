// Loops that do nothing but one kind of work, to find how fast the machine can do it.
#pragma once

#include <cstddef>

namespace effclust::speed {

// Each gives how much it did: multiply-adds, or bytes read. `sink` keeps the work from being cut.
struct Limits {
  double (*floats)(float* sink);
  double (*shorts)(float* sink);
  double (*bytes)(float* sink);  // Null without byte products.
  double (*memory)(const float* values, std::ptrdiff_t count, float* sink);
};

}  // namespace effclust::speed
