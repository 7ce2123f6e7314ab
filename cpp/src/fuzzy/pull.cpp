#include "fuzzy/pull.hpp"

#include <limits>
#include <utility>

#include "kernels/dispatch.hpp"

namespace effclust {
namespace {

// Sums in the rows' own type are added to those in float64 after a run of rows, which is cut short
// where it would hold up cancelling.
constexpr double kMostRunRows = 16 * kBatch;
constexpr double kMostRunCycles = 1e7;
// From this many features for each centre, packing a row costs more than it saves.
constexpr Index kColsToSkipPacking = 6;
// With rows of more bytes, a batch and the next would crowd each other out of L2.
constexpr std::size_t kWidestForFullBatch = 2560;

// The centres, in the rows' type.
template <class T>
struct Targets {
  explicit Targets(MatrixView<double> centers)
      : k(centers.rows), cols(centers.cols), values(k * cols), points(k), too_close(k) {
    std::copy_n(centers.data, k * cols, values.data());
    for (Index c = 0; c < k; ++c) points[c] = &values[c * cols];

    // In each column the origin lies between 0 and every centre. Going by way of it then rounds a
    // coordinate about as much as storing it does, however small it is beside other centres'.
    std::vector<double> corner(centers.row(0), centers.row(1));
    for (Index c = 1; c < k; ++c) {
      std::transform(
          corner.begin(), corner.end(), centers.row(c), corner.begin(),
          [](double a, double b) { return std::clamp(0.0, std::min(a, b), std::max(a, b)); });
    }
    origin.assign(corner.begin(), corner.end());
    // Even that is too much where it would take a quarter of the digits of a row's distance.
    const double share = std::sqrt(std::numeric_limits<T>::epsilon());
    for (Index c = 0; c < k; ++c)
      too_close[c] = share * exact_square(centers.row(c), corner.data(), cols);
  }

  Index k;
  Index cols;
  Buffer<T> values;
  std::vector<const T*> points;
  std::vector<T> origin;
  std::vector<double> too_close;
};

// One worker's way through its batches.
template <class T>
class Puller {
 public:
  Puller(const DenseRows<T>& rows, const Weights& weights, const Targets<T>& targets, double m)
      : rows_(rows),
        weights_(weights),
        targets_(targets),
        m_(m),
        k_(targets.k),
        cols_(targets.cols),
        narrow_(cols_ < kernels_.tile_rows),
        batch_rows_(cols_ * sizeof(T) > kWidestForFullBatch ? kBatch / 2 : kBatch),
        tiles_(kBatch * cols_),
        squares_(k_ * kStride),
        pulls_(k_ * kStride),
        totals_(k_),
        offsets_(k_ * cols_ * (narrow_ ? kernels_.lanes : 1)) {}

  void pull(Range run, Pull& sums) {
    for_each_block(run, batch_rows_, [&](Range range) {
      const Fetched fetched(rows_, range);
      // Each of the two long kernels fetches half of the next batch.
      const auto [next, bytes] = fetched.ahead();
      const kernels::FuzzyBatch<T> batch = measure(fetched, range, {next, bytes / 2});
      kernels::FuzzyTotals totals{};
      if (m_ != 2 || !kernels_.pulls_for_two(squares_.data(), pulls_.data(), batch.count, k_,
                                             batch_weights_, totals)) {
        totals = memberships(batch.count);
      }
      kernels_.pull(batch, pulls_.data(), totals.nearest, offsets_.data(), totals_.data(),
                    {next + bytes / 2, bytes / 2});
      sums.objective += totals.objective;
      sums.sharpness += totals.sharpness;
      sums.nearest = std::min(sums.nearest, totals.nearest);
      for (Index c = 0; c < k_; ++c) sums.totals[c] += totals_[c];
    });
    hand_over(sums.offsets.values);
  }

  template <class Out>
  void write(Range run, Pull& sums, Out* out) {
    out += run.begin * k_;
    for_each_block(run, batch_rows_, [&](Range range) {
      const Fetched fetched(rows_, range);
      const int count = measure(fetched, range, fetched.ahead()).count;
      const kernels::FuzzyTotals totals = memberships(count);
      sums.objective += totals.objective;
      sums.nearest = std::min(sums.nearest, totals.nearest);
      for (int i = 0; i < count; ++i) {
        for (Index c = 0; c < k_; ++c) *out++ = static_cast<Out>(squares_[c * kStride + i]);
      }
    });
  }

 private:
  using Fetched = typename DenseRows<T>::Fetched;

  // Leaves the batch's squared distances and weights.
  kernels::FuzzyBatch<T> measure(const Fetched& fetched, Range range, kernels::Ahead ahead) {
    const int count = fetched.size();
    const kernels::FuzzyBatch<T> batch{fetched.data(),
                                       tiles_.data(),
                                       count,
                                       cols_,
                                       targets_.values.data(),
                                       k_,
                                       targets_.origin.data(),
                                       targets_.too_close.data()};
    weights_.write(range, batch_weights_);
    std::fill(batch_weights_ + count, batch_weights_ + kBatch, 0);
    if (!narrow_ && cols_ >= kColsToSkipPacking * k_) {
      kernels_.squares_in_place(batch, squares_.data(), ahead);
      return batch;
    }
    // Wide rows are packed a tile at a time, which leaves room in the cache for the batch itself.
    const Index part_rows = cols_ < kBatch ? kBatch : kernels_.tile_rows;
    const Index row_bytes = ahead.bytes / count;
    for_each_block({0, count}, part_rows, [&](Range part) {
      const int size = static_cast<int>(part.size());
      kernels_.pack(batch.rows + part.begin, size, cols_, {}, tiles_.data());
      kernels_.compare(kernels::Term::kSquare, tiles_.data(), size, cols_, targets_.points.data(),
                       static_cast<int>(k_), &squares_[part.begin], kStride,
                       {ahead.begin + part.begin * row_bytes, size * row_bytes});
    });
    return batch;
  }

