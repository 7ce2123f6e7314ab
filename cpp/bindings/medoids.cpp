#include "effclust/kmedoids.hpp"
#include "families.hpp"

namespace effclust::bindings {
namespace {

py::tuple to_tuple(MedoidAssignment assignment) {
  return py::make_tuple(to_array(std::move(assignment.labels)), assignment.inertia);
}

}  // namespace

void bind_medoids(py::module_& module) {
  py::enum_<MedoidMethod>(module, "MedoidMethod")
      .value("auto", MedoidMethod::kAuto)
      .value("fasterpam", MedoidMethod::kFasterPam)
      .value("pam", MedoidMethod::kPam)
      .value("alternate", MedoidMethod::kAlternate)
      .value("sampled", MedoidMethod::kSampled);
  py::enum_<MedoidSeeding>(module, "MedoidSeeding")
      .value("auto", MedoidSeeding::kAuto)
      .value("plusplus", MedoidSeeding::kPlusPlus)
      .value("random", MedoidSeeding::kRandom)
      .value("build", MedoidSeeding::kBuild);

  module.def("kmedoids", [](const py::object& x, const py::kwargs& all) {
    const Keywords keywords(all);
    auto options = keywords.fit<KMedoidsOptions>();
    keywords.read("method", options.method);
    keywords.read("seeding", options.seeding);
    keywords.read("init", options.init);
    keywords.read("n_init", options.n_init);
    keywords.read("max_iter", options.max_iter);
    keywords.read("sample_weight", options.sample_weight);
    KMedoidsResult fit = without_gil(kmedoids, dissimilarity(x, all["metric"]), options);
    return py::dict("medoids"_a = to_array(std::move(fit.medoids)),
                    "labels"_a = to_array(std::move(fit.labels)), "inertia"_a = fit.inertia,
                    "iterations"_a = fit.iterations, "clusters_found"_a = fit.clusters_found,
                    "doubt"_a = fit.doubt);
  });

  module.def("nearest_medoids", [](const py::object& x, const Array<double>& medoids, Metric metric,
                                   const Optional<double>& weights, int n_threads) {
    const auto nearest = [](const auto&... arguments) { return nearest_medoids(arguments...); };
    return to_tuple(without_gil(nearest, Samples{dataset(x), metric}, matrix<double>(medoids),
                                vector(weights), run_options<RunOptions>(n_threads)));
  });

  module.def("cheapest_medoids", [](const Array<double>& costs, const Optional<double>& weights) {
    const auto nearest = [](const auto&... arguments) { return nearest_medoids(arguments...); };
    return to_tuple(without_gil(nearest, matrix<double>(costs), vector(weights)));
  });
}

}  // namespace effclust::bindings
