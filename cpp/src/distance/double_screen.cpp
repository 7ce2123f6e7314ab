#include "distance/dense_screen.hpp"
#include "kernels/dispatch.hpp"

namespace effclust {
namespace {

class DoubleScreen final : public Screen {
 public:
  explicit DoubleScreen(const FramedRows<double>& framed)
      : framed_(framed), cols_(framed.rows.cols()) {}

  [[nodiscard]] double scale() const override { return framed_.scale; }
  [[nodiscard]] double cycles_per_estimate() const override {
    return 1 + static_cast<double>(cols_) / 7;
  }
  [[nodiscard]] double cycles_per_load() const override { return 4 + static_cast<double>(cols_); }

  void set_centers(MatrixView<double> centers, const Groups& groups, Team& /*team*/) override {
    centers_.clear();
    for (const Label center : groups.order) centers_.push_back(centers.row(center));
    group_size_ = groups.size;
  }

  // Nothing is moved, so the only errors are relative: that of the sum, and its rounding to float.
  void load(const Index* rows, int count, Batch& batch) const override {
    batch.rows = rows;
    batch.size = count;
    const DenseRows<double>::Fetched fetched(framed_.rows, rows, count);
    kernels_.pack(fetched.data(), count, cols_, {}, batch.wide_tiles.room_for(kBatch * cols_));
    std::fill_n(batch.errors.absolute, kBatch, kUnderflow);
    std::fill_n(batch.errors.squared, kBatch, 0);
    batch.errors.relative = 0x1p-20F + static_cast<float>(cols_) * 0x1p-52F;
    batch.errors.center = 0;
    batch.excess = nullptr;
  }

  void estimate(Index group, Batch& batch) const override {
    const Range places = block_of(length(centers_), group_size_, group);
    double* squares = batch.wide_squares.room_for(places.size() * kStride);
    kernels_.compare(kernels::Term::kSquare, batch.wide_tiles.data(), batch.size, cols_,
                     &centers_[places.begin], static_cast<int>(places.size()), squares, kStride,
                     {});
    const double factor = scale() * scale();
    for (Index at = 0; at < places.size() * kStride; at += kStride) {
      std::transform(squares + at, squares + at + batch.size, &batch.squares[at],
                     [factor](double square) { return static_cast<float>(square * factor); });
    }
  }

 private:
  const kernels::TypedKernels<double>& kernels_ = kernels::typed<double>();
  const FramedRows<double>& framed_;
  const Index cols_;
  Index group_size_ = 1;
  std::vector<const double*> centers_;
};

}  // namespace

std::unique_ptr<Screen> make_double_screen(const FramedRows<double>& framed) {
  return std::make_unique<DoubleScreen>(framed);
}

}  // namespace effclust
