#include "effective/memberships.hpp"

#include "kernels/dispatch.hpp"

namespace effclust {

Matrix<double> one_hot(const std::vector<Label>& labels, Index k) {
  Matrix<double> memberships(length(labels), k);
  for (Index i = 0; i < memberships.rows; ++i) memberships.row(i)[labels[i]] = 1;
  return memberships;
}

Label largest(const double* memberships, Index k) {
  return static_cast<Label>(std::max_element(memberships, memberships + k) - memberships);
}

std::vector<Label> hardened(const Matrix<double>& memberships) {
  std::vector<Label> labels(memberships.rows);
  for (Index i = 0; i < memberships.rows; ++i) {
    labels[i] = largest(memberships.row(i), memberships.cols);
  }
  return labels;
}

// The partition coefficient, scaled to run from 0 to 1, is under 0.01.
bool is_flat(const Matrix<double>& memberships) {
  const std::vector<double>& u = memberships.values;
  const double coefficient = std::inner_product(u.begin(), u.end(), u.begin(), 0.0) /
                             static_cast<double>(memberships.rows);
  const auto k = static_cast<double>(memberships.cols);
  return k > 1 && (k * coefficient - 1) / (k - 1) < 0.01;
}

Matrix<double> shares_of(const Matrix<double>& memberships, double m) {
  Matrix<double> shares(memberships.cols, memberships.rows);
  for (Index c = 0; c < shares.rows; ++c) {
    double* row = shares.row(c);
    for (Index j = 0; j < shares.cols; ++j) row[j] = memberships.row(j)[c];
    // Against the largest, no m underflows them all. A cluster that nothing is in is like any row.
    const double top = *std::max_element(row, row + shares.cols);
    double total = 0;
    for (Index j = 0; j < shares.cols; ++j) {
      total += row[j] = top == 0 ? 1 : row[j] == 0 ? 0 : std::exp(m * std::log(row[j] / top));
    }
    for (Index j = 0; j < shares.cols; ++j) row[j] /= total;
  }
  return shares;
}

std::vector<double> mean_distances(const double* const* rows, int count,
                                   const Matrix<double>& shares) {
  const Index k = shares.rows;
  std::vector<const double*> clusters(k);
  for (Index c = 0; c < k; ++c) clusters[c] = shares.row(c);
  std::vector<double> means(k * kStride, 1);
  kernels::active().products(clusters.data(), k, rows, count, shares.cols, means.data(), kStride);
  return means;
}

double memberships_for(std::vector<double> means, int count, double m, double* out) {
  const Index k = length(means) / kStride;
  double objective = 0;
  if (m > 0) {
    for (double& mean : means) mean *= mean;
    double weights[kBatch] = {};
    std::fill_n(weights, count, 1.0);
    Buffer<double> pulls(k * kStride);
    objective = kernels::active()
                    .f64.memberships(m, means.data(), pulls.data(), kStride, count, k, weights)
                    .objective;
  }
  for (int i = 0; i < count; ++i, out += k) {
    for (Index c = 0; c < k; ++c) out[c] = means[c * kStride + i];
    if (m > 0) continue;
    const Index nearest = std::min_element(out, out + k) - out;
    for (Index c = 0; c < k; ++c) out[c] = c == nearest ? 1 : 0;
  }
  return objective;
}

Fuzzy fuzzy_steps(const Table<double>& table, Matrix<double> start, double gap, double m,
                  int max_iter, const Report& report, Team& team) {
  constexpr double kSettled = 1e-6;
  const Index k = start.cols;
  const std::vector<Label> homes = hardened(start);
  Fuzzy fit{std::move(start)};
  Matrix<double> next = fit.memberships;
  std::vector<double> objectives(ceil_div(table.size, kBatch));
  for (bool ended = false; !ended && fit.iterations < max_iter;) {
    const Matrix<double> shares = shares_of(fit.memberships, m);
    Matrix<double> at_home(k, k);  // Of each cluster's shares, those from each starting cluster.
    for (Index c = 0; c < k; ++c) {
      for (Index j = 0; j < table.size; ++j) at_home.row(c)[homes[j]] += shares.row(c)[j];
    }
    const auto cycles = static_cast<double>(table.size * (k + 2)) / 6;
    team.for_blocks(table.size, kBatch, cycles, [&](Range batch, int /*worker*/) {
      const double* rows[kBatch];
      for (Index i = 0; i < batch.size(); ++i) rows[i] = table.row(batch.begin + i);
      const int count = static_cast<int>(batch.size());
      std::vector<double> means = mean_distances(rows, count, shares);
      for (Index c = 0; c < k; ++c) {
        for (int i = 0; i < count; ++i) {
          means[c * kStride + i] += gap * (1 - at_home.row(c)[homes[batch.begin + i]]);
        }
      }
      objectives[batch.begin / kBatch] =
          memberships_for(std::move(means), count, m, next.row(batch.begin));
    });
    const bool settled =
        std::equal(next.values.begin(), next.values.end(), fit.memberships.values.begin(),
                   [](double a, double b) { return std::abs(a - b) < kSettled; });
    std::swap(fit.memberships, next);
    ended = report(++fit.iterations) || settled;
  }
  fit.objective = std::accumulate(objectives.begin(), objectives.end(), 0.0);
  return fit;
}

}  // namespace effclust
