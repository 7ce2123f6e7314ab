// Sweeping the pivots P turns [A_PP A_PR; A_RP A_RR] into
//   [-inv(A_PP), inv(A_PP) A_PR; A_RP inv(A_PP), A_RR - A_RP inv(A_PP) A_PR],
// which is symmetric again, and sweeping all of them leaves minus the inverse. Where no entry off
// the diagonal is positive, as for a graph, those entries only ever add terms of one sign. So even
// the tiniest entries of the inverse keep their relative accuracy, which their logarithms need.
#include "effective/inverse.hpp"

#include "distance/screen.hpp"
#include "kernels/dispatch.hpp"

namespace effclust {
namespace {

constexpr Index kPanel = kBatch;
constexpr Index kWidth = 4 * kBatch;

void sweep_all(double* block, Index size) {
  for (Index p = 0; p < size; ++p) {
    double* pivot_row = block + p * size;
    const double inverse = 1 / pivot_row[p];
    for (Index i = 0; i < size; ++i) {
      if (i == p) continue;
      double* row = block + i * size;
      const double factor = row[p] * inverse;
      for (Index j = 0; j < size; ++j) row[j] -= factor * pivot_row[j];
      row[p] = factor;
    }
    for (Index j = 0; j < size; ++j) pivot_row[j] *= inverse;
    pivot_row[p] = -inverse;
  }
}

class Sweeper {
 public:
  Sweeper(double* matrix, Index n, Team& team)
      : matrix_(matrix),
        n_(n),
        team_(team),
        swept_(kPanel * kPanel),
        columns_(n * kPanel),
        tiles_(round_up(n, kBatch) * kPanel),
        scratch_(team) {}

  void sweep(Range pivots) {
    const Index size = pivots.size();
    for (Index i = 0; i < size; ++i) {
      for (Index j = 0; j < size; ++j)
        swept_[i * size + j] = at(pivots.begin + i, pivots.begin + j);
    }
    sweep_all(swept_.data(), size);
    team_.for_blocks(n_, kBatch, 4 * kPanel, [&](Range rows, int) { pack_columns(rows, pivots); });
    // The longest rows go first.
    const Index blocks = ceil_div(n_, kBatch);
    team_.run(blocks, static_cast<double>(n_ * n_ * size) / 12, [&](Index task, int worker) {
      update(block_of(n_, kBatch, blocks - 1 - task), pivots, worker);
    });
  }

 private:
  double& at(Index i, Index j) { return matrix_[std::max(i, j) * n_ + std::min(i, j)]; }

  static void point_at(const double* first, Index count, Index stride, const double** pointers) {
    for (Index i = 0; i < count; ++i) pointers[i] = first + i * stride;
  }

  void pack_columns(Range rows, Range pivots) {
    const Index size = pivots.size();
    for (Index i = rows.begin; i < rows.end; ++i) {
      for (Index j = 0; j < size; ++j) columns_[i * size + j] = at(i, pivots.begin + j);
    }
    const double* pointers[kBatch];
    point_at(&columns_[rows.begin * size], rows.size(), size, pointers);
    kernels_.f64.pack(pointers, static_cast<int>(rows.size()), size, {},
                      &tiles_[rows.begin * size]);
  }

  void update(Range rows, Range pivots, int worker) {
    const Index size = pivots.size();
    if (rows.begin == pivots.begin) {
      for (Index i = 0; i < size; ++i) {
        std::copy_n(&swept_[i * size], i + 1, &at(rows.begin + i, pivots.begin));
      }
      return;
    }
    constexpr Index kBlockStride = kWidth + 8;
    double* factors = scratch_.get(worker, kBatch * (kPanel + kBlockStride)).data();
    double* block = factors + kBatch * kPanel;
    const double* own[kBatch];
    const double* swept[kPanel];
    point_at(&columns_[rows.begin * size], rows.size(), size, own);
    point_at(swept_.data(), size, size, swept);
    // These are -A_RP inv(A_PP).
    kernels_.products(own, rows.size(), swept, size, size, factors, size);
    point_at(factors, rows.size(), size, own);

    for (const Range side :
         {Range{0, std::min(pivots.begin, rows.end)}, Range{pivots.end, rows.end}}) {
      for_each_block(side, kWidth, [&](Range part) {
        kernels_.f64.compare(kernels::Term::kProduct, &tiles_[part.begin * size],
                             static_cast<int>(part.size()), size, own,
                             static_cast<int>(rows.size()), block, kBlockStride, {});
        for (Index i = 0; i < rows.size(); ++i) {
          double* row = matrix_ + (rows.begin + i) * n_ + part.begin;
          std::transform(row, row + part.size(), block + i * kBlockStride, row, std::plus());
        }
      });
    }
    for (Index i = 0; i < rows.size(); ++i) {
      for (Index j = 0; j < size; ++j)
        at(rows.begin + i, pivots.begin + j) = -factors[i * size + j];
    }
  }

  const kernels::Kernels& kernels_ = kernels::active();
  double* matrix_;
  Index n_;
  Team& team_;
  Buffer<double> swept_;
  Buffer<double> columns_;
  Buffer<double> tiles_;
  PerWorker<Buffer<double>> scratch_;
};

}  // namespace

void invert_symmetric(double* matrix, Index n, Team& team) {
  Sweeper sweeper(matrix, n, team);
  for_each_block({0, n}, kPanel, [&](Range pivots) { sweeper.sweep(pivots); });
  map_symmetric(matrix, n, 2, team, [](Index /*i*/, Index /*j*/, double swept) { return -swept; });
}

}  // namespace effclust
