#include "effclust/distances.hpp"
#include "families.hpp"
#include "runtime/cores.hpp"
#include "runtime/limits.hpp"

// Lets threadpoolctl tell this library from others named _core.
extern "C" PYBIND11_EXPORT void effclust_marker() {}

namespace effclust::bindings {

PYBIND11_MODULE(_core, module) {
  py::enum_<Metric>(module, "Metric")
      .value("euclidean", Metric::kEuclidean)
      .value("sqeuclidean", Metric::kSquaredEuclidean)
      .value("manhattan", Metric::kManhattan)
      .value("chebyshev", Metric::kChebyshev)
      .value("cosine", Metric::kCosine);

  module.attr("version") = EFFCLUST_VERSION;
  module.def("require_memory", &require_memory);
  module.def("default_threads", &default_threads);
  module.def("limit_this_thread", &limit_this_thread);
  module.def("build_info", [] {
    const BuildInfo info = build_info();
    return py::dict("version"_a = info.version, "eigen_version"_a = info.eigen_version,
                    "isa"_a = info.isa, "supported_isas"_a = info.supported_isas);
  });
  module.def("distances", [](const py::object& x, py::object centers, Metric metric, py::array& out,
                             int n_threads) {
    without_gil(distances, dataset(x), points(centers), metric, output(out),
                run_options<RunOptions>(n_threads));
  });

  bind_kmeans(module);
  bind_medoids(module);
  bind_fuzzy(module);
  bind_scores(module);
  bind_chunks(module);
  bind_effective(module);
}

}  // namespace effclust::bindings
