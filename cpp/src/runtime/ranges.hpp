// Arithmetic on ranges of indices.
#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include "effclust/matrix.hpp"

namespace effclust {

constexpr Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }
constexpr Index round_up(Index a, Index multiple) { return ceil_div(a, multiple) * multiple; }

template <class Container>
Index length(const Container& values) {
  return static_cast<Index>(values.size());
}

// The indices from `begin` up to, but without, `end`.
struct Range {
  Index begin = 0;
  Index end = 0;

  [[nodiscard]] Index size() const { return end - begin; }
  [[nodiscard]] bool contains(Index i) const { return begin <= i && i < end; }
};

// Block number `block` of [0, total), cut into pieces of `size`.
inline Range block_of(Index total, Index size, Index block) {
  return {std::min(total, block * size), std::min(total, (block + 1) * size)};
}

template <class Visit>
void for_each_block(Range range, Index size, const Visit& visit) {
  for (Index first = range.begin; first < range.end; first += size) {
    visit(Range{first, std::min(range.end, first + size)});
  }
}

inline std::vector<Index> indices(Range range) {
  std::vector<Index> all(range.size());
  std::iota(all.begin(), all.end(), range.begin);
  return all;
}

// The values at some places.
template <class Values>
auto pick(const Values& values, const std::vector<Index>& places) {
  std::vector<std::decay_t<decltype(values[0])>> picked(places.size());
  std::transform(places.begin(), places.end(), picked.begin(), [&](Index i) { return values[i]; });
  return picked;
}

// The positions of the `count` greatest values, greatest first. Ties go to the lower position.
inline std::vector<Index> greatest(VectorView<double> values, Index count) {
  const auto before = [&](Index a, Index b) {
    return values[a] > values[b] || (values[a] == values[b] && a < b);
  };
  // A heap of the greatest so far, with the least of them on top.
  std::vector<Index> order = indices({0, std::min(count, values.size)});
  std::make_heap(order.begin(), order.end(), before);
  for (Index i = count; count > 0 && i < values.size; ++i) {
    if (!before(i, order.front())) continue;
    std::pop_heap(order.begin(), order.end(), before);
    order.back() = i;
    std::push_heap(order.begin(), order.end(), before);
  }
  std::sort_heap(order.begin(), order.end(), before);
  return order;
}

}  // namespace effclust
