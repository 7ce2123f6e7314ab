// Centres as a caller holds them, checked and ready to label rows.
#pragma once

#include <memory>
#include <vector>

#include "distance/assigner.hpp"

namespace effclust {

class GivenCenters {
 public:
  // Refuses centres of the wrong width or with bad values. They must outlive this.
  GivenCenters(const Rows& rows, Points centers, Team& team);

  // Each row's nearest centre, by way of an assigner of these rows if there is one already.
  void assign(std::vector<Label>& labels, Assigner* assigner = nullptr) const;

  // Each row's squared distance to its centre, and the weighted sum of those.
  [[nodiscard]] std::vector<double> squares(const std::vector<Label>& labels) const;
  [[nodiscard]] double loss(const std::vector<Label>& labels, const Weights& weights) const;

 private:
  bool read_in_place(Points centers);
  void assign_around_blanks(std::vector<Label>& labels) const;
  [[nodiscard]] const Ruler& ruler() const;

  const Rows& rows_;
  Team& team_;
  const Index k_;
  Matrix<double> converted_;
  MatrixView<double> centers_;  // Empty if only the ruler reads them.
  mutable std::unique_ptr<Ruler> ruler_;
  std::vector<char> is_blank_;  // Under the cosine, and only if some centre is all zeros.
};

}  // namespace effclust
