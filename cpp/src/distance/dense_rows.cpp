#include "distance/dense_rows.hpp"

#include <Eigen/Core>
#include <cstring>

#include "distance/dense_screen.hpp"
#include "kernels/dispatch.hpp"
#include "runtime/checks.hpp"

namespace effclust {
namespace {

template <class Stored>
Stored widen(Stored value) {
  return value;
}

// Shifting the exponent and the fraction into place gives the value times 2^-112. Without
// branches, the loop around this is vectorised.
float widen(Half value) {
  const std::uint32_t magnitude = value.bits & 0x7fffU;
  const std::uint32_t special = magnitude >= 0x7c00U ? 0x7f800000U : 0;
  const std::uint32_t bits = (value.bits & 0x8000U) << 16 | magnitude << 13 | special;
  float shifted = 0;
  std::memcpy(&shifted, &bits, sizeof shifted);
  return shifted * 0x1p112F;
}

template <class T>
void convert_row(const Dataset& data, Index row, T* out) {
  std::visit(
      [&](const auto& view) {
        if constexpr (kIsDense<std::decay_t<decltype(view)>>) {
          std::transform(view.row(row), view.row(row + 1), out,
                         [](auto value) { return static_cast<T>(widen(value)); });
        }
      },
      data);
}

template <class T>
class DenseRuler final : public Ruler {
 public:
  DenseRuler(const DenseRows<T>& rows, MatrixView<double> centers)
      : rows_(rows), centers_(centers) {}

  void measure(const Index* rows, const Label* centers, Index count,
               double* squares) const override {
    for_each_block({0, count}, kBatch, [&](Range batch) {
      const typename DenseRows<T>::Fetched fetched(rows_, rows + batch.begin,
                                                   static_cast<int>(batch.size()));
      const double* points[kBatch];
      for (int i = 0; i < fetched.size(); ++i) points[i] = centers_.row(centers[batch.begin + i]);
      kernels_.exact_squares(fetched.data(), points, fetched.size(), centers_.cols,
                             squares + batch.begin);
    });
  }

 private:
  const kernels::TypedKernels<T>& kernels_ = kernels::typed<T>();
  const DenseRows<T>& rows_;
  MatrixView<double> centers_;
};

// Floats need no widening, and halve the centres' size.
class FloatRuler final : public Ruler {
 public:
  FloatRuler(const DenseRows<float>& rows, MatrixView<double> centers, Team& team)
      : Ruler((static_cast<double>(centers.cols) / 16 + 24) * 0x1.1p-24),
        rows_(rows),
        exact_(rows, centers),
        centers_(centers.rows * centers.cols) {
    team.for_ranges(centers.rows, static_cast<double>(centers.cols), [&](Range range, int) {
      for (Index c = range.begin; c < range.end; ++c) {
        float* narrow = &centers_[c * centers.cols];
        std::copy_n(centers.row(c), centers.cols, narrow);
        // NaN sends a centre that floats cannot hold to the exact distance.
        if (!std::equal(narrow, narrow + centers.cols, centers.row(c))) narrow[0] = NAN;
      }
    });
  }

  void measure(const Index* rows, const Label* centers, Index count,
               double* squares) const override {
    for_each_block({0, count}, kBatch, [&](Range batch) {
      const DenseRows<float>::Fetched fetched(rows_, rows + batch.begin,
                                              static_cast<int>(batch.size()));
      const float* points[kBatch];
      for (int i = 0; i < fetched.size(); ++i)
        points[i] = &centers_[centers[batch.begin + i] * rows_.cols()];
      kernels::active().rough_squares(fetched.data(), points, fetched.size(), rows_.cols(),
                                      squares + batch.begin);
    });
    for (Index i = 0; i < count; ++i) {
      if (std::isnan(squares[i])) squares[i] = exact(rows[i], centers[i]);
    }
  }

  [[nodiscard]] double exact(Index row, Label center) const override {
    return exact_.exact(row, center);
  }

