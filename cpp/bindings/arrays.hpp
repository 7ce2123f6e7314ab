// NumPy arrays as views, results as NumPy arrays, and Python's signals and callbacks as options.
#pragma once

#include <pybind11/functional.h>
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <chrono>
#include <memory>
#include <optional>

#include "effclust/dissimilarity.hpp"
#include "effclust/matrix.hpp"
#include "effclust/options.hpp"
#include "gil.hpp"

namespace effclust::bindings {

namespace py = pybind11;
using py::literals::operator""_a;

template <class T>
using Array = py::array_t<T, py::array::c_style | py::array::forcecast>;
template <class T>
using Optional = std::optional<Array<T>>;

template <class T>
MatrixView<T> matrix(const py::array& array) {
  if (array.ndim() != 2 || (array.flags() & py::array::c_style) == 0) {
    throw py::value_error("Expected a 2D array in C order.");
  }
  return {static_cast<const T*>(array.data()), array.shape(0), array.shape(1)};
}

template <class T>
VectorView<T> vector(const Optional<T>& array) {
  if (!array) return {};
  if (array->ndim() != 1 || array->size() == 0) throw py::value_error("Expected a 1D array.");
  return {array->data(), array->size()};
}

template <class T>
std::vector<T> copy_of(const py::handle& values) {
  const auto array = values.cast<Array<T>>();
  return {array.data(), array.data() + array.size()};
}

inline Matrix<double> matrix_copy_of(const py::handle& values) {
  return Matrix<double>(matrix<double>(values.cast<Array<double>>()));
}

template <class T>
bool holds(const py::handle& array) {
  return py::isinstance<py::array_t<T, py::array::c_style>>(array);
}

template <class T, class Integer>
Dataset csr(const py::handle& x) {
  const auto [rows, cols] = x.attr("shape").cast<std::pair<Index, Index>>();
  const py::array values = x.attr("data");
  const py::array columns = x.attr("indices");
  const py::array offsets = x.attr("indptr");
  if (!holds<T>(values) || !holds<Integer>(columns) || !holds<Integer>(offsets) ||
      values.size() != columns.size() || offsets.size() != rows + 1) {
    throw py::value_error("Malformed CSR matrix: its arrays differ in type or length.");
  }
  return CsrView<T, Integer>{static_cast<const T*>(values.data()),
                             static_cast<const Integer*>(columns.data()),
                             static_cast<const Integer*>(offsets.data()),
                             rows,
                             cols,
                             values.size()};
}

inline Dataset dataset(const py::handle& x) {
  if (!py::isinstance<py::array>(x)) {
    const bool narrow = holds<std::int32_t>(x.attr("indices"));
    if (holds<float>(x.attr("data"))) {
      return narrow ? csr<float, std::int32_t>(x) : csr<float, std::int64_t>(x);
    }
    return narrow ? csr<double, std::int32_t>(x) : csr<double, std::int64_t>(x);
  }
  const auto array = py::reinterpret_borrow<py::array>(x);
  switch (array.dtype().char_()) {
    case 'f':
      return matrix<float>(array);
    case 'd':
      return matrix<double>(array);
    case 'e':
      return matrix<Half>(array);
    case 'B':
      return matrix<std::uint8_t>(array);
    default:
      throw py::type_error("Expected float16, float32, float64 or uint8.");
  }
}

// Float32 is read in place, and any other type as float64. `array` keeps what the view reads.
inline Points points(py::object& array) {
  if (holds<float>(array)) return matrix<float>(array);
  array = array.cast<Array<double>>();
  return matrix<double>(array);
}

inline Output output(py::array& array) {
  if (holds<float>(array)) return static_cast<float*>(array.mutable_data());
  if (holds<double>(array)) return static_cast<double*>(array.mutable_data());
  throw py::type_error("Expected float32 or float64 in C order.");
}

// The array takes over the vector's memory.
template <class T>
py::array_t<T> to_array(std::vector<T>&& values, std::vector<Index> shape = {}) {
  if (shape.empty()) shape = {static_cast<Index>(values.size())};
  auto owned = std::make_unique<std::vector<T>>(std::move(values));
  const py::capsule owner(owned.get(), [](void* p) { delete static_cast<std::vector<T>*>(p); });
  return py::array_t<T>(shape, owned.release()->data(), owner);
}

template <class T>
py::array_t<T> to_array(Matrix<T>&& values) {
  return to_array(std::move(values.values), {values.rows, values.cols});
}

// `metric` is None for a matrix of distances, a Metric, or a function of two arrays of row numbers.
inline Dissimilarity dissimilarity(const py::handle& x, const py::handle& metric) {
  if (metric.is_none()) return Precomputed{dataset(x)};
  if (py::isinstance<Metric>(metric)) return Samples{dataset(x), metric.cast<Metric>()};
  const auto measure = [metric](VectorView<Index> from, VectorView<Index> to, double* out) {
    const HoldGil gil;
    const auto block =
        call(metric, Array<Index>(from.size, from.data), Array<Index>(to.size, to.data))
            .cast<Array<double>>();
    if (block.size() != from.size * to.size)
      throw py::value_error("The metric gave a wrong shape.");
    std::copy_n(block.data(), block.size(), out);
  };
  return Measured{x.attr("shape").cast<std::pair<Index, Index>>().first, measure};
}

// Takes the GIL about ten times a second to let Python handle signals.
template <class Options>
Options run_options(int n_threads) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::milliseconds kInterval(100);
  Options options;
  options.n_threads = n_threads;
  options.should_cancel = [kInterval, due = Clock::now() + kInterval]() mutable {
    if (Clock::now() < due) return false;
    const HoldGil gil;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    due = Clock::now() + kInterval;
    return false;
  };
  return options;
}

// Reads a fit's options from the keywords of a call, which outlive them.
class Keywords {
 public:
  explicit Keywords(const py::dict& all) : all_(all) {}

  template <class T>
  void read(const char* name, T& field) const {
    try {
      field = all_[name].cast<T>();
    } catch (const py::cast_error&) {
      throw py::value_error(py::str("{}={!r} is out of range.").format(name, all_[name]));
    }
  }

  template <class T>
  void read(const char* name, VectorView<T>& field) const {
    if (all_[name].is_none()) return;
    const auto array = all_[name].cast<Array<T>>();
    all_[name] = array;
    field = vector<T>(array);
  }

  // A function of the start's number that returns an array.
  void read(const char* name, std::function<Matrix<double>(int)>& field) const {
    if (all_[name].is_none()) return;
    field = [function = py::handle(all_[name])](int start) {
      const HoldGil gil;
      return matrix_copy_of(call(function, start));
    };
  }

  template <class Options>
  [[nodiscard]] Options run() const {
    int n_threads = 0;
    read("n_threads", n_threads);
    return run_options<Options>(n_threads);
  }

  template <class Options>
  [[nodiscard]] Options fit() const {
    auto options = run<Options>();
    read("n_clusters", options.n_clusters);
    read("seed", options.seed);
    if (all_["report"].is_none()) return options;
    options.on_progress = [report = py::handle(all_["report"])](const Progress& now) {
      const HoldGil gil;
      py::object centers = py::none();
      if (now.centers.rows > 0) centers = to_array(Matrix<double>(now.centers));
      return call(report, now.start, now.n_starts, now.iteration, now.max_iter, centers)
          .cast<bool>();
    };
    return options;
  }

 private:
  const py::dict& all_;
};

}  // namespace effclust::bindings
