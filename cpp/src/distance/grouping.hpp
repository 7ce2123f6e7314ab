// Putting nearby centres into the same group, so that one bound can rule out all of them.
#pragma once

#include "distance/screen.hpp"

namespace effclust {

Groups group_nearby(MatrixView<double> centers, Index group_size, Team& team);

// In row g and column c, a bound below the distances from centre c to group g's other centres, in
// the units of a screen with that scale.
Matrix<float> gaps_to_groups(MatrixView<double> centers, const Groups& groups, double scale,
                             Team& team);
// Its rough cost.
double cycles_for_gaps(MatrixView<double> centers);

}  // namespace effclust
