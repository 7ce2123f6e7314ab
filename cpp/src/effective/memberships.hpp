// Fuzzy c-means on a table of distances, where a row's distance to a cluster is the mean of its
// distances to all rows, weighted by their memberships to the power m.
#pragma once

#include <vector>

#include "distance/space.hpp"
#include "runtime/starts.hpp"

namespace effclust {

struct Fuzzy {
  Matrix<double> memberships;  // A row for each node.
  double objective = 0;
  int iterations = 0;
};

Matrix<double> one_hot(const std::vector<Label>& labels, Index k);
Label largest(const double* memberships, Index k);
std::vector<Label> hardened(const Matrix<double>& memberships);
// Whether the memberships are all but equal.
bool is_flat(const Matrix<double>& memberships);

// For each cluster, every node's share in the mean distance to it.
Matrix<double> shares_of(const Matrix<double>& memberships, double m);

// Each cluster's mean distance from up to a batch of rows, given their distances to the nodes, at
// `cluster * kStride + row`.
std::vector<double> mean_distances(const double* const* rows, int count,
                                   const Matrix<double>& shares);

// Writes each row's memberships, which are in proportion to those means to the power -2 / (m - 1),
// and gives the rows' part of the objective. With m = 0 the nearest cluster takes all.
double memberships_for(std::vector<double> means, int count, double m, double* out);

// `gap` is added to the distance between rows that start in different clusters.
Fuzzy fuzzy_steps(const Table<double>& table, Matrix<double> start, double gap, double m,
                  int max_iter, const Report& report, Team& team);

}  // namespace effclust
