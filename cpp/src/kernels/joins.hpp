// Choosing the group that a row can join at the least cost, by Ward's formula.
#pragma once

#include "kernels/exact.hpp"

namespace effclust::kernels {
namespace {

void cheapest_joins(const double* squares, const double* row_weights, int rows,
                    const double* group_weights, Index groups, double* costs,
                    std::int32_t* places) {
  constexpr int kLane = kLanes<double>;
  for (int first = 0; first < rows; first += 2 * kLane) {
    Doubles least[2] = {splat<double>(INFINITY), splat<double>(INFINITY)};
    Doubles winner[2] = {splat(0.0), splat(0.0)};
    for (Index place = 0; place < groups; ++place) {
      const Doubles group = splat(group_weights[place]);
      for (int p = 0; p < 2; ++p) {
        const Index at = first + p * kLane;
        const Doubles row = load(row_weights + at);
        const Doubles factor =
            group_weights[place] > 0 ? pmul(pdiv(row, padd(row, group)), group) : row;
        const Doubles cost = pmul(factor, load(squares + place * kStride + at));
        const Doubles better = pcmp_lt(cost, least[p]);
        winner[p] = pselect(better, splat(static_cast<double>(place)), winner[p]);
        least[p] = pselect(better, cost, least[p]);
      }
    }
    for (int p = 0; p < 2; ++p) pstoreu(costs + first + p * kLane, least[p]);
    pstoreu(places + first, pcast<Doubles, Ints>(winner[0], winner[1]));
  }
}

}  // namespace
}  // namespace effclust::kernels
