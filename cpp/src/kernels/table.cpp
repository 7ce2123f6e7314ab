// The one file that is compiled once for each instruction set.
#include "kernels/bounds.hpp"
#include "kernels/code_distances.hpp"
#include "kernels/codes.hpp"
#include "kernels/comparisons.hpp"
#include "kernels/exact.hpp"
#include "kernels/joins.hpp"
#include "kernels/memberships.hpp"
#include "kernels/products.hpp"
#include "kernels/pulls.hpp"
#include "kernels/sparse.hpp"
#include "kernels/swaps.hpp"
#include "kernels/tiles.hpp"

namespace effclust::kernels {
namespace {

template <class T>
constexpr TypedKernels<T> typed_table() {
  TypedKernels<T> table{};
  table.lanes = kLanes<T>;
  table.tile_rows = kTileRows<T>;
  table.exact_squares = exact_squares<T>;
  table.sum_of_squares = sum_of_squares<T>;
  table.add_offsets = add_offsets<T>;
  table.pack = pack<T, T>;
  table.pack_floats = pack<T, float>;
  table.compare = compare<T>;
  table.finish = finish<T>;
  table.swap_changes = swap_changes<T>;
  table.memberships = memberships<T>;
  table.pulls_for_two = pulls_for_two<T>;
  table.squares_in_place = squares_in_place<T>;
  table.pull = pull<T>;
  table.stripe_maxima = stripe_maxima<T>;
  return table;
}

template <class Code>
constexpr Coding coding() {
  return {kPerWord<Code>, encode<Code, float>, encode<Code, double>, compare_tiled_rows<Code>,
          compare_tiled_centers<Code>};
}

constexpr Kernels whole_table() {
  Kernels table{};
  table.name = EFFCLUST_ISA_NAME;
  table.f32 = typed_table<float>();
  table.f64 = typed_table<double>();
  table.exact_nearest = exact_nearest;
  table.cheapest_joins = cheapest_joins;
  table.rough_squares = rough_squares;
  table.differing = differing;
  table.products = products;
  table.subtract_rows = subtract_rows;
  table.sparse_squares = sparse_squares;
  table.shorts = coding<Shorts>();
#ifndef EFFCLUST_NO_BYTE_PRODUCTS
  table.bytes = coding<Bytes>();
#endif
  table.discount = discount;
  table.rank = rank;
  table.sift = sift;
  table.bound = bound;
  table.gains = gains;
  table.loosen = loosen;
  table.overlapping = overlapping;
  return table;
}

}  // namespace

// Constant, so that no wide code runs when the library is loaded.
extern constexpr Kernels EFFCLUST_ISA_TABLE = whole_table();

}  // namespace effclust::kernels
