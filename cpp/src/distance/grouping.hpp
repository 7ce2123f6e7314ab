// Putting nearby centres into the same group, so that one bound can rule out all of them.
#pragma once

#include "distance/screen.hpp"

namespace effclust {

Groups group_nearby(MatrixView<double> centers, Index group_size, Team& team);

}  // namespace effclust
