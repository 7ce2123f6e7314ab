// Distances between numbered rows, wherever they come from.
#pragma once

#include <limits>
#include <memory>
#include <vector>

#include "distance/dense_rows.hpp"
#include "effclust/dissimilarity.hpp"

namespace effclust {

// A square matrix of costs, its own or a view of another's.
template <class T>
struct Table {
  const T* data = nullptr;
  Index size = 0;
  Index stride = 0;
  bool symmetric = false;  // If known to be.
  Buffer<T> owned;

  // Room for a matrix, with rows on cache lines that fall into different cache sets.
  static Table allocate(Index size, bool symmetric) {
    const Index stride = round_up(size, 32) + 16;
    Table table{nullptr, size, stride, symmetric, Buffer<T>(size * stride)};
    table.data = table.owned.data();
    return table;
  }

  [[nodiscard]] const T* row(Index i) const { return data + i * stride; }

  // Every row's cost under medoid j.
  void column(Index j, T* out) const {
    if (symmetric) return static_cast<void>(std::copy_n(row(j), size, out));
    for (Index i = 0; i < size; ++i) out[i] = std::max<T>(0, row(i)[j]);
  }
};

// Each row's nearest point, a tie to the lower one, and its distance.
struct Nearest {
  std::vector<Label> labels;
  std::vector<double> distances;

  explicit Nearest(Index rows) : labels(rows), distances(rows) {}

  template <class T>
  void choose(Index row, const T* costs, Index count) {
    // Rounding may have left several costs below 0, which all count as 0.
    const T least = std::max<T>(0, *std::min_element(costs, costs + count));
    const T* first = std::find_if(costs, costs + count, [least](T cost) { return cost <= least; });
    labels[row] = static_cast<Label>(first - costs);
    distances[row] = least;
  }
};

template <class T>
class Space {
 public:
  virtual ~Space() = default;

  [[nodiscard]] virtual Index size() const = 0;
  // Writes the distance from row `from[i]` to row `to[j]` to `out[i * stride + j]`.
  virtual void measure(const std::vector<Index>& from, const std::vector<Index>& to, T* out,
                       Index stride) const = 0;
  [[nodiscard]] virtual Nearest nearest(const std::vector<Index>& points) const;

  // For a fit that leaves clusters empty. It refuses rows whose distance underflows.
  virtual void require_true_duplicates(const std::vector<Index>& /*points*/,
                                       const Nearest& /*nearest*/) const {}

  // The costs between some rows.
  [[nodiscard]] Table<T> table(const std::vector<Index>& rows) const;
  // The costs between all rows, refused if they cannot fit in memory.
  [[nodiscard]] virtual Table<T> whole() const;

  // Calls `visit(range, costs)` with the distances from a range of `from` to all of `to`, so many
  // ranges that memory stays linear.
  template <class Visit>
  void in_blocks(const std::vector<Index>& from, const std::vector<Index>& to,
                 const Visit& visit) const {
    constexpr Index kEntries = Index{1} << 21;
    const Index height = std::min(length(from), std::max<Index>(4 * kBatch, kEntries / length(to)));
    Buffer<T> costs(height * length(to));
    for_each_block({0, length(from)}, height, [&](Range range) {
      measure({from.begin() + range.begin, from.begin() + range.end}, to, costs.data(), length(to));
      visit(range, costs.data());
    });
  }

  // Calls `job(number, space)` for jobs that measure so many pairs each, perhaps side by side.
  using Job = std::function<void(Index, const Space&)>;
  virtual void run(const std::vector<double>& pairs, const Job& job) const {
    for (Index number = 0; number < length(pairs); ++number) job(number, *this);
  }

 protected:
  [[nodiscard]] virtual bool symmetric() const { return false; }
};

Index count_rows(const Dissimilarity& source);

// Whether `source` is to be read as `Space<double>` rather than `Space<float>`.
bool needs_doubles(const Dissimilarity& source);

// Checks what can be checked in linear time, and all of a given matrix.
template <class T>
std::unique_ptr<Space<T>> make_space(const Dissimilarity& source, Team& team);

// By the exact distance where there is one, and otherwise in float64.
Nearest nearest_points(const Samples& samples, MatrixView<double> points, Team& team);

// Refuses costs that are negative or not finite. They are row `row` of a matrix. Down to
// `-rounding`, a cost is taken for a rounded 0.
template <class T>
void require_costs(const T* costs, Index count, Index row, double rounding = 0);

constexpr double kFloatEpsilon = std::numeric_limits<float>::epsilon();

// How far below 0 rounding may have taken some costs. They may have been worked out in float32, or
// as the difference between numbers near 1 that have the precision `epsilon`.
template <class T>
double rounding_of(const T* costs, Index count,
                   double epsilon = std::numeric_limits<T>::epsilon()) {
  return std::max(1e-5 * *std::max_element(costs, costs + count), 64 * epsilon);
}

}  // namespace effclust
