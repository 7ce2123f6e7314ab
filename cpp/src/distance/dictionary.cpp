#include "distance/dictionary.hpp"

#include "kernels/dispatch.hpp"
#include "runtime/limits.hpp"

namespace effclust {
namespace {

// The products of this many rows take 134 MB.
constexpr Index kMostKeptRows = 4096;

}  // namespace

// The m-th largest of the stripes' maxima is at most the m-th largest value, and only stripes
// that reach it need a second look.
template <class T>
void find_largest(const T* values, Index count, Index most, T floor, T margin,
                  std::vector<Neighbor>& found) {
  using kernels::kStripes;
  T maxima[kStripes];
  kernels::typed<T>().stripe_maxima(values, count, maxima);
  T ranked[kStripes];
  Index above = 0;
  for (const T maximum : maxima) {
    ranked[above] = maximum;
    above += maximum > floor ? 1 : 0;
  }
  T bar = floor;
  if (above >= most) {
    std::nth_element(ranked, ranked + most - 1, ranked + above, std::greater());
    bar = ranked[most - 1] - margin;
  }
  found.clear();
  for (Index s = 0; s < kStripes; ++s) {
    if (maxima[s] < bar || maxima[s] <= floor) continue;
    for (Index i = s; i < count; i += kStripes) {
      if (values[i] >= bar && values[i] > floor) found.push_back({i, values[i]});
    }
  }
  if (length(found) <= most) return;
  std::nth_element(found.begin(), found.begin() + most - 1, found.end(), comes_before);
  const double least = found[most - 1].product - margin;
  found.erase(
      std::remove_if(found.begin() + most, found.end(),
                     [&](const Neighbor& other) { return margin == 0 || other.product < least; }),
      found.end());
}

template void find_largest(const double*, Index, Index, double, double, std::vector<Neighbor>&);

Dictionary::Dictionary(MatrixView<double> rows, double uses, Team& team)
    : rows_(rows), pointers_(rows.rows) {
  for (Index i = 0; i < size(); ++i) pointers_[i] = rows.row(i);
  const Index n = size();
  const auto entries = static_cast<double>(n) * static_cast<double>(n);
  // Products in bulk cost a quarter as much each, and half of them are mirrored.
  if (n > kMostKeptRows || 8 * uses < entries) return;
  if (const double bytes = entries * sizeof(double); spare_memory(bytes) < bytes) return;

  gram_ = Buffer<double>(n * n);
  constexpr Index kSide = 48;
  team.for_blocks(n, kSide, static_cast<double>(n * (cols() + 40)) / 12, [&](Range top, int) {
    for_each_block({top.begin, n}, kSide, [&](Range side) {
      kernels::active().products(&pointers_[top.begin], top.size(), &pointers_[side.begin],
                                 side.size(), cols(), &gram_[top.begin * n + side.begin], n);
      for (Index j = std::max(side.begin, top.end); j < side.end; ++j) {
        for (Index i = top.begin; i < top.end; ++i) gram_[j * n + i] = gram_[i * n + j];
      }
      team.checkpoint();
    });
  });
}

void Dictionary::products(Index i, const Index* others, Index count, double* out) const {
  const double* kept = kept_products(i);
  if (kept == nullptr) return products(row(i), others, count, out);
  for (Index j = 0; j < count; ++j) out[j] = kept[others[j]];
}

void Dictionary::products(const double* point, const Index* others, Index count,
                          double* out) const {
  for_each_block({0, count}, kBatch, [&](Range batch) {
    const double* rows[kBatch];
    for (Index j = 0; j < batch.size(); ++j) rows[j] = row(others[batch.begin + j]);
    kernels::active().products(&point, 1, rows, batch.size(), cols(), out + batch.begin, 0);
  });
}

void Dictionary::all_products(const double* const* points, Index count, double* out) const {
  kernels::active().products(points, count, pointers_.data(), size(), cols(), out, size());
}

NeighborSearch::NeighborSearch(const Dictionary& dictionary, Team& team)
    : dictionary_(dictionary),
      cols_(std::max(dictionary.cols(), kernels::kFewestCodedCols)),
      words_(ceil_div(cols_, coding_.per_word)),
      stride_(round_up(dictionary.size(), kBatch) + 16),
      origin_(cols_),
      tiles_(coded() ? stride_ * record() : 0) {
  for (Index i = 0; i < dictionary.size(); ++i) {
    longest_ = std::max(longest_, length_of(dictionary.row(i), dictionary.cols()));
  }
  if (!coded()) return;
  std::vector<float> errors(dictionary.size());
  PerWorker<Estimates> workers(team);
  team.for_blocks(dictionary.size(), kBatch, 2.0 * static_cast<double>(cols_),
                  [&](Range batch, int id) {
                    Estimates& scratch = workers.get(id, *this, 0);
                    const float* codes[kBatch];
                    for (int i = 0; i < batch.size(); ++i) {
                      codes[i] = encode(dictionary.row(batch.begin + i), longest_, i, scratch);
                      errors[batch.begin + i] = codes[i][words_ + kernels::kResidual];
                    }
                    kernels::active().f32.pack(codes, static_cast<int>(batch.size()), record(), {},
                                               &tiles_[batch.begin * record()]);
                  });
  error_ = *std::max_element(errors.begin(), errors.end());
}

NeighborSearch::Estimates::Estimates(const NeighborSearch& search, Index most_points)
    : padded(kernels::kFewestCodedCols),
      scratch(search.coded() ? round_up(search.cols_, kBatch) : 0),
      codes(search.coded() ? kBatch * search.record() : 0),
      products(most_points * search.stride_) {}

// Without the squared lengths, the kernel's distance is -2 times the product.
float* NeighborSearch::encode(const double* point, double length, int i,
                              Estimates& estimates) const {
  if (dictionary_.cols() < cols_) {
    std::copy_n(point, dictionary_.cols(), estimates.padded.begin());
    point = estimates.padded.data();
  }
  float* code = &estimates.codes[i * record()];
  coding_.encode_doubles(&point, 1, cols_, {origin_.data(), inverse_or_zero(length)}, true, code, 0,
                         estimates.scratch.data());
  code[words_ + kernels::kSquaredNorm] = 0;
  return code;
}

void NeighborSearch::estimate(const double* const* points, int count, Estimates& estimates) const {
  if (!coded()) {
    Matrix<double> products(count, dictionary_.size());
    dictionary_.all_products(points, count, products.row(0));
    for (int i = 0; i < count; ++i) {
      const double inverse = inverse_or_zero(length_of(points[i], cols_));
      std::transform(products.row(i), products.row(i + 1), &estimates.products[i * stride_],
                     [&](double product) { return product * inverse * inverse_or_zero(longest_); });
    }
    return;
  }
  const float* codes[kBatch];
  for (int i = 0; i < count; ++i) {
    float* code = encode(points[i], length_of(points[i], dictionary_.cols()), i, estimates);
    code[words_ + kernels::kStep] /= -2;
    codes[i] = code;
  }
  coding_.compare_tiled_rows(tiles_.data(), static_cast<int>(dictionary_.size()), words_, codes,
                             count, estimates.products.data(), stride_);
}

void NeighborSearch::select(const double* point, int i, Index skipped, Index most,
                            Estimates& estimates, std::vector<Neighbor>& found) const {
  // No vector is longer than 1, so moving two by a and b changes their product by a + b + ab.
  const float moved = coded() ? estimates.codes[i * record() + words_ + kernels::kResidual] : 0;
  const float error = moved + error_ + moved * error_ + 0x1p-20F;
  float* products = &estimates.products[i * stride_];
  if (skipped >= 0) products[skipped] = -INFINITY;
  find_largest<float>(products, dictionary_.size(), most, -INFINITY, 2 * error, found);
  for_each_block({0, length(found)}, kBatch, [&](Range batch) {
    Index rows[kBatch];
    double exact[kBatch];
    for (Index j = 0; j < batch.size(); ++j) rows[j] = found[batch.begin + j].row;
    dictionary_.products(point, rows, batch.size(), exact);
    for (Index j = 0; j < batch.size(); ++j) found[batch.begin + j].product = exact[j];
  });
  const auto last = found.begin() + std::min(most, length(found));
  std::nth_element(found.begin(), last, found.end(), comes_before);
  found.erase(last, found.end());
  std::sort(found.begin(), found.end(), comes_before);
}

}  // namespace effclust
