// The pass over rows that this process holds.
#pragma once

#include <memory>

#include "distance/assigner.hpp"
#include "kmeans/cluster_sums.hpp"
#include "kmeans/lloyd.hpp"

namespace effclust {

class LocalPass final : public Pass {
 public:
  LocalPass(const Rows& rows, const Weights& weights, std::unique_ptr<Assigner> assigner,
            Index n_clusters, Team& team)
      : rows_(rows),
        weights_(weights),
        team_(team),
        assigner_(std::move(assigner)),
        labels_(rows.size()),
        sums_(rows, weights, n_clusters, team) {}

  void assign(const Centers& centers) override;
  [[nodiscard]] Index count(Label cluster) const override { return sums_.count(cluster); }
  std::vector<FarRow> farthest(const Centers& centers, Index most) override;
  void move(const std::vector<Move>& moves) override;
  [[nodiscard]] double weight(Label cluster) const override { return sums_.weight(cluster); }
  [[nodiscard]] double scatter(Label cluster) const override { return sums_.scatter(cluster); }
  void mean(Label cluster, double* out) const override { sums_.mean(cluster, out); }
  bool take_change(Label cluster) override { return sums_.take_change(cluster); }
  double loss(const Centers& centers) override {
    return total_square(rows_, *rows_.ruler(centers.view(), team_), labels_.data(), weights_,
                        team_);
  }
  void require_true_duplicates(const Centers& centers) override {
    weights_.require_none_lost();
    rows_.require_no_underflow(centers.view(), labels_.data(), team_);
  }

  // Makes the next update place every centre, as it must after they were moved by other means.
  void forget_means() { sums_.mark_all_changed(); }

  [[nodiscard]] const Rows& rows() const { return rows_; }
  [[nodiscard]] std::vector<Label>& labels() { return labels_; }
  [[nodiscard]] const ClusterSums& sums() const { return sums_; }

 private:
  const Rows& rows_;
  const Weights& weights_;
  Team& team_;
  std::unique_ptr<Assigner> assigner_;
  std::vector<Label> labels_;
  ClusterSums sums_;
};

// Appends `far` to a list in falling order of distance, unless an equal row is there already.
void append_distinct(std::vector<FarRow>& list, FarRow far);

}  // namespace effclust
