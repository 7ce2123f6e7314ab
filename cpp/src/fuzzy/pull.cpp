#include "fuzzy/pull.hpp"

#include "kernels/dispatch.hpp"

namespace effclust {
namespace {

template <class T>
struct Workspace {
  Workspace(Index k, Index cols)
      : tiles(kBatch * cols), squares(k * kStride), pulls(k * kStride), sums(k * cols) {}
  Buffer<T> tiles;
  Buffer<T> squares;
  Buffer<T> pulls;
  Buffer<T> sums;
};

template <class T>
Pull pull_in(const DenseRows<T>& rows, const Weights& weights, MatrixView<double> centers, double m,
             Team& team, const std::optional<Output>& out) {
  const kernels::TypedKernels<T>& kernels = kernels::typed<T>();
  const Index k = centers.rows;
  const Index cols = centers.cols;
  const std::vector<T> values(centers.data, centers.row(k));
  std::vector<const T*> points(k);
  for (Index c = 0; c < k; ++c) points[c] = &values[c * cols];

  // Wide rows are packed a tile at a time, which leaves room in the cache for the batch itself.
  const Index pack_rows = cols < kBatch ? kBatch : kernels.tile_rows;

  // Ranges depend on the shape alone, and are long enough for their sums to cost little.
  const Index ranges = std::clamp<Index>(rows.size() / (128 * k), 16, 64);
  const Index range_rows =
      round_up(std::max({ceil_div(rows.size(), ranges), 16 * k, Index{256}}), kBatch);
  std::vector<Pull> parts(ceil_div(rows.size(), range_rows));
  PerWorker<Workspace<T>> workspaces(team);
  const double cycles = static_cast<double>(k) * (2 + static_cast<double>(cols) / 4);
  team.for_blocks(rows.size(), range_rows, cycles, [&](Range range, int worker) {
    Workspace<T>& work = workspaces.get(worker, k, cols);
    Pull part(k, out ? 0 : cols);
    for_each_block(range, kBatch, [&](Range batch) {
      if (batch.begin % (16 * kBatch) == 0 || cycles > 1e4) team.checkpoint();
      const typename DenseRows<T>::Fetched fetched(rows, batch);
      const int count = fetched.size();
      T batch_weights[kBatch] = {};
      weights.write(batch, batch_weights);
      part.weight += weights.total(batch);
      for_each_block({0, count}, pack_rows, [&](Range rows_to_pack) {
        const int size = static_cast<int>(rows_to_pack.size());
        kernels.pack(fetched.data() + rows_to_pack.begin, size, cols, {}, work.tiles.data());
        kernels.compare(kernels::Term::kSquare, work.tiles.data(), size, cols, points.data(),
                        static_cast<int>(k), &work.squares[rows_to_pack.begin], kStride);
      });
      const kernels::FuzzyTotals totals = kernels.memberships(
          m, work.squares.data(), work.pulls.data(), kStride, count, k, batch_weights);
      part.objective += totals.objective;
      part.sharpness += totals.sharpness;
      if (!out) {
        return kernels.pull(
            {fetched.data(), work.tiles.data(), count, cols, values.data(), k, work.pulls.data()},
            work.sums.data(), part.offsets.row(0), part.totals.data());
      }
      std::visit(
          [&](auto* memberships) {
            memberships += batch.begin * k;
            for (int i = 0; i < count; ++i) {
              for (Index c = 0; c < k; ++c) *memberships++ = work.squares[c * kStride + i];
            }
          },
          *out);
    });
    parts[range.begin / range_rows] = std::move(part);
  });
  for (Index part = 1; part < length(parts); ++part) parts[0].add(parts[part]);
  return std::move(parts[0]);
}

// Near 1, m magnifies float32's rounding, and a large m or tiny values underflow it.
bool floats_suffice(MatrixView<double> centers, double m) {
  double largest = 0;
  for (const double* value = centers.data; value != centers.row(centers.rows); ++value) {
    if (static_cast<float>(*value) != *value) return false;
    largest = std::max(largest, std::abs(*value));
  }
  return m >= 1.02 && (m - 1) * std::log2(centers.rows) < 40 && largest > 1e-6;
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
}

Pull pull_of(const Dataset& data, const Weights& weights, MatrixView<double> centers, double m,
             Team& team, std::optional<Output> out) {
  if (shape_of(data).single_precision && floats_suffice(centers, m)) {
    Pull pull =
        pull_in(DenseRows<float>(data, Metric::kEuclidean, team), weights, centers, m, team, out);
    if (std::isfinite(pull.objective)) return pull;
  }
  const DenseRows<double> rows(data, Metric::kEuclidean, team);
  Pull pull = pull_in(rows, weights, centers, m, team, out);
  rows.require_finite(pull.objective);
  return pull;
}

}  // namespace effclust
