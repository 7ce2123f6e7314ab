#include "effclust/effective.hpp"

#include "effclust/lasso.hpp"
#include "families.hpp"

namespace effclust::bindings {
namespace {

py::tuple to_arrays(SparseMatrix&& sparse) {
  return py::make_tuple(to_array(std::move(sparse.values)), to_array(std::move(sparse.columns)),
                        to_array(std::move(sparse.offsets)));
}

GraphOptions graph_options(const py::dict& from) {
  const Keywords keywords(from);
  GraphOptions options;
  options.variant = py::type::of(py::cast(options.variant)).attr(from["variant"]).cast<Variant>();
  keywords.read("flows", options.flows);
  keywords.read("alpha", options.alpha);
  keywords.read("n_neighbors", options.n_neighbors);
  return options;
}

// A graph crosses as a dictionary of plain values, which is what a pickle then holds.
py::dict graph_to_dict(EffectiveGraph&& graph) {
  return py::dict(
      "variant"_a = py::cast(graph.options.variant).attr("name"), "flows"_a = graph.options.flows,
      "alpha"_a = graph.options.alpha, "n_neighbors"_a = graph.options.n_neighbors,
      "nodes"_a = to_array(std::move(graph.nodes)),
      "samples"_a = to_array(std::move(graph.samples)),
      "weights"_a = to_arrays(std::move(graph.weights)), "unreachable"_a = graph.unreachable);
}

EffectiveGraph graph_of(const py::dict& from) {
  const py::tuple weights = from["weights"];
  std::vector<Index> nodes = copy_of<Index>(from["nodes"]);
  const auto n = static_cast<Index>(nodes.size());
  return {graph_options(from),
          std::move(nodes),
          matrix_copy_of(from["samples"]),
          {copy_of<double>(weights[0]), copy_of<Index>(weights[1]), copy_of<Index>(weights[2]), n},
          from["unreachable"].cast<double>()};
}

EffectiveOptions effective_options(const py::kwargs& all) {
  const Keywords keywords(all);
  auto options = keywords.fit<EffectiveOptions>();
  options.graph = graph_options(all);
  keywords.read("method", options.method);
  keywords.read("max_samples", options.max_samples);
  keywords.read("n_init", options.n_init);
  keywords.read("max_iter", options.max_iter);
  keywords.read("merge", options.merge);
  keywords.read("m", options.m);
  return options;
}

py::dict fit_to_dict(EffectiveResult& fit) {
  EffectiveClusters& kept = fit.clusters;
  const py::dict clusters("graph"_a = graph_to_dict(std::move(kept.graph)),
                          "memberships"_a = to_array(std::move(kept.memberships)),
                          "medoid_nodes"_a = to_array(std::move(kept.medoid_nodes)),
                          "m"_a = kept.m);
  return py::dict("clusters"_a = clusters, "labels"_a = to_array(std::move(fit.labels)),
                  "memberships"_a = to_array(std::move(fit.memberships)),
                  "medoids"_a = to_array(std::move(fit.medoids)), "iterations"_a = fit.iterations,
                  "m"_a = kept.m, "collapsed"_a = fit.collapsed,
                  "clusters_found"_a = fit.clusters_found);
}

}  // namespace

void bind_effective(py::module_& module) {
  py::enum_<LassoSolver>(module, "LassoSolver")
      .value("cd", LassoSolver::kCoordinateDescent)
      .value("ista", LassoSolver::kIsta);
  py::enum_<Variant>(module, "Variant")
      .value("walk", Variant::kWalk)
      .value("path", Variant::kPath)
      .value("direct", Variant::kDirect);
  py::enum_<EffectiveMethod>(module, "EffectiveMethod")
      .value("means", EffectiveMethod::kMeans)
      .value("medoids", EffectiveMethod::kMedoids)
      .value("fuzzy", EffectiveMethod::kFuzzy);

  module.def("sparse_reconstruction", [](const py::object& x, const py::kwargs& all) {
    const Keywords keywords(all);
    auto options = keywords.run<LassoOptions>();
    keywords.read("alpha", options.alpha);
    keywords.read("ridge", options.ridge);
    keywords.read("relative", options.relative);
    keywords.read("positive", options.positive);
    keywords.read("n_neighbors", options.n_neighbors);
    keywords.read("solver", options.solver);
    keywords.read("tol", options.tol);
    keywords.read("max_iter", options.max_iter);
    Reconstruction result = without_gil(sparse_reconstruction, dataset(x), options);
    return py::make_tuple(to_arrays(std::move(result.codes)), result.unconverged);
  });

  module.def("fit_effective_distance", [](const py::object& x, const py::kwargs& all) {
    EffectiveDistance fit = without_gil(fit_effective_distance, dataset(x), graph_options(all),
                                        Keywords(all).run<RunOptions>());
    return py::make_tuple(graph_to_dict(std::move(fit.graph)), to_array(std::move(fit.node_of)),
                          to_array(std::move(fit.kernel)));
  });

  module.def("effective_distances", [](const py::dict& graph, const Optional<Index>& node_of,
                                       const Array<double>& kernel, const py::object& x,
                                       py::array& out, int n_threads) {
    without_gil(effective_distances, graph_of(graph), vector(node_of), matrix<double>(kernel),
                dataset(x), std::get<double*>(output(out)), run_options<RunOptions>(n_threads));
  });

  module.def("effective_clustering", [](const py::object& x, const py::kwargs& all) {
    EffectiveResult fit = without_gil(effective_clustering, dataset(x), effective_options(all));
    return fit_to_dict(fit);
  });

  module.def("effective_sweep", [](const py::object& x, const py::kwargs& all) {
    const ChooseLabelling choose = [function = py::handle(all["choose"])](Matrix<double> distances,
                                                                          const auto& labellings) {
      const HoldGil gil;
      py::list arrays;
      for (std::vector<Label> labels : labellings) arrays.append(to_array(std::move(labels)));
      return py::cast<Index>(call(function, to_array(std::move(distances)), arrays));
    };
    EffectiveResult fit = without_gil(effective_sweep, dataset(x), effective_options(all),
                                      copy_of<int>(all["ks"]), choose);
    return fit_to_dict(fit);
  });

  module.def("effective_predict", [](const py::dict& kept, const py::object& x, int n_threads) {
    const EffectiveClusters clusters{graph_of(kept["graph"]), matrix_copy_of(kept["memberships"]),
                                     copy_of<Index>(kept["medoid_nodes"]),
                                     kept["m"].cast<double>()};
    EffectiveAssignment result =
        without_gil(effective_predict, clusters, dataset(x), run_options<RunOptions>(n_threads));
    return py::make_tuple(to_array(std::move(result.labels)),
                          to_array(std::move(result.memberships)));
  });
}

}  // namespace effclust::bindings
