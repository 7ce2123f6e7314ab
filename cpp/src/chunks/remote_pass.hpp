// The pass over rows that lie in chunks elsewhere. Replies are combined in the chunks' order.
#pragma once

#include <vector>

#include "chunks/messages.hpp"
#include "runtime/random.hpp"

namespace effclust {

class RemotePass final : public Pass {
 public:
  // Surveys the chunks, which also checks their values.
  RemotePass(const AskChunks& ask, Metric metric);

  [[nodiscard]] const Rows::Shape& shape() const { return shape_; }
  [[nodiscard]] double mean_variance() const { return mean_variance_; }

  void assign(const Centers& centers) override;
  [[nodiscard]] Index count(Label cluster) const override { return sums_.counts[cluster]; }
  std::vector<FarRow> farthest(const Centers& centers, Index most) override;
  void move(const std::vector<Move>& moves) override;
  [[nodiscard]] double weight(Label cluster) const override { return sums_.weights[cluster]; }
  [[nodiscard]] double scatter(Label cluster) const override { return sums_.scatters[cluster]; }
  void mean(Label cluster, double* out) const override {
    std::copy_n(sums_.means.row(cluster), shape_.cols, out);
  }
  double loss(const Centers& centers) override;
  void require_true_duplicates(const Centers& centers) override;

  // The loss as users see it.
  [[nodiscard]] double inertia(const Centers& centers) const;
  // Weights and weighted sums here are multiples of this.
  [[nodiscard]] double weight_unit() const { return weight_unit_; }

  [[nodiscard]] Pull pull(const Centers& centers, double m) const;

  struct Sample {
    Matrix<double> rows;
    std::vector<double> weights;
  };
  // About `size` weighted rows that stand for all. With centres, as many again are drawn by their
  // loss, so that rare, distant groups are among them.
  Sample sample(Index size, const Centers* centers, Random& random);

 private:
  [[nodiscard]] Request request(Question question, const Centers* centers) const;
  [[nodiscard]] std::vector<Reply> ask(const Request& request) const;
  void gather_sums();

  const AskChunks& ask_;
  const Metric metric_;
  Rows::Shape shape_;
  double mean_variance_ = 0;
  double weight_unit_ = 1;
  double weight_ = 0;
  Request assignment_;
  Sums sums_;
};

}  // namespace effclust
