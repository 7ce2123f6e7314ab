// How much memory the system leaves to this process.
#pragma once

#include <string>

#include "effclust/matrix.hpp"

namespace effclust {

// The share of `bytes` that can be spared for a buffer that only saves time.
double spare_memory(double bytes);

// False only close to a cap on the process's memory.
bool room_for_a_thread();

// Throws std::invalid_argument, with the size and `way_out`, if `what` cannot fit in memory.
void require_memory(double bytes, const std::string& what, const std::string& way_out);

// Refuses so many float64 copies of k centres.
void require_room_for_centers(Index k, Index cols, double copies);

template <class T>
void require_room_for_matrix(Index n, const std::string& way_out) {
  const std::string side = std::to_string(n);
  require_memory(static_cast<double>(n) * static_cast<double>(n) * sizeof(T),
                 "The " + side + " x " + side + " distance matrix", way_out);
}

}  // namespace effclust