  // Adds the run's offsets to `sums`, and clears them for the next run.
  void hand_over(std::vector<double>& sums) {
    T* offset = offsets_.data();
    if (narrow_) {
      for (double& sum : sums) {
        for (int l = 0; l < kernels_.lanes; ++l) sum += std::exchange(*offset++, 0);
      }
    } else {
      for (double& sum : sums) sum += std::exchange(*offset++, 0);
    }
  }

  kernels::FuzzyTotals memberships(int count) {
    return kernels_.memberships(m_, squares_.data(), pulls_.data(), kStride, count, k_,
                                batch_weights_);
  }

  const kernels::TypedKernels<T>& kernels_ = kernels::typed<T>();
  const DenseRows<T>& rows_;
  const Weights& weights_;
  const Targets<T>& targets_;
  const double m_;
  const Index k_;
  const Index cols_;
  const bool narrow_;
  const Index batch_rows_;

  alignas(64) T batch_weights_[kBatch] = {};
  Buffer<T> tiles_;
  Buffer<T> squares_;
  Buffer<T> pulls_;
  Buffer<T> totals_;
  std::vector<T> offsets_;
};

template <class T>
Pull pull_in(const DenseRows<T>& rows, const Weights& weights, MatrixView<double> centers, double m,
             Team& team, const std::optional<Output>& out) {
  const Index k = centers.rows;
  const Targets<T> targets(centers);

  // Ranges depend on the shape alone, and are long enough for their sums to cost little.
  const Index ranges = std::clamp<Index>(rows.size() / (128 * k), 16, 64);
  const Index range_rows =
      round_up(std::max({ceil_div(rows.size(), ranges), 16 * k, Index{256}}), kBatch);
  std::vector<Pull> parts(ceil_div(rows.size(), range_rows));
  PerWorker<Puller<T>> pullers(team);
  const double cycles = static_cast<double>(k) * (1 + static_cast<double>(centers.cols) / 6);
  const Index run_rows =
      round_up(static_cast<Index>(std::clamp(kMostRunCycles / cycles, 1.0, kMostRunRows)), kBatch);
  team.for_blocks(rows.size(), range_rows, cycles, [&](Range range, int worker) {
    Puller<T>& puller = pullers.get(worker, rows, weights, targets, m);
    Pull part(k, out ? 0 : centers.cols);
    part.weight = weights.total(range);
    for_each_block(range, run_rows, [&](Range run) {
      team.checkpoint();
      if (!out) return puller.pull(run, part);
      std::visit([&](auto* memberships) { puller.write(run, part, memberships); }, *out);
    });
    parts[range.begin / range_rows] = std::move(part);
  });
  for (Index part = 1; part < length(parts); ++part) parts[0].add(parts[part]);
  return std::move(parts[0]);
}

// The range of the centres' magnitudes, zeros aside, and whether floats hold them all.
struct Magnitudes {
  double least = INFINITY;
  double largest = 0;
  bool are_floats = true;

  explicit Magnitudes(MatrixView<double> centers) {
    for (const double* value = centers.data; value != centers.row(centers.rows); ++value) {
      are_floats = are_floats && static_cast<float>(*value) == *value;
      largest = std::max(largest, std::abs(*value));
      if (*value != 0) least = std::min(least, std::abs(*value));
    }
  }
};

// Near 1, m magnifies float32's rounding. A large m, tiny values or tiny weights underflow it. With
// huge centres, a row's distance to one could overflow while its distance to another does not.
bool floats_may_suffice(const Magnitudes& centers, Index k, double m, const Weights& weights) {
  return centers.are_floats && m >= 1.02 && (m - 1) * std::log2(k) < 40 && centers.largest > 1e-6 &&
         centers.largest < 0x1p44 && weights.least() > 0x1p-60;
}

// A row's squares can underflow for two centres at once only if those differ in tiny values.
bool floats_sufficed(const Magnitudes& centers, const Pull& pull) {
  return std::isfinite(pull.objective) && (pull.nearest > 0x1p-100 || centers.least > 0x1p-26);
}

}  // namespace

void Pull::add(const Pull& other) {
  const auto add_to = [](std::vector<double>& sums, const std::vector<double>& terms) {
    std::transform(sums.begin(), sums.end(), terms.begin(), sums.begin(), std::plus());
  };
  add_to(offsets.values, other.offsets.values);
  add_to(totals, other.totals);
  objective += other.objective;
  sharpness += other.sharpness;
  weight += other.weight;
  nearest = std::min(nearest, other.nearest);
}

Pull pull_of(const Dataset& data, const Weights& weights, MatrixView<double> centers, double m,
             Team& team, std::optional<Output> out) {
  const Magnitudes magnitudes(centers);
  if (shape_of(data).single_precision && floats_may_suffice(magnitudes, centers.rows, m, weights)) {
    Pull pull =
        pull_in(DenseRows<float>(data, Metric::kEuclidean, team), weights, centers, m, team, out);
    if (floats_sufficed(magnitudes, pull)) return pull;
  }
  const DenseRows<double> rows(data, Metric::kEuclidean, team);
  Pull pull = pull_in(rows, weights, centers, m, team, out);
  rows.require_finite(pull.objective);
  // A distance that overflows counts as no membership, which is right only if the nearest is far
  // less.
  if (magnitudes.largest > 0x1p505) rows.require_finite(pull.objective * 0x1p40);
  return pull;
}

}  // namespace effclust
