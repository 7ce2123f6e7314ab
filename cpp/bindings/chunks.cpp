#include "effclust/chunks.hpp"

#include "families.hpp"

namespace effclust::bindings {
namespace {

AskChunks asker(const py::handle& ask) {
  return [ask](const Message& request) {
    const HoldGil gil;
    std::vector<Message> replies;
    for (const py::handle reply : call(ask, to_array(Message(request)))) {
      replies.push_back(copy_of<double>(reply));
    }
    return replies;
  };
}

}  // namespace

void bind_chunks(py::module_& module) {
  module.def("answer", [](const py::object& x, Index first_row, const Optional<double>& weights,
                          const Optional<double>& request, int n_threads) {
    return to_array(without_gil(answer, Chunk{dataset(x), first_row, vector(weights)},
                                vector(request), run_options<RunOptions>(n_threads)));
  });

  module.def("kmeans_over_chunks", [](const py::object& ask, const py::kwargs& all) {
    KMeansResult fit = without_gil(kmeans_over_chunks, asker(ask), kmeans_options(Keywords(all)));
    return to_dict(fit);
  });

  module.def("fuzzy_cmeans_over_chunks", [](const py::object& ask, const py::kwargs& all) {
    FuzzyResult fit =
        without_gil(fuzzy_cmeans_over_chunks, asker(ask), fuzzy_options(Keywords(all)));
    return to_dict(fit);
  });
}

}  // namespace effclust::bindings
