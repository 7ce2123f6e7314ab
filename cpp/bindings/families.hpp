// What each family's file gives to the module and to the other families.
#pragma once

#include "arrays.hpp"
#include "effclust/fuzzy.hpp"
#include "effclust/kmeans.hpp"

namespace effclust::bindings {

void bind_kmeans(py::module_& module);
void bind_medoids(py::module_& module);
void bind_fuzzy(py::module_& module);
void bind_effective(py::module_& module);
void bind_scores(py::module_& module);
void bind_chunks(py::module_& module);

KMeansOptions kmeans_options(const Keywords& keywords);
py::dict to_dict(KMeansResult& fit);
FuzzyOptions fuzzy_options(const Keywords& keywords);
py::dict to_dict(FuzzyResult& fit);

}  // namespace effclust::bindings
