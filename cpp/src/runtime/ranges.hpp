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
auto pick(const Values& values, VectorView<Index> places) {
  std::vector<std::decay_t<decltype(values[0])>> picked(places.size);
  std::transform(places.begin(), places.end(), picked.begin(), [&](Index i) { return values[i]; });
  return picked;
}

// The positions of the `count` greatest values, greatest first. Ties go to the lower position.
inline std::vector<Index> greatest(VectorView<double> values, Index count) {
  const auto before = [&](Index a, Index b) {
    return values[a] > values[b] || (values[a] == values[b] && a < b);
  };
  if (count == 0) return {};
  // The list is cut back whenever it has doubled, and only takes what beats the last that it kept.
  std::vector<Index> order;
  const auto cut = [&] {
    std::nth_element(order.begin(), order.begin() + count - 1, order.end(), before);
    order.resize(count);
  };
  for (Index i = 0, bar = -1; i < values.size; ++i) {
    if (bar >= 0 && !before(i, bar)) continue;
    order.push_back(i);
    if (length(order) < 2 * count) continue;
    cut();
    bar = order.back();
  }
  if (length(order) > count) cut();
  std::sort(order.begin(), order.end(), before);
  return order;
}

}  // namespace effclust
