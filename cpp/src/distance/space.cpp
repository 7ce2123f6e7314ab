#include "distance/space.hpp"

#include <chrono>
#include <limits>

#include "distance/assigner.hpp"
#include "distance/pairwise.hpp"
#include "runtime/checks.hpp"
#include "runtime/limits.hpp"

namespace effclust {
namespace {

template <class T>
bool is_cost(T cost, double rounding) {
  return (cost >= static_cast<T>(-rounding)) & (cost <= std::numeric_limits<T>::max());
}

template <class T>
bool are_costs(const T* costs, Index count, double rounding) {
  int all = 1;
  for (Index j = 0; j < count; ++j) all &= static_cast<int>(is_cost(costs[j], rounding));
  return all != 0;
}

template <class T>
class SampleSpace final : public Space<T> {
 public:
  SampleSpace(const Samples& samples, Team& team)
      : samples_(samples), rows_(samples.data, samples.metric, team), team_(team) {
    rows_.require_all_finite(team);
    if (squares()) rows_.require_some_magnitude();
  }

  [[nodiscard]] Index size() const override { return rows_.size(); }

  void measure(const std::vector<Index>& from, const std::vector<Index>& to, T* out,
               Index stride) const override {
    const DenseRows<T> a = rows_.subset(from);
    const DenseRows<T> b = rows_.subset(to);
    pairwise(a, &from == &to ? a : b, samples_.metric, team_, out, stride);
  }

  [[nodiscard]] Nearest nearest(const std::vector<Index>& points) const override {
    const DenseRows<double> stored(samples_.data, Metric::kEuclidean, team_);
    return nearest_points(samples_, stored.gather(points), team_);
  }

  void require_true_duplicates(const std::vector<Index>& points,
                               const Nearest& nearest) const override {
    if (squares()) rows_.require_no_underflow(rows_.gather(points), nearest.labels.data(), team_);
  }

  // A small job is better off with one thread of its own than with a share in all.
  void run(const std::vector<double>& pairs, const typename Space<T>::Job& job) const override {
    const double all = std::accumulate(pairs.begin(), pairs.end(), 0.0);
    const auto is_small = [&](Index number) { return 2 * team_.size() * pairs[number] <= all; };
    team_.run(length(pairs), all * rows_.cycles() / 12, [&](Index number, int /*worker*/) {
      Team alone(team_.nested());
      if (is_small(number)) job(number, SampleSpace(*this, alone));
    });
    for (Index number = 0; number < length(pairs); ++number) {
      if (!is_small(number)) job(number, *this);
    }
  }

 private:
  SampleSpace(const SampleSpace& other, Team& team)
      : samples_(other.samples_), rows_(other.rows_), team_(team) {}

  [[nodiscard]] bool symmetric() const override { return true; }
  [[nodiscard]] bool squares() const {
    return samples_.metric == Metric::kEuclidean || samples_.metric == Metric::kSquaredEuclidean;
  }

  const Samples samples_;
  const DenseRows<T> rows_;
  Team& team_;
};

template <class T>
class MatrixSpace final : public Space<T> {
 public:
  MatrixSpace(MatrixView<T> matrix, Team& team) : matrix_(matrix), team_(team) {
    require(matrix.rows == matrix.cols, "A precomputed matrix must be square, but its shape is (",
            matrix.rows, ", ", matrix.cols, ").");
    team.for_ranges(size(), static_cast<double>(size()) / 2, [&](Range range, int /*worker*/) {
      for (Index i = range.begin; i < range.end; ++i) {
        if (!are_costs(matrix.row(i), size(), 0)) {
          require_costs(matrix.row(i), size(), i, rounding_of(matrix.row(i), size()));
        }
      }
    });
  }

  [[nodiscard]] Index size() const override { return matrix_.rows; }

  void measure(const std::vector<Index>& from, const std::vector<Index>& to, T* out,
               Index stride) const override {
    team_.for_ranges(length(from), 4.0 * static_cast<double>(to.size()), [&](Range range, int) {
      for (Index i = range.begin; i < range.end; ++i) {
        const T* row = matrix_.row(from[i]);
        std::transform(to.begin(), to.end(), out + i * stride,
                       [row](Index j) { return std::max<T>(0, row[j]); });
      }
    });
  }

