// Items grouped by their label, by a counting sort.
#pragma once

#include <vector>

#include "runtime/ranges.hpp"

namespace effclust {

class Buckets {
 public:
  // The labels run from 0 to below `count`. Within a bucket, the items' numbers rise.
  Buckets(const std::vector<Label>& labels, Index count)
      : starts_(count + 2), order_(labels.size()) {
    for (const Label label : labels) ++starts_[label + 2];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    for (Index item = 0; item < length(labels); ++item) order_[starts_[labels[item] + 1]++] = item;
    starts_.pop_back();
  }

  [[nodiscard]] Index count() const { return length(starts_) - 1; }
  [[nodiscard]] double mean_size() const {
    return static_cast<double>(order_.size()) / static_cast<double>(count());
  }
  // All items, bucket after bucket, and where one bucket stands in that.
  [[nodiscard]] const std::vector<Index>& order() const { return order_; }
  [[nodiscard]] Range places(Index label) const { return {starts_[label], starts_[label + 1]}; }

  VectorView<Index> operator[](Index label) const {
    return {order_.data() + starts_[label], places(label).size()};
  }

 private:
  std::vector<Index> starts_;
  std::vector<Index> order_;
};

}  // namespace effclust
