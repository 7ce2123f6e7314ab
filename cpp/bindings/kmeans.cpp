#include "effclust/kmeans.hpp"

#include "effclust/minibatch.hpp"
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

MiniBatchOptions minibatch_options(const Keywords& keywords) {
  auto options = center_options<MiniBatchOptions>(keywords);
  keywords.read("batch_size", options.batch_size);
  keywords.read("max_no_improvement", options.max_no_improvement);
  keywords.read("init_size", options.init_size);
  keywords.read("reassignment_ratio", options.reassignment_ratio);
  return options;
}

py::dict with_state(MiniBatchResult fit) {
  return py::dict(**to_dict(fit), "weights"_a = to_array(std::move(fit.state.weights)),
                  "steps"_a = fit.state.steps, "single_precision"_a = fit.state.single_precision);
}

}  // namespace

KMeansOptions kmeans_options(const Keywords& keywords) {
  auto options = center_options<KMeansOptions>(keywords);
  keywords.read("algorithm", options.algorithm);
  keywords.read("refine", options.refine);
  return options;
}

py::dict to_dict(KMeansResult& fit) {
  return py::dict("centers"_a = to_array(std::move(fit.centers)),
                  "labels"_a = to_array(std::move(fit.labels)), "inertia"_a = fit.inertia,
                  "iterations"_a = fit.iterations, "clusters_found"_a = fit.clusters_found);
}

void bind_kmeans(py::module_& module) {
  py::enum_<Seeding>(module, "Seeding")
      .value("plusplus", Seeding::kPlusPlus)
      .value("random", Seeding::kRandom);
  py::enum_<Algorithm>(module, "Algorithm")
      .value("auto", Algorithm::kAuto)
      .value("lloyd", Algorithm::kLloyd)
      .value("elkan", Algorithm::kElkan);

  module.def("kmeans", [](const py::object& x, const py::kwargs& all) {
    KMeansResult fit = without_gil(kmeans, dataset(x), kmeans_options(Keywords(all)));
    return to_dict(fit);
  });

  module.def("minibatch_kmeans", [](const py::object& x, const py::kwargs& all) {
    return with_state(without_gil(minibatch_kmeans, dataset(x), minibatch_options(Keywords(all))));
  });

  module.def("minibatch_step",
             [](const py::object& x, const std::optional<py::tuple>& kept, const py::kwargs& all) {
               MiniBatchState state;
               if (kept) {
                 const py::object centers = (*kept)[0];
                 state = {matrix_copy_of(centers), copy_of<double>((*kept)[1]),
                          (*kept)[2].cast<Index>(), py::isinstance<py::array_t<float>>(centers)};
               }
               return with_state(without_gil(minibatch_step, dataset(x), state,
                                             minibatch_options(Keywords(all))));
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
