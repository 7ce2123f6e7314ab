#include "effclust/fuzzy.hpp"

#include "families.hpp"

namespace effclust::bindings {

FuzzyOptions fuzzy_options(const Keywords& keywords) {
  auto options = keywords.fit<FuzzyOptions>();
  keywords.read("m", options.m);
  keywords.read("seeding", options.seeding);
  keywords.read("init", options.init);
  keywords.read("n_init", options.n_init);
  keywords.read("max_iter", options.max_iter);
  keywords.read("tol", options.tol);
  keywords.read("sample_weight", options.sample_weight);
  return options;
}

py::dict to_dict(FuzzyResult& fit) {
  return py::dict(
      "centers"_a = to_array(std::move(fit.centers)), "labels"_a = to_array(std::move(fit.labels)),
      "m"_a = fit.m, "objective"_a = fit.objective,
      "partition_coefficient"_a = fit.partition_coefficient, "iterations"_a = fit.iterations,
      "collapsed"_a = fit.collapsed, "clusters_found"_a = fit.clusters_found);
}

void bind_fuzzy(py::module_& module) {
  py::enum_<FuzzySeeding>(module, "FuzzySeeding")
      .value("kmeans", FuzzySeeding::kKMeans)
      .value("plusplus", FuzzySeeding::kPlusPlus)
      .value("random", FuzzySeeding::kRandom);

  module.def("fuzzy_cmeans", [](const py::object& x, const py::kwargs& all) {
    FuzzyResult fit = without_gil(fuzzy_cmeans, dataset(x), fuzzy_options(Keywords(all)));
    return to_dict(fit);
  });

  module.def("fuzzy_memberships", [](const py::object& x, const Array<double>& centers, double m,
                                     py::array& out, int n_threads) {
    without_gil(fuzzy_memberships, dataset(x), matrix<double>(centers), m, output(out),
                run_options<RunOptions>(n_threads));
  });

  module.def("fuzzy_objective", [](const py::object& x, const Array<double>& centers, double m,
                                   const Optional<double>& weights, int n_threads) {
    return without_gil(fuzzy_objective, dataset(x), matrix<double>(centers), m, vector(weights),
                       run_options<RunOptions>(n_threads));
  });
}

}  // namespace effclust::bindings
