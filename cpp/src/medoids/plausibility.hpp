// Telling a matrix of distances from the matrices that get passed in its place.
#pragma once

#include <string>

#include "distance/space.hpp"

namespace effclust {

// Refuses a matrix of similarities. For any other that is unlikely to hold the distances that were
// meant, it gives the reason; costs need be neither symmetric nor a metric, so those are allowed.
template <class T>
std::string doubt_about(const Table<T>& table);

}  // namespace effclust
