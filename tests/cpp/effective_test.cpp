#include "effclust/effective.hpp"

#include "check.hpp"
#include "effective/inverse.hpp"
#include "samples.hpp"

namespace {

using namespace effclust;

TEST(the_inverse_times_the_matrix_is_the_identity) {
  for (const Index n : {1, 64, 65, 333}) {
    Matrix<double> matrix(n, n);
    Random random(1);
    for (Index i = 0; i < n; ++i) {
      for (Index j = 0; j < i; ++j) matrix.row(i)[j] = matrix.row(j)[i] = -random.uniform();
      matrix.row(i)[i] = static_cast<double>(n);
    }
    Matrix<double> inverse = matrix;
    Team team({3, {}});
    invert_symmetric(inverse.row(0), n, team);
    for (Index i = 0; i < n; ++i) {
      for (Index j = 0; j < n; j += 7) {
        const double entry =
            std::inner_product(matrix.row(i), matrix.row(i + 1), inverse.row(j), 0.0);
        CHECK(std::abs(entry - (i == j ? 1 : 0)) < 1e-12);
      }
    }
  }
}

TEST(paths_through_a_graph_of_flows_add_up) {
  const std::vector<double> flows{0, 3, 1, 5, 0, 0, 2, 0, 0};
  GraphOptions graph;
  graph.flows = true;
  graph.variant = Variant::kPath;
  CHECK(effective_distance(MatrixView<double>{flows.data(), 3, 3}, graph).values ==
        std::vector<double>{0, 1, 1, 1, 0, 2, 1, 2, 0});
}

TEST(every_effective_method_finds_groups_from_a_sample_and_predicts_them) {
  const Matrix<float> x = test::groups<float>(600, 9, 3, 0.1);
  EffectiveOptions options;
  options.n_clusters = 3;
  options.max_samples = 200;
  for (const auto method :
       {EffectiveMethod::kMeans, EffectiveMethod::kMedoids, EffectiveMethod::kFuzzy}) {
    options.method = method;
    const EffectiveResult fit = effective_clustering(x.view(), options);
    CHECK(test::finds_groups(fit.labels, 3));
    CHECK(effective_predict(fit.clusters, x.view()).labels == fit.labels);
  }
}

}  // namespace
