// Squared distances from sparse rows to dense centres, in time that follows the rows' entries.
#pragma once

#include <mutex>
#include <vector>

#include "distance/sparse_rows.hpp"

namespace effclust {

// Over the ordinary columns, |x - c|^2 is |c|^2 plus the sum of x (x - 2c) over the row's entries.
// The dominant columns, where that would cancel, add their squared differences.
class SparseRuler final : public Ruler {
 public:
  // The centres are read in place, in one pass. With `normalize` they count as scaled to length 1.
  SparseRuler(const SparseRows& rows, Points centers, bool normalize, Team& team);

  void measure(const Index* rows, const Label* centers, Index count,
               double* squares) const override;
  [[nodiscard]] double exact(Index row, Label center) const override;

  // The centre's length as it is stored. It is not finite if a value or its square is not.
  [[nodiscard]] double stored_length(Label center) const { return about_[center].length; }
  // Its squared length in the ordinary columns.
  [[nodiscard]] double ordinary_square(Label center) const { return about_[center].square; }

  // Whether enough of a square from that expansion is left after cancelling.
  [[nodiscard]] bool trusts(Index entries, Label center, double square) const;

 private:
  struct About {
    double length = 0;
    double scale = 1;
    double square = 0;
    // Exact distances are rare, so a centre's entries are listed when first needed.
    std::once_flag listed;
    std::vector<std::int32_t> columns;
    std::vector<double> values;
  };

  const SparseRows& rows_;
  const Points centers_;
  mutable std::vector<About> about_;
};

// Writes each row's Euclidean distance to each point, or its cosine distance if rows have length 1.
void sparse_distances(const SparseRows& rows, Points points, Output out, Team& team);

}  // namespace effclust