  [[nodiscard]] Table<T> whole() const override {
    return {matrix_.data, size(), size(), false, {}};
  }

 private:
  const MatrixView<T> matrix_;
  Team& team_;
};

class MeasuredSpace final : public Space<double> {
 public:
  MeasuredSpace(const Measured& source, Team& team) : source_(source), team_(team) {
    require(source.rows > 0 && source.measure != nullptr, "Measured needs rows and a function.");
  }

  [[nodiscard]] Index size() const override { return source_.rows; }

  void measure(const std::vector<Index>& from, const std::vector<Index>& to, double* out,
               Index stride) const override {
    for (Index top = 0; top < length(from);) {
      const Index height = std::max(side_, side_ * side_ / length(to));
      const Range rows{top, std::min(length(from), top + height)};
      for (Index left = 0; left < length(to);) {
        const Index width = std::max<Index>(1, side_ * side_ / rows.size());
        const Range columns{left, std::min(length(to), left + width)};
        measure_piece({&from[top], rows.size()}, {&to[left], columns.size()},
                      out + top * stride + left, stride);
        left = columns.end;
      }
      top = rows.end;
    }
  }

 private:
  void measure_piece(VectorView<Index> from, VectorView<Index> to, double* out,
                     Index stride) const {
    constexpr Index kLongestSide = 512;
    // A piece of twice the side takes four times as long.
    constexpr std::chrono::milliseconds kQuick(40);
    team_.checkpoint();
    Buffer<double> piece(from.size * to.size);
    const auto began = std::chrono::steady_clock::now();
    source_.measure(from, to, piece.data());
    const bool quick = std::chrono::steady_clock::now() - began < kQuick;
    if (quick && 2 * from.size * to.size > side_ * side_) side_ = std::min(2 * side_, kLongestSide);

    for (Index i = 0; i < from.size; ++i) {
      const double* costs = &piece[i * to.size];
      const double* gap =
          std::find_if(costs, costs + to.size, [](double x) { return std::isnan(x); });
      if (gap != costs + to.size) {
        refuse("The metric gives NaN between rows ", from[i], " and ", to[gap - costs], ".");
      }
      require_costs(costs, to.size, from[i], rounding_of(costs, to.size, kFloatEpsilon));
      std::transform(costs, costs + to.size, out + i * stride,
                     [](double cost) { return std::max(0.0, cost); });
    }
  }

