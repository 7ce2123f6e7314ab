// The checked rows, weights and options of a K-means fit, and what its starts share.
#pragma once

#include <memory>
#include <optional>

#include "distance/box_tree.hpp"
#include "distance/used_columns.hpp"
#include "effclust/kmeans.hpp"
#include "kmeans/local_pass.hpp"
#include "runtime/random.hpp"
#include "runtime/starts.hpp"

namespace effclust {

// Its rows and centres may lack the columns that sparse rows leave empty. `widen` restores them.
class Problem {
 public:
  // `lasting` says that the rows will be read often enough to keep a faster form of them.
  Problem(const Dataset& data, const CenterOptions& options, bool lasting, Team& team);

  [[nodiscard]] const Dataset& data() const { return columns_.data(); }
  [[nodiscard]] const Rows& rows() const { return *rows_; }
  [[nodiscard]] const Weights& weights() const { return weights_; }
  [[nodiscard]] Screen& screen() const { return *screen_; }
  [[nodiscard]] Team& team() const { return team_; }

  [[nodiscard]] Centers starting_centers(int start, Random& random) const;

  [[nodiscard]] Matrix<double> widen(Matrix<double> centers) const {
    return columns_.widen(std::move(centers), team_);
  }
  // Tells the caller of an iteration, and gives true if that start is to end.
  [[nodiscard]] bool report(const Reporter& reporter, int iteration, const Centers& centers) const;

  // `passes` of them will share the memory for bounds.
  [[nodiscard]] LocalPass make_pass(const Centers& centers, Algorithm algorithm,
                                    int passes = 1) const;
  [[nodiscard]] LocalPass make_plain_pass() const;
  // Takes the labels out of `pass`.
  [[nodiscard]] KMeansResult result(LocalPass& pass, const Centers& centers,
                                    const Convergence& convergence) const;

 private:
  const CenterOptions& options_;
  Team& team_;
  const std::optional<Matrix<double>> only_init_;  // Of sparse rows, for it may fill other columns.
  const UsedColumns columns_;
  std::unique_ptr<Rows> rows_;
  Weights weights_;
  const double spare_bytes_;
  std::unique_ptr<Screen> screen_;
  mutable std::optional<BoxTree> tree_;  // Made by the first pass that wants it.
};

constexpr int kRandomStarts = 10;

// `n_init`, or where that is 0, 1 unless the seeding is random.
int count_starts(const CenterOptions& options, int when_random);

void require_options(const KMeansOptions& options);

Stopping stopping(const KMeansOptions& options, double mean_variance);

}  // namespace effclust
