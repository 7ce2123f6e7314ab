// Follows a stream's loss, to tell when fitting its centres again would be worth the time.
#pragma once

#include <vector>

#include "effclust/minibatch.hpp"
#include "kmeans/stream/refit.hpp"

namespace effclust {

// The loss has a part within the microclusters, which is there to stay, and a part between them and
// their centres, on which a refit can act. Refits come at a fixed growth of that, so a long stream
// has ever fewer of them.
class Schedule {
 public:
  // For one step, which adds rows of `batch_weight` to centres of that `mass` in all.
  // `summary.rows` includes the batch.
  Schedule(const StreamSummary& summary, double mass, double batch_weight, bool cosine);

  [[nodiscard]] Microclusters::Past past() const { return {past_weight_, within_}; }
  [[nodiscard]] double loss_within() const { return within_; }
  // What an ordinary row adds to the loss, and what a batch of this weight would.
  [[nodiscard]] double loss_per_row() const { return total() / static_cast<double>(rows_); }
  [[nodiscard]] double usual_batch_loss() const { return total() * growth_; }

  void add_within(double loss) { within_ += loss; }
  // Takes what the batch adds for each cluster.
  void add_between(const std::vector<double>& losses);
  // Counts all the loss as within, as it is when each cluster becomes one microcluster.
  void fold_between();

  [[nodiscard]] bool refit_is_due() const;
  [[nodiscard]] bool restart_is_due() const;
  void note(const Refit& refit, bool restarted);

  void store(StreamSummary& summary, double mass) const;

 private:
  [[nodiscard]] double total() const { return within_ + between_ + since_refit_; }

  Index rows_;
  double within_;
  double between_;
  double since_refit_;
  double since_restart_;
  double cheapest_merger_;
  double past_weight_;
  double growth_;  // Of that weight, by this batch.
  double most_for_one_cluster_ = 0;
};

}  // namespace effclust
