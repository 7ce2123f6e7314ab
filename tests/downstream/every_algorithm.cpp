// Runs every algorithm from inside a shared library, on data that another Eigen holds.
#include <Eigen/Dense>
#include <effclust/chunks.hpp>
#include <effclust/distances.hpp>
#include <effclust/effective.hpp>
#include <effclust/fuzzy.hpp>
#include <effclust/kmeans.hpp>
#include <effclust/kmedoids.hpp>
#include <effclust/lasso.hpp>
#include <effclust/minibatch.hpp>
#include <effclust/silhouette.hpp>
#include <iostream>

static_assert(EIGEN_MAJOR_VERSION != 5, "The host should see its own Eigen.");

namespace {

using namespace effclust;

template <class Options>
Options two_clusters() {
  Options options;
  options.n_clusters = 2;
  return options;
}

// Even rows are one group, and odd rows the other.
bool alternates(const std::vector<Label>& labels) {
  for (std::size_t i = 1; i < labels.size(); ++i) {
    if (labels[i] == labels[i - 1]) return false;
  }
  return !labels.empty();
}

bool cancels(const Dataset& x) {
  auto options = two_clusters<KMeansOptions>();
  options.should_cancel = [] { return true; };
  try {
    kmeans(x, options);
  } catch (const Cancelled&) {
    return true;
  }
  return false;
}

}  // namespace

int count_failures() {
  Eigen::Matrix<double, Eigen::Dynamic, 20, Eigen::RowMajor> rows(120, 20);
  rows.setRandom();
  for (Index i = 0; i < rows.rows(); i += 2) rows.row(i).array() += 30;
  const MatrixView<double> x{rows.data(), rows.rows(), rows.cols()};
  int failures = 0;
  const auto check = [&](const char* what, bool holds) {
    std::cout << what << (holds ? " works\n" : " FAILED\n");
    failures += holds ? 0 : 1;
  };

  const std::vector<double> weights(120, 2);
  auto options = two_clusters<KMeansOptions>();
  options.sample_weight = weights;
  options.n_init = 3;
  options.refine = true;
  int last_start = 0;
  options.on_progress = [&](const Progress& now) { return (last_start = now.start) < 0; };
  const KMeansResult fit = kmeans(x, options);
  check("K-means", alternates(fit.labels) && last_start == 2);
  check("predict", nearest_centers(x, fit.centers) == fit.labels);
  check("inertia", inertia(x, fit.centers, weights) == fit.inertia);
  check("cancelling", cancels(x));
  const std::vector<Index> seeds = kmeans_plusplus(x, two_clusters<PlusPlusOptions>());
  check("seeding", seeds[0] % 2 != seeds[1] % 2);
  check("mini-batch", alternates(minibatch_kmeans(x, two_clusters<MiniBatchOptions>()).labels));
  check("a stream", alternates(minibatch_step(x, {}, two_clusters<MiniBatchOptions>()).labels));
  check("K-medoids", alternates(kmedoids(Samples{x}, two_clusters<KMedoidsOptions>()).labels));
  check("fuzzy c-means", alternates(fuzzy_cmeans(x, two_clusters<FuzzyOptions>()).labels));
  check("the silhouette", silhouette_score(Samples{x}, fit.labels) > 0.9);
  check("the L1 solver", !sparse_reconstruction(x).codes.values.empty());

  Matrix<double> out(x.rows, 2);
  distances(x, fit.centers, Metric::kEuclidean, out.row(0));
  const Eigen::Map<const Eigen::RowVectorXd> center(fit.centers.row(1), x.cols);
  check("distances", std::abs(out.row(0)[1] - (rows.row(0) - center).norm()) < 1e-9);

  const Matrix<double> walks = effective_distance(x);
  check("effective distance", walks.row(0)[2] < walks.row(0)[1]);
  for (const auto method :
       {EffectiveMethod::kMeans, EffectiveMethod::kMedoids, EffectiveMethod::kFuzzy}) {
    auto effective = two_clusters<EffectiveOptions>();
    effective.method = method;
    const EffectiveClusters clusters = effective_clustering(x, effective).clusters;
    check("clustering in it", alternates(effective_predict(clusters, x).labels));
  }

  const AskChunks ask = [&](const Message& request) {
    return std::vector<Message>{answer({x, 0, {}}, request)};
  };
  const KMeansResult remote = kmeans_over_chunks(ask, two_clusters<KMeansOptions>());
  check("chunks", alternates(nearest_centers(x, remote.centers)));
  return failures;
}
