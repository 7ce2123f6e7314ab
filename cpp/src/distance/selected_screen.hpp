// A screen for a selection of rows, which uses what the screen for all of them has kept.
#pragma once

#include "distance/screen.hpp"

namespace effclust {

class SelectedScreen final : public Screen {
 public:
  // As in `Rows::select`, the list may change while this is in use.
  SelectedScreen(Screen& whole, const std::vector<Index>& selection)
      : whole_(whole), selection_(selection) {}

  [[nodiscard]] double scale() const override { return whole_.scale(); }
  [[nodiscard]] double cycles_per_estimate() const override { return whole_.cycles_per_estimate(); }
  [[nodiscard]] double cycles_per_load() const override { return whole_.cycles_per_load(); }

  void set_centers(MatrixView<double> centers, const Groups& groups, Team& team) override {
    whole_.set_centers(centers, groups, team);
  }

  void load(const Index* rows, int count, Batch& batch) const override {
    Index sources[kBatch] = {};
    for (int i = 0; i < count; ++i) sources[i] = selection_[rows[i]];
    whole_.load(sources, count, batch);
    batch.rows = rows;
  }

  void estimate(Index group, Batch& batch) const override { whole_.estimate(group, batch); }
  void report(const Effort& effort) override { whole_.report(effort); }

 private:
  Screen& whole_;
  const std::vector<Index>& selection_;
};

}  // namespace effclust