  const Measured& source_;
  Team& team_;
  // The function measures pieces of about this many rows squared, so that it needs little memory.
  // They grow while they are quick, because a call can be cancelled only between them.
  mutable Index side_ = 16;
};

Rows::Shape shape_of_source(const Dissimilarity& source) {
  if (const auto* samples = std::get_if<Samples>(&source)) return shape_of(samples->data);
  if (const auto* given = std::get_if<Precomputed>(&source)) return shape_of(given->matrix);
  return {std::get<Measured>(source).rows};
}

// Between rows and points of length 1, the squared distance orders as the cosine does.
Nearest nearest_by_squares(const Samples& samples, MatrixView<double> points, Team& team) {
  const bool cosine = samples.metric == Metric::kCosine;
  const auto rows = make_rows(samples.data, cosine ? Metric::kCosine : Metric::kEuclidean, team);
  const Matrix<double> targets = cosine ? directions_of(points) : Matrix<double>(points);
  Nearest found(rows->size());
  found.labels = nearest(*rows, targets, team);
  found.distances = own_squares(*rows, targets, found.labels.data(), team);
  for (Index row = 0; row < rows->size(); ++row) {
    double& distance = found.distances[row];
    rows->require_finite(distance);
    if (samples.metric == Metric::kEuclidean) distance = std::sqrt(distance);
    if (cosine) distance /= 2;
    if (rows->lacks_direction(row)) found.labels[row] = 0, distance = 1;
  }
  return found;
}

Nearest nearest_by_table(const Samples& samples, MatrixView<double> points, Team& team) {
  const DenseRows<double> rows(samples.data, samples.metric, team);
  const DenseRows<double> targets(points, samples.metric, team);
  const PackedRows<double> packed(targets, samples.metric, team);
  const Index stride = round_up(points.rows, kBatch);
  Nearest found(rows.size());
  PerWorker<Buffer<double>> blocks(team);
  const double cycles = static_cast<double>(points.rows) * packed.cycles_per_pair();
  team.for_blocks(rows.size(), kBatch, cycles, [&](Range batch, int worker) {
    double* block = blocks.get(worker, kBatch * stride).data();
    packed.measure(rows, batch, {0, points.rows}, block, stride);
    for (Index i = 0; i < batch.size(); ++i) {
      found.choose(batch.begin + i, block + i * stride, points.rows);
    }
  });
  return found;
}

}  // namespace

template <class T>
void require_costs(const T* costs, Index count, Index row, double rounding) {
  if (are_costs(costs, count, rounding)) return;
  const T bad = *std::find_if_not(costs, costs + count, [&](T x) { return is_cost(x, rounding); });
  require(!std::isfinite(bad), "Negative values in data: row ", row, " holds ", bad, ".");
  refuse("The matrix of distances or flows contains ", std::isnan(bad) ? "NaN" : "infinity",
         ", in row ", row, ".");
}

template <class T>
Nearest Space<T>::nearest(const std::vector<Index>& points) const {
  Nearest found(size());
  in_blocks(indices({0, size()}), points, [&](Range range, const T* costs) {
    for (Index i = 0; i < range.size(); ++i) {
      found.choose(range.begin + i, costs + i * length(points), length(points));
    }
  });
  return found;
}

template <class T>
Table<T> Space<T>::table(const std::vector<Index>& rows) const {
  const Index count = length(rows);
  require_room_for_matrix<T>(count, "Use method=\"sampled\", or fewer clusters.");
  Table<T> table = Table<T>::allocate(count, symmetric());
  measure(rows, rows, table.owned.data(), table.stride);
  return table;
}

template <class T>
Table<T> Space<T>::whole() const {
  return table(indices({0, size()}));
}

Index count_rows(const Dissimilarity& source) { return shape_of_source(source).rows; }

bool needs_doubles(const Dissimilarity& source) {
  return !shape_of_source(source).single_precision;
}

template <class T>
std::unique_ptr<Space<T>> make_space(const Dissimilarity& source, Team& team) {
  if (const auto* samples = std::get_if<Samples>(&source)) {
    return std::make_unique<SampleSpace<T>>(*samples, team);
  }
  if constexpr (std::is_same_v<T, double>) {
    if (const auto* measured = std::get_if<Measured>(&source)) {
      return std::make_unique<MeasuredSpace>(*measured, team);
    }
  }
  const auto* matrix = std::get_if<MatrixView<T>>(&std::get<Precomputed>(source).matrix);
  require(matrix != nullptr, "A precomputed matrix must be dense, and float32 or float64.");
  return std::make_unique<MatrixSpace<T>>(*matrix, team);
}

Nearest nearest_points(const Samples& samples, MatrixView<double> points, Team& team) {
  require_points(points, shape_of(samples.data).cols, "medoids");
  bool by_squares = samples.metric != Metric::kManhattan && samples.metric != Metric::kChebyshev;
  for (Index p = 0; samples.metric == Metric::kCosine && p < points.rows; ++p) {
    // A point of zeros is not on the sphere.
    by_squares = by_squares && std::isnormal(length_of(points.row(p), points.cols));
  }
  return by_squares ? nearest_by_squares(samples, points, team)
                    : nearest_by_table(samples, points, team);
}

template class Space<float>;
template class Space<double>;
template std::unique_ptr<Space<float>> make_space(const Dissimilarity&, Team&);
template std::unique_ptr<Space<double>> make_space(const Dissimilarity&, Team&);
template void require_costs(const double*, Index, Index, double);

}  // namespace effclust
