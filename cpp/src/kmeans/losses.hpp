// The rounds of greedy k-means++.
#pragma once

#include <vector>

#include "distance/rows.hpp"
#include "kernels/dispatch.hpp"
#include "runtime/lottery.hpp"
#include "runtime/weights.hpp"

namespace effclust {

// Each row's loss against the centres so far. A round screens all candidates in one pass, which
// brackets each one's gain. Only those that could win are measured exactly, and only on the rows
// that they could take.
class Losses {
 public:
  Losses(const Rows& rows, Screen& screen, const Weights& weights, Index first, int trials,
         Team& team);

  // The memory that each candidate of a round takes.
  static double bytes_per_trial(const Rows& rows, const Team& team);

  [[nodiscard]] const Lottery& lottery() const { return lottery_; }

  // Makes a centre of the best candidate, and gives its place in the list.
  Label add_best(const Matrix<double>& candidates);

 private:
  struct Block {
    std::vector<std::uint16_t> listed;  // The rows that this round screened.
    Index listed_count = 0;
    std::vector<kernels::Gain> gains;  // For each batch of those, and each candidate.
  };

  struct Bracket {
    double lower = 0;
    double upper = 0;
    Index rows = 0;
  };

  template <class Task>
  void for_blocks(double cycles_per_row, const Task& task);
  void set(Index row, double square, Label owner);
  [[nodiscard]] std::vector<float> safe_losses(const Matrix<double>& candidates) const;
  [[nodiscard]] double cycles_to_screen() const;
  [[nodiscard]] double cycles_to_measure(Label candidate) const;
  std::vector<Label> screen_candidates(const Matrix<double>& candidates);
  void screen_batch(Index first, const std::uint16_t* listed, int count, Batch& batch,
                    kernels::Gain* gains) const;
  std::vector<Label> finalists(Index loads);
  template <class Visit>
  void for_each_saving(Range range, const Block& block, Label candidate, const Ruler& ruler,
                       const Visit& visit) const;
  Label best_of(const std::vector<Label>& finalists, const Ruler& ruler);

  const kernels::Kernels& kernels_ = kernels::active();
  const Rows& rows_;
  Screen& screen_;
  const Weights& weights_;
  Team& team_;
  const int trials_;
  const Index block_rows_;
  const double squared_scale_ = screen_.scale() * screen_.scale();

  Lottery lottery_;
  Buffer<double> squares_;
  Buffer<float> scaled_;  // The same, in the screen's units.
  Buffer<Label> owners_;
  std::vector<Block> blocks_;
  Matrix<double> centers_;
  std::vector<Bracket> brackets_;
  PerWorker<Batch> batches_;
};

}  // namespace effclust
