// What would come of making each of a run of rows a medoid.
#pragma once

#include "kernels/exact.hpp"

namespace effclust::kernels {
namespace {

// Candidates lie across the lanes, so the table is read as it is stored, symmetric or not, and
// each candidate's sums are added in row order on every instruction set.
template <class T>
void swap_changes(const T* costs, Index stride, Index rows, Index width, const Ties& ties,
                  double* shared, double* own) {
  constexpr Index kRowsAhead = 8;
  for (Index row = 0; row < rows; ++row, costs += stride) {
    if (row + kRowsAhead < rows) {
      for (Index j = 0; j < width; j += 64 / sizeof(T))
        fetch_ahead(costs + kRowsAhead * stride + j);
      fetch_ahead(costs + kRowsAhead * stride + width - 1);
    }
    const double nearest = ties.nearest[row];
    const double slack = ties.second[row] - nearest;
    const double weight = ties.weights[row];
    double* mine = own + ties.labels[row] * width;
    const auto add = [&](Index j, auto cost) {
      using P = decltype(cost);
      const P change = psub(cost, pset1<P>(nearest));
      const P saved = pmin(change, pset1<P>(0));
      const P lost = pmin(psub(change, saved), pset1<P>(slack));
      pstoreu(shared + j, padd(ploadu<P>(shared + j), pmul(pset1<P>(weight), saved)));
      pstoreu(mine + j, padd(ploadu<P>(mine + j), pmul(pset1<P>(weight), lost)));
    };
    Index j = 0;
    for (; j + kLanes<double> <= width; j += kLanes<double>) add(j, load_doubles(costs + j));
    for (; j < width; ++j) add(j, static_cast<double>(costs[j]));
  }
}

}  // namespace
}  // namespace effclust::kernels
