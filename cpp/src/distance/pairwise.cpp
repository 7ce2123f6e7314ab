#include "distance/pairwise.hpp"

#include <limits>

#include "distance/sparse_ruler.hpp"
#include "effclust/distances.hpp"
#include "kernels/dispatch.hpp"
#include "runtime/checks.hpp"

namespace effclust {
namespace {

kernels::Term term_of(Metric metric) {
  if (metric == Metric::kManhattan) return kernels::Term::kAbsolute;
  return metric == Metric::kChebyshev ? kernels::Term::kMaximum : kernels::Term::kSquare;
}

// Between rows of length 1, the cosine distance is half the squared one.
double factor_of(Metric metric) { return metric == Metric::kCosine ? 0.5 : 1; }

}  // namespace

template <class T>
PackedRows<T>::PackedRows(const DenseRows<T>& rows, Metric metric, Team& team)
    : rows_(rows), metric_(metric), tiles_(round_up(rows.size(), kBatch) * rows.cols()) {
  team.for_blocks(rows.size(), kBatch, rows.cycles(), [&](Range batch, int /*worker*/) {
    // A maximum passes over NaN, so it cannot be left to bring bad values to light.
    if (metric == Metric::kChebyshev) rows.require_finite_rows(batch);
    const typename DenseRows<T>::Fetched fetched(rows, batch);
    kernels::typed<T>().pack(fetched.data(), fetched.size(), rows.cols(), {},
                             &tiles_[batch.begin * rows.cols()]);
  });
}

template <class T>
void PackedRows<T>::measure(const DenseRows<T>& others, Range points, Range columns, T* out,
                            Index stride) const {
  const kernels::TypedKernels<T>& kernels = kernels::typed<T>();
  const kernels::Term term = term_of(metric_);
  // A smaller sum of squares may have lost digits to underflow.
  constexpr T kLeast = std::numeric_limits<T>::min() / std::numeric_limits<T>::epsilon();
  const kernels::Finish<T> finish{static_cast<T>(factor_of(metric_)), metric_ == Metric::kEuclidean,
                                  term == kernels::Term::kSquare ? kLeast : 0};
  const int width = static_cast<int>(columns.size());
  if (metric_ == Metric::kChebyshev && columns.begin == 0) others.require_finite_rows(points);

  const typename DenseRows<T>::Fetched fetched(others, points);
  kernels.compare(term, &tiles_[columns.begin * rows_.cols()], width, rows_.cols(), fetched.data(),
                  fetched.size(), out, stride, {});
  std::uint64_t doubtful = kernels.finish(finish, out, fetched.size(), width, stride);
  for (int i = 0; doubtful != 0; ++i, doubtful >>= 1) {
    for (Index j = 0; (doubtful & 1) != 0 && j < width; ++j) {
      T& distance = out[i * stride + j];
      if (distance >= 0) continue;
      recompute(fetched.data()[i], columns.begin + j, distance);
      if (std::isfinite(distance)) continue;
      others.require_finite_rows(points);
      rows_.require_finite_rows({columns.begin + j, columns.begin + j + 1});
      refuse("Input X contains values too large: their distances overflow float", 8 * sizeof(T),
             ". Rescale it.");
    }
  }

  if (metric_ != Metric::kCosine) return;
  for (Index i = 0; i < points.size(); ++i) {
    const bool zero = others.lacks_direction(points.begin + i);
    for (Index j = 0; j < width; ++j) {
      if (zero || rows_.lacks_direction(columns.begin + j)) out[i * stride + j] = 1;
    }
  }
}

// Measures again, in float64, a sum that left the range of T.
template <class T>
void PackedRows<T>::recompute(const T* point, Index column, T& distance) const {
  const Index tile_rows = kernels::typed<T>().tile_rows;
  const T* packed = &tiles_[column / tile_rows * tile_rows * rows_.cols() + column % tile_rows];
  const double apart = length_from([&](double scale, double* partial) {
    for (Index j = 0; j < rows_.cols(); ++j) {
      const double difference = (static_cast<double>(point[j]) - packed[j * tile_rows]) * scale;
      partial[0] += difference * difference;
    }
  });
  const double measured =
      metric_ == Metric::kEuclidean ? apart : factor_of(metric_) * apart * apart;
  distance = static_cast<T>(term_of(metric_) == kernels::Term::kSquare ? measured : HUGE_VAL);
}

template <class T>
void pairwise(const DenseRows<T>& rows, const DenseRows<T>& columns, Metric metric, Team& team,
              T* out, Index stride) {
  constexpr Index kWidth = PackedRows<T>::kWidth;
  constexpr Index kBlockStride = kWidth + 16;
  const PackedRows<T> packed(columns, metric, team);
  const bool symmetric = &rows == &columns;
  PerWorker<Buffer<T>> blocks(team);
  const double cycles = static_cast<double>(columns.size()) * packed.cycles_per_pair();
  const Index height = symmetric ? kBatch : kBatch * static_cast<Index>(1 + 1000 / cycles);
  team.for_blocks(rows.size(), height, cycles, [&](Range range, int worker) {
    T* block = blocks.get(worker, kBatch * kBlockStride).data();
    for_each_block(range, kBatch, [&](Range points) {
      for_each_block({symmetric ? points.begin : 0, columns.size()}, kWidth, [&](Range part) {
        if (part.begin > 0) team.checkpoint();
        packed.measure(rows, points, part, block, kBlockStride);
        for (Index i = 0; i < points.size(); ++i) {
          std::copy_n(block + i * kBlockStride, part.size(),
                      out + (points.begin + i) * stride + part.begin);
        }
        for (Index j = std::max(part.begin, points.end); symmetric && j < part.end; ++j) {
          T* mirrored = out + j * stride + points.begin;
          for (Index i = 0; i < points.size(); ++i) {
            mirrored[i] = block[i * kBlockStride + j - part.begin];
          }
        }
      });
    });
  });
}

template class PackedRows<float>;
template class PackedRows<double>;
template void pairwise(const DenseRows<float>&, const DenseRows<float>&, Metric, Team&, float*,
                       Index);
template void pairwise(const DenseRows<double>&, const DenseRows<double>&, Metric, Team&, double*,
                       Index);

void distances(const Dataset& data, Points given, Metric metric, Output out,
               const RunOptions& options) {
  require_output(out);
  Team team(options);
  require_shape(given, shape_of(data).cols, "centers");
  if (is_sparse(data)) return sparse_distances(SparseRows(data, metric, team), given, out, team);
  Matrix<double> room;
  const MatrixView<double> points = as_doubles(given, room);
  require_points(points, points.cols, "centers");
  std::visit(
      [&](auto* values) {
        using T = std::remove_pointer_t<decltype(values)>;
        pairwise(DenseRows<T>(data, metric, team), DenseRows<T>(points, metric, team), metric, team,
                 values, points.rows);
      },
      out);
}

}  // namespace effclust