 private:
  const DenseRows<float>& rows_;
  DenseRuler<float> exact_;
  Buffer<float> centers_;
};

}  // namespace

bool is_sparse(const Dataset& data) {
  return std::visit([](auto view) { return !kIsDense<decltype(view)>; }, data);
}

Rows::Shape shape_of(const Dataset& data) {
  return std::visit(
      [](auto view) {
        require(view.rows > 0 && view.cols > 0, "X has shape (", view.rows, ", ", view.cols,
                "), but needs at least one sample and one feature.");
        const auto rows = static_cast<double>(view.rows);
        Rows::Shape shape{view.rows, view.cols};
        if constexpr (kIsDense<decltype(view)>) {
          require(view.data != nullptr, "X is a null pointer.");
          shape.entries_per_row = static_cast<double>(view.cols);
          shape.bytes = rows * shape.entries_per_row * sizeof(*view.data);
          shape.single_precision = sizeof(*view.data) < sizeof(double);
        } else {
          const auto entries = static_cast<double>(view.entries);
          shape.entries_per_row = entries / rows;
          shape.bytes = entries * (sizeof(*view.values) + sizeof(*view.columns));
          shape.single_precision = sizeof(*view.values) < sizeof(double);
        }
        return shape;
      },
      data);
}

template <class T>
DenseRows<T>::DenseRows(const Dataset& data, Metric metric, Team& team)
    : Rows(shape_of(data)), data_(data) {
  require(!is_sparse(data), "This method takes no sparse X. Pass a dense matrix.");
  if (metric != Metric::kCosine) return;
  scale_to_unit_length(
      [&](Index row) {
        Buffer<double> values(cols());
        convert_row(data_, row, values.data());
        return length_of(values.data(), cols());
      },
      team);
}

template <class T>
DenseRows<T>::Fetched::Fetched(const DenseRows& from, const Index* rows, int count)
    : count_(count) {
  fetch(from, [rows](int i) { return rows[i]; });
}

template <class T>
DenseRows<T>::Fetched::Fetched(const DenseRows& from, Range range)
    : count_(static_cast<int>(range.size())) {
  fetch(from, [range](int i) { return range.begin + i; });
}

template <class T>
template <class RowAt>
void DenseRows<T>::Fetched::fetch(const DenseRows& from, const RowAt& row_at) {
  const auto* stored = std::get_if<MatrixView<T>>(&from.data_);
  if (stored != nullptr && !from.shape().unit_length) {
    const MatrixView<T> view = *stored;
    const int count = count_;
    if (from.selection_ == nullptr) {
      for (int i = 0; i < count; ++i) pointers_[i] = view.row(row_at(i));
      if (count > 1 && row_at(count - 1) - row_at(0) == count - 1) {
        ahead_ = {reinterpret_cast<const char*>(pointers_[count - 1] + view.cols),
                  count * view.cols * static_cast<Index>(sizeof(T))};
      }
    } else {
      for (int i = 0; i < count; ++i) pointers_[i] = view.row(from.source(row_at(i)));
    }
    return;
  }
  const Index cols = from.cols();
  converted_ = Buffer<T>(count_ * cols);
  for (int i = 0; i < count_; ++i) {
    if (i > 0 && row_at(i) == row_at(i - 1)) {
      pointers_[i] = pointers_[i - 1];
      continue;
    }
    T* row = &converted_[i * cols];
    convert_row(from.data_, from.source(row_at(i)), row);
    if (from.shape().unit_length) {
      const double inverse = from.inverse_length(row_at(i));
      for (Index j = 0; j < cols; ++j) row[j] = static_cast<T>(row[j] * inverse);
    }
    pointers_[i] = row;
  }
}

template <class T>
void DenseRows<T>::require_finite_rows(Range batch) const {
  const Fetched fetched(*this, batch);
  const std::vector<double> origin(cols());
  const double* points[kBatch];
  double squares[kBatch];
  std::fill_n(points, kBatch, origin.data());
  kernels::typed<T>().exact_squares(fetched.data(), points, fetched.size(), cols(), squares);
  for (int i = 0; i < fetched.size(); ++i) require_finite(squares[i]);
}

template <class T>
void DenseRows<T>::require_all_finite(Team& team) const {
  team.for_blocks(size(), kBatch, cycles() / 2,
                  [&](Range batch, int /*worker*/) { require_finite_rows(batch); });
}

template <class T>
typename DenseRows<T>::Extent DenseRows<T>::extent() const {
  using Values = Eigen::Array<T, Eigen::Dynamic, 1>;
  constexpr Index kMostSamples = 48;
  // A row this many times farther out than the median one has no say.
  constexpr T kOutlying = 64;
  const int count = static_cast<int>(std::min(size(), kMostSamples));
  Index picks[kBatch];
  for (int i = 0; i < count; ++i) picks[i] = i * size() / count;
  const Fetched sample(*this, picks, count);
  const auto row = [&](int i) { return Eigen::Map<const Values>(sample.data()[i], cols()); };
  const auto reach_from = [&](const Values& point, int i) {
    return (row(i) - point).abs().maxCoeff();
  };

  // The median of three rows is central enough to tell the outliers by.
  const auto a = row(count / 6), b = row(count / 2), c = row(5 * count / 6);
  const Values pivot = a.min(b).max(a.max(b).min(c));
  T reaches[kBatch];
  T ranked[kBatch];
  int apart = 0;
  for (int i = 0; i < count; ++i) {
    reaches[i] = reach_from(pivot, i);
    if (reaches[i] > 0) ranked[apart++] = reaches[i];
  }
  std::nth_element(ranked, ranked + (apart - 1) / 2, ranked + apart);
  const T bar = apart > 0 ? kOutlying * ranked[(apart - 1) / 2] : 0;
  const auto usual = std::count_if(reaches, reaches + count, [&](T reach) { return reach <= bar; });

  Values origin = Values::Zero(cols());
  for (int i = 0; i < count; ++i) {
    if (reaches[i] <= bar) origin += row(i) * (1 / static_cast<T>(usual));
  }
  require_finite(origin.template cast<double>().square().sum());
  T reach = 0;
  double crest = 0;
  for (int i = 0; i < count; ++i) {
    const T largest = reaches[i] <= bar ? reach_from(origin, i) : 0;
    reach = std::max(reach, largest);
    if (largest > 0) crest += 1 / std::sqrt(((row(i) - origin) * (1 / largest)).square().mean());
  }
  return {{origin.begin(), origin.end()},
          apart > 0 ? reach : origin.abs().maxCoeff(),
          crest / static_cast<double>(usual)};
}

template <class T>
void DenseRows<T>::read_batch(const Index* rows, Index count, double* out) const {
  const Fetched fetched(*this, rows, static_cast<int>(count));
  const Index width = cols();
  if (width >= kernels::kPartialSums) {
    for (Index i = 0; i < count; ++i) std::copy_n(fetched.data()[i], width, out + i * width);
    return;
  }
  for (Index j = 0; j < width; ++j) {
    for (Index i = 0; i < count; ++i) out[i * width + j] = fetched.data()[i][j];
  }
}

template <class T>
void DenseRows<T>::add_offsets(const Transfer* transfers, int count, double* squares) const {
  Index rows[kBatch];
  Index anchors[kBatch];
  double weights[kBatch];
  double* sums[kBatch];
  for (int i = 0; i < count; ++i) {
    rows[i] = transfers[i].row;
    anchors[i] = transfers[i].anchor;
    weights[i] = transfers[i].weight;
    sums[i] = transfers[i].sum;
  }
  kernels::typed<T>().add_offsets(Fetched(*this, rows, count).data(),
                                  Fetched(*this, anchors, count).data(), weights, sums, count,
                                  cols(), squares);
}

template <class T>
std::unique_ptr<Ruler> DenseRows<T>::ruler(MatrixView<double> centers, Team& /*team*/) const {
  return std::make_unique<DenseRuler<T>>(*this, centers);
}

template <class T>
std::unique_ptr<Ruler> DenseRows<T>::rough_ruler(MatrixView<double> centers, Team& team) const {
  constexpr Index kRowsToRepayCopying = 8;  // For each centre.
  if constexpr (std::is_same_v<T, float>) {
    if (cols() >= kBatch && cols() <= kernels::kMostCodedCols &&
        size() >= kRowsToRepayCopying * centers.rows) {
      return std::make_unique<FloatRuler>(*this, centers, team);
    }
  }
  return ruler(centers, team);
}

template <class T>
std::unique_ptr<Screen> DenseRows<T>::screen(const Screen::Plan& plan, Team& team) const {
  return make_dense_screen(*this, plan, team);
}

template <class T>
double DenseRows<T>::find_value(Index row, bool (*test)(double)) const {
  std::vector<double> values(cols());
  convert_row(data_, row, values.data());
  const auto found = std::find_if(values.begin(), values.end(), test);
  return found == values.end() ? 0 : *found;
}

template class DenseRows<float>;
template class DenseRows<double>;

}  // namespace effclust
