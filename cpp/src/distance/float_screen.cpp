#include <utility>

#include "distance/dense_screen.hpp"
#include "kernels/dispatch.hpp"

namespace effclust {
namespace {

template <class T>
class FloatScreen final : public Screen {
 public:
  explicit FloatScreen(const FramedRows<T>& framed)
      : framed_(framed), cols_(framed.rows.cols()), zeros_(cols_), no_origin_(cols_) {}

  [[nodiscard]] double scale() const override { return framed_.scale; }
  [[nodiscard]] double cycles_per_estimate() const override {
    return 0.25 + static_cast<double>(cols_) / 14;
  }
  [[nodiscard]] double cycles_per_load() const override {
    return 4 + 0.8 * static_cast<double>(cols_);
  }

  void set_centers(MatrixView<double> centers, const Groups& groups, Team& team) override {
    if (length(centers_) != centers.rows) values_ = Buffer<float>(centers.rows * cols_);
    centers_.resize(centers.rows);
    group_size_ = groups.size;
    // Floats need no rounding, unless they are moved first.
    in_place_ = std::is_same_v<T, float> &&
                std::all_of(centers.data, centers.row(centers.rows),
                            [](double value) { return static_cast<float>(value) == value; });
    team.for_ranges(centers.rows, framed_.rows.cycles(), [&](Range range, int /*worker*/) {
      for (Index place = range.begin; place < range.end; ++place) {
        const double* center = centers.row(groups.order[place]);
        float* values = &values_[place * cols_];
        for (Index j = 0; j < cols_; ++j) {
          const double origin = in_place_ ? 0 : framed_.wide_origin[j];
          values[j] = static_cast<float>((center[j] - origin) * framed_.scale);
        }
        centers_[place] = values;
      }
    });
  }

  // Rounding to float moves x by u |x| and c by u |c|, and |x| is at most its sum of magnitudes.
  // A sum of d squared differences then errs by a factor of at most (1 + u)^(d + 3).
  void load(const Index* rows, int count, Batch& batch) const override {
    batch.rows = rows;
    batch.size = count;
    float* tiles = batch.tiles.room_for(kBatch * cols_);
    const typename DenseRows<T>::Fetched fetched(framed_.rows, rows, count);
    batch.ahead = fetched.ahead();
    kernels::Frame<T> frame = framed_.frame();
    if (in_place_) frame.origin = no_origin_.data();
    typed_.pack_floats(fetched.data(), count, cols_, frame, tiles);
    float* absolute = batch.errors.absolute;
    const float* zeros = zeros_.data();
    if (!in_place_) {
      floats_.compare(kernels::Term::kAbsolute, tiles, count, cols_, &zeros, 1, absolute, 0, {});
    }
    for (int i = 0; i < count; ++i) {
      absolute[i] = (in_place_ ? 0 : 0x1p-22F * absolute[i]) + kUnderflow;
      batch.errors.squared[i] = 0;
    }
    batch.errors.relative = relative_error_;
    batch.errors.center = 0;
    batch.excess = nullptr;
  }

  void estimate(Index group, Batch& batch) const override {
    const Range places = block_of(length(centers_), group_size_, group);
    floats_.compare(kernels::Term::kSquare, batch.tiles.data(), batch.size, cols_,
                    &centers_[places.begin], static_cast<int>(places.size()), batch.squares.data(),
                    kStride, std::exchange(batch.ahead, {}));
  }

 private:
  const kernels::TypedKernels<T>& typed_ = kernels::typed<T>();
  const kernels::TypedKernels<float>& floats_ = kernels::typed<float>();
  const FramedRows<T>& framed_;
  const Index cols_;
  const float relative_error_ = std::expm1(static_cast<float>(cols_ + 24) * 0x1.1p-25F);
  const std::vector<float> zeros_;
  const std::vector<T> no_origin_;

  bool in_place_ = false;
  Index group_size_ = 1;
  Buffer<float> values_;
  std::vector<const float*> centers_;
};

}  // namespace

template <class T>
std::unique_ptr<Screen> make_float_screen(const FramedRows<T>& framed) {
  return std::make_unique<FloatScreen<T>>(framed);
}

template std::unique_ptr<Screen> make_float_screen(const FramedRows<float>&);
template std::unique_ptr<Screen> make_float_screen(const FramedRows<double>&);

}  // namespace effclust
