// How much memory the system leaves to this process.
#pragma once

#include <string>

namespace effclust {

// The share of `bytes` that can be spared for a buffer that only saves time.
double spare_memory(double bytes);

// Throws std::invalid_argument, with the size and `way_out`, if `what` cannot fit in memory.
void require_memory(double bytes, const std::string& what, const std::string& way_out);

}  // namespace effclust
