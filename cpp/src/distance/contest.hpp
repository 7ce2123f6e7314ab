// Finds the nearest centre for the rows of one block: the screen rules out most centres, and the
// exact distance settles between the rest.
#pragma once

#include <vector>

#include "distance/rows.hpp"
#include "distance/screen.hpp"

namespace effclust {

// What is known of a block's rows. Each array starts at the block's first row.
struct Standings {
  Index first = 0;
  Label* labels = nullptr;
  float* upper = nullptr;  // Above the distance to the row's own centre.
  float* lower = nullptr;  // At `group * stride + row`, below those to the group's other centres.
  Index stride = 0;
};

// One worker's state. A row is `open`ed against one group and then `challenge`d by others; once
// `finish` returns, its label is the nearest of all those centres, and its bounds hold.
class Contest {
 public:
  // `group_of` gives each centre's group.
  Contest(const Rows& rows, Screen& screen, const Groups& groups,
          const std::vector<Label>& group_of, Index block_rows);

  void begin(const Ruler& ruler, const Standings& standings);
  // Up to a batch of rows, in rising order, for the calls below.
  void load(const Index* rows, Index count);
  void open(Index group);
  void challenge(Index group);
  // Settles all doubts, reports to the screen, and gives a rough count of the cycles since `begin`.
  double finish();

 private:
  // A centre that the screen could not tell from the row's leader.
  struct Doubt {
    std::int32_t row;
    Label center;
    float lower;
    std::int32_t previous = -1;  // The same row's, while settling.
  };

  VectorView<Label> rank(Index group);
  void doubt_others(VectorView<Label> centers, const float* reach);
  void concede(Index row, Label center, float lower);
  bool dismiss(const Doubt& doubt);
  void settle();
  void settle_rows(const Index* ids, Index count);

  const kernels::Kernels& kernels_;
  const Rows& rows_;
  Screen& screen_;
  const Groups& groups_;
  const std::vector<Label>& group_of_;

  const Ruler* ruler_ = nullptr;
  Standings standings_;
  Batch batch_;
  kernels::Ranking ranking_{};
  Buffer<float> leader_lower_;
  Buffer<kernels::Rival> rivals_;
  std::vector<Doubt> doubts_;

  std::vector<std::int32_t> last_doubts_;  // For each row. Negative except while settling.
  std::vector<Index> unsure_rows_;
  std::vector<Index> pair_rows_;
  std::vector<Label> pair_centers_;
  GrowingBuffer<double> pair_squares_;
  Effort effort_;
};

}  // namespace effclust
