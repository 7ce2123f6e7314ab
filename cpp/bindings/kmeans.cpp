#include "effclust/kmeans.hpp"

#include "families.hpp"

namespace effclust::bindings {
namespace {

template <class Options>
Options center_options(const Keywords& keywords) {
  auto options = keywords.fit<Options>();
  keywords.read("metric", options.metric);
  keywords.read("seeding", options.seeding);
  keywords.read("init", options.init);
  keywords.read("n_init", options.n_init);
  keywords.read("sample_weight", options.sample_weight);
  keywords.read("max_iter", options.max_iter);
  keywords.read("tol", options.tol);
  return options;
}

PredictOptions predict_options(Metric metric, int n_threads) {
  auto options = run_options<PredictOptions>(n_threads);
  options.metric = metric;
  return options;
}

py::dict to_dict(KMeansResult& fit) {
  return py::dict("centers"_a = to_array(std::move(fit.centers)),
                  "labels"_a = to_array(std::move(fit.labels)), "inertia"_a = fit.inertia,
                  "iterations"_a = fit.iterations, "clusters_found"_a = fit.clusters_found);
}

}  // namespace

void bind_kmeans(py::module_& module) {
  py::enum_<Seeding>(module, "Seeding")
      .value("plusplus", Seeding::kPlusPlus)
      .value("random", Seeding::kRandom);
  py::enum_<Algorithm>(module, "Algorithm")
      .value("auto", Algorithm::kAuto)
      .value("lloyd", Algorithm::kLloyd)
      .value("elkan", Algorithm::kElkan);

  module.def("kmeans", [](const py::object& x, const py::kwargs& all) {
    const Keywords keywords(all);
    auto options = center_options<KMeansOptions>(keywords);
    keywords.read("algorithm", options.algorithm);
    KMeansResult fit = without_gil(kmeans, dataset(x), options);
    return to_dict(fit);
  });

  module.def("kmeans_plusplus", [](const py::object& x, const py::kwargs& all) {
    const Keywords keywords(all);
    auto options = keywords.run<PlusPlusOptions>();
    keywords.read("n_clusters", options.n_clusters);
    keywords.read("seed", options.seed);
    keywords.read("n_local_trials", options.n_local_trials);
    keywords.read("sample_weight", options.sample_weight);
    return to_array(without_gil(kmeans_plusplus, dataset(x), options));
  });

  module.def("nearest_centers",
             [](const py::object& x, const Array<double>& centers, Metric metric, int n_threads) {
               return to_array(without_gil(nearest_centers, dataset(x), matrix<double>(centers),
                                           predict_options(metric, n_threads)));
             });

  module.def("inertia", [](const py::object& x, const Array<double>& centers,
                           const Optional<double>& weights, Metric metric, int n_threads) {
    return without_gil(inertia, dataset(x), matrix<double>(centers), vector(weights),
                       predict_options(metric, n_threads));
  });
}

}  // namespace effclust::bindings
