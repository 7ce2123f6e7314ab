#include "effclust/kmeans.hpp"

#include "effclust/minibatch.hpp"
#include "families.hpp"
#include "kmeans/stream/stream.hpp"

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

// A stream crosses as a dictionary of plain values, which is what a pickle then holds.
py::dict stream_to_dict(MiniBatchState& state) {
  StreamSummary& summary = state.summary;
  return py::dict(
      "weights"_a = to_array(std::move(state.weights)),
      "means"_a = to_array(std::move(summary.means)),
      "mean_weights"_a = to_array(std::move(summary.weights)),
      "clusters"_a = to_array(std::move(summary.clusters)), "checksum"_a = summary.checksum,
      "rows"_a = summary.rows, "seeded"_a = summary.seeded,
      "losses"_a =
          to_array<double>({summary.loss_within, summary.loss_between, summary.loss_since_refit,
                            summary.loss_since_restart, summary.cheapest_merger}));
}

// The dictionary may be empty, or hold the weights alone.
MiniBatchState stream_of(const py::dict& from) {
  MiniBatchState state;
  if (from.contains("weights")) state.weights = copy_of<double>(from["weights"]);
  if (!from.contains("means")) return state;
  const std::vector<double> losses = copy_of<double>(from["losses"]);
  state.summary = {matrix_copy_of(from["means"]),
                   copy_of<double>(from["mean_weights"]),
                   copy_of<Label>(from["clusters"]),
                   from["checksum"].cast<std::uint64_t>(),
                   from["rows"].cast<Index>(),
                   from["seeded"].cast<bool>(),
                   losses.at(0),
                   losses.at(1),
                   losses.at(2),
                   losses.at(3),
                   losses.at(4)};
  return state;
}

py::dict with_state(MiniBatchResult fit) {
  return py::dict(**to_dict(fit), "stream"_a = stream_to_dict(fit.state),
                  "steps"_a = fit.state.steps);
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

  module.def("begin_stream", [](const py::object& x, const py::kwargs& all) {
    return with_state(without_gil(begin_stream, dataset(x), minibatch_options(Keywords(all))));
  });

  module.def("advance_stream", [](const py::object& x, py::object centers, py::array& moved,
                                  const py::dict& stream, Index steps, const py::kwargs& all) {
    MiniBatchResult fit;
    fit.state = stream_of(stream);
    fit.state.steps = steps;
    fit.state.single_precision = holds<float>(moved);
    without_gil(advance_stream, dataset(x), points(centers), output(moved),
                minibatch_options(Keywords(all)), std::ref(fit));
    return with_state(std::move(fit));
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
             [](const py::object& x, py::object centers, Metric metric, int n_threads) {
               return to_array(without_gil(nearest_centers, dataset(x), points(centers),
                                           predict_options(metric, n_threads)));
             });

  module.def("inertia", [](const py::object& x, py::object centers, const Optional<double>& weights,
                           Metric metric, int n_threads) {
    return without_gil(inertia, dataset(x), points(centers), vector(weights),
                       predict_options(metric, n_threads));
  });
}

}  // namespace effclust::bindings
