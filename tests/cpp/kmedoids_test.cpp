#include "effclust/kmedoids.hpp"

#include "check.hpp"
#include "samples.hpp"

namespace {

using namespace effclust;

double medoid_loss(const Matrix<double>& costs, const std::vector<Index>& medoids) {
  double total = 0;
  for (Index i = 0; i < costs.rows; ++i) {
    double least = INFINITY;
    for (const Index medoid : medoids) least = std::min(least, costs.row(i)[medoid]);
    total += least;
  }
  return total;
}

TEST(no_swap_improves_pam_or_fasterpam_on_asymmetric_costs) {
  Matrix<double> costs(75, 75);
  Random random(3);
  for (double& cost : costs.values) cost = random.uniform();
  KMedoidsOptions options;
  options.n_clusters = 4;
  for (const MedoidMethod method : {MedoidMethod::kPam, MedoidMethod::kFasterPam}) {
    options.method = method;
    const KMedoidsResult fit = kmedoids(Precomputed{costs.view()}, options);
    CHECK(test::near(fit.inertia, medoid_loss(costs, fit.medoids)));
    for (Index row = 0; row < costs.rows; ++row) {
      for (int slot = 0; slot < options.n_clusters; ++slot) {
        std::vector<Index> swapped = fit.medoids;
        swapped[slot] = row;
        CHECK(medoid_loss(costs, swapped) > fit.inertia - 1e-9);
      }
    }
  }
}

TEST(every_medoid_method_finds_groups_on_any_number_of_threads) {
  KMedoidsOptions options;
  options.n_clusters = 5;
  for (const MedoidMethod method : {MedoidMethod::kPam, MedoidMethod::kFasterPam,
                                    MedoidMethod::kAlternate, MedoidMethod::kSampled}) {
    const Matrix<float> x =
        test::groups<float>(method == MedoidMethod::kSampled ? 2700 : 600, 6, 5, 0.001);
    const Samples samples{x.view(), Metric::kManhattan};
    options.method = method;
    options.n_threads = 1;
    const KMedoidsResult fit = kmedoids(samples, options);
    CHECK(test::finds_groups(fit.labels, 5));
    options.n_threads = 3;
    CHECK(kmedoids(samples, options).medoids == fit.medoids);
  }
}

TEST(a_function_can_give_the_distances) {
  const std::vector<double> line{0, 1, 5, 100, 102, 103};
  const Measured source{6, [&](VectorView<Index> from, VectorView<Index> to, double* out) {
                          for (const Index i : from) {
                            for (const Index j : to) *out++ = std::abs(line[i] - line[j]);
                          }
                        }};
  const std::vector<double> weights{1, 1, 9, 7, 1, 1};
  KMedoidsOptions options;
  options.n_clusters = 2;
  options.sample_weight = weights;
  CHECK(kmedoids(source, options).inertia == 14);
}

}  // namespace
