#include "effclust/silhouette.hpp"
#include "families.hpp"

namespace effclust::bindings {

void bind_scores(py::module_& module) {
  module.def("silhouette_samples", [](const py::object& x, const py::object& metric,
                                      const Optional<Label>& labels, int n_threads) {
    return to_array(without_gil(silhouette_samples, dissimilarity(x, metric), vector(labels),
                                run_options<RunOptions>(n_threads)));
  });
}

}  // namespace effclust::bindings
