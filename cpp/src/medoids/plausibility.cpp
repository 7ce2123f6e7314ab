#include "medoids/plausibility.hpp"

#include "runtime/checks.hpp"

namespace effclust {
namespace {

// A mistake of these kinds shows in most rows, so a few evenly spaced ones are enough.
constexpr Index kRowsToRead = 64;
// Shorter rows can be alike by chance.
constexpr Index kFewestToCompare = 8;

// Rows at distance 0 from each other are about equally far from any third.
template <class T>
bool has_false_zero(const Table<T>& table, Index i) {
  const T* row = table.row(i);
  const T largest = *std::max_element(row, row + table.size);
  Index twin = table.size - 1;
  while (twin >= 0 && (twin == i || row[twin] != 0)) --twin;
  return twin >= 0 && !std::equal(row, row + table.size, table.row(twin),
                                  [&](T a, T b) { return std::abs(a - b) <= largest / 4; });
}

// A row is far more like that of its nearest neighbour than that of its farthest. With similarities
// it is the other way round, whatever their diagonal.
template <class T>
bool is_inside_out(const Table<T>& table, Index i) {
  const T* row = table.row(i);
  Index nearest = i == 0 ? 1 : 0;
  Index farthest = nearest;
  for (Index j = 0; j < table.size; ++j) {
    if (j != i && row[j] < row[nearest]) nearest = j;
    if (j != i && row[j] > row[farthest]) farthest = j;
  }
  const auto difference = [&](Index other) {
    double sum = 0;
    for (Index j = 0; j < table.size; ++j) {
      if (j != i && j != nearest && j != farthest) sum += std::abs(row[j] - table.row(other)[j]);
    }
    return sum;
  };
  return 2 * difference(farthest) < difference(nearest);
}

}  // namespace

template <class T>
std::string doubt_about(const Table<T>& table) {
  const Index n = table.size;
  const Index count = std::min(n, kRowsToRead);
  Index like_similarities = 0;
  Index far_from_themselves = 0;
  Index with_false_zeros = 0;
  Index inside_out = 0;
  Index zeros = 0;
  for (Index pick = 0; pick < count && n > 1; ++pick) {
    const Index i = (2 * pick + 1) * n / (2 * count);
    const T* row = table.row(i);
    const double others =
        (std::accumulate(row, row + n, 0.0) - row[i]) / static_cast<double>(n - 1);
    const bool largest = row[i] >= *std::max_element(row, row + n) * static_cast<T>(1 - 1e-5);
    like_similarities += largest && row[i] > others * (1 + 1e-5) ? 1 : 0;
    far_from_themselves += row[i] > others / 2 ? 1 : 0;
    with_false_zeros += has_false_zero(table, i) ? 1 : 0;
    inside_out += is_inside_out(table, i) ? 1 : 0;
    zeros += std::count(row, row + n, 0);
  }
  require(4 * like_similarities < 3 * count,
          "The precomputed matrix holds similarities, not distances: its diagonal is the largest "
          "entry of its rows. Turn it into distances first, such as 1 - X or -log(X).");
  if (2 * far_from_themselves > count) {
    return "most rows are about as far from themselves as from the others. It may hold features or "
           "similarities, or have its columns in another order than its rows.";
  }
  if (5 * zeros > 2 * count * n && 2 * with_false_zeros > count) {
    return "many rows that differ are at distance 0. It may be a graph of neighbours, or only one "
           "triangle of the distances.";
  }
  if (n >= kFewestToCompare && 4 * inside_out > 3 * count) {
    return "its largest entries lie between the rows that are most alike. It may hold "
           "similarities.";
  }
  return {};
}

template std::string doubt_about(const Table<float>&);
template std::string doubt_about(const Table<double>&);

}  // namespace effclust
