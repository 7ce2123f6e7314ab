// The assignment step: every row to its nearest centre, a tie to the lower index.
#pragma once

#include <memory>
#include <vector>

#include "distance/rows.hpp"
#include "runtime/weights.hpp"

namespace effclust {

class BoxTree;

class Assigner {
 public:
  virtual ~Assigner() = default;

  // `labels` must hold what the last call left there, for an assigner may skip rows that stay.
  virtual void assign(MatrixView<double> centers, Label* labels) = 0;
};

// Compares every row with every centre, and keeps nothing between calls.
std::unique_ptr<Assigner> make_plain_assigner(const Rows& rows, Screen& screen, Index n_centers,
                                              Team& team);

// The memory for a screen and for the bounds of all assigners that use it at one time.
struct Allowance {
  double bytes = 0;
  int assigners = 1;
};

// Keeps a bound for each row and group of nearby centres (Ding and others, "Yinyang K-Means"). With
// one group these are Hamerly's bounds.
std::unique_ptr<Assigner> make_grouped_assigner(const Rows& rows, Screen& screen,
                                                Allowance allowance, Team& team);

// The same with given groups, whose bounds take 4 bytes a row each.
std::unique_ptr<Assigner> make_assigner_for_groups(const Rows& rows, Screen& screen, Groups groups,
                                                   Team& team);

// Keeps a bound for each row and centre, and the distances between centres (Elkan, "Using the
// Triangle Inequality to Accelerate k-Means").
std::unique_ptr<Assigner> make_elkan_assigner(const Rows& rows, Screen& screen, Index n_centers,
                                              Team& team);
void require_room_for_elkan(Index rows, Index n_centers);

// Rules centres out for whole boxes of rows.
std::unique_ptr<Assigner> make_box_assigner(const BoxTree& tree, Team& team);

// Leaves out repeated centres while there are many, and then hands over to `usual` for good.
std::unique_ptr<Assigner> skip_twins(std::unique_ptr<Assigner> usual, const Rows& rows,
                                     Screen& screen, Team& team);

// One assignment, by way of the rows' `screen` if they have one already.
std::vector<Label> nearest(const Rows& rows, MatrixView<double> centers, Team& team,
                           Screen* screen = nullptr);

// Each row's squared distance to its own centre.
std::vector<double> own_squares(const Rows& rows, const Ruler& ruler, const Label* labels,
                                Team& team);
inline std::vector<double> own_squares(const Rows& rows, MatrixView<double> centers,
                                       const Label* labels, Team& team) {
  return own_squares(rows, *rows.ruler(centers, team), labels, team);
}

// The weighted sum of those.
double total_square(const Rows& rows, const Ruler& ruler, const Label* labels,
                    const Weights& weights, Team& team);

// Follows the centres from one assignment to the next.
class Drift {
 public:
  // Notes the centres. The first time, it returns false and measures nothing.
  bool follow(MatrixView<double> centers, double scale, Team& team);

  // Above how far the centre has moved, and 0 if it has not.
  float operator[](Index center) const { return distances_[center]; }

  // An upper bound on the distance to that centre, from the one before it moved.
  [[nodiscard]] float raise(float upper, Label center) const {
    return (upper + distances_[center]) * (1 + 0x1p-22F);
  }

 private:
  Matrix<double> previous_;
  std::vector<float> distances_;
};

}  // namespace effclust
