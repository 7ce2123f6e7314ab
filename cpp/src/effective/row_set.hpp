// Finds rows by their values.
#pragma once

#include <algorithm>
#include <cstring>
#include <functional>
#include <unordered_map>
#include <vector>

#include "effclust/matrix.hpp"

namespace effclust {

class RowSet {
 public:
  // `read(id, out)` gives the values of a row that has been added.
  RowSet(Index cols, std::function<void(Index, double*)> read)
      : cols_(cols), read_(std::move(read)) {}

  [[nodiscard]] Index cols() const { return cols_; }

  [[nodiscard]] bool equals(Index id, const double* values) const {
    std::vector<double> stored(cols_);
    read_(id, stored.data());
    return std::equal(stored.begin(), stored.end(), values);
  }

  // The first row added with these values, or -1.
  [[nodiscard]] Index find(const double* values) const {
    const auto [first, last] = ids_.equal_range(hash(values));
    const auto match =
        std::find_if(first, last, [&](auto entry) { return equals(entry.second, values); });
    return match == last ? -1 : match->second;
  }

  // The same, but a new row is added, and is its own answer.
  Index add(Index id, const double* values) {
    if (const Index known = find(values); known >= 0) return known;
    ids_.emplace(hash(values), id);
    return id;
  }

 private:
  // Terms are mixed on their own and then summed, so none waits for the one before.
  [[nodiscard]] std::uint64_t hash(const double* values) const {
    std::uint64_t sum = 0;
    for (Index j = 0; j < cols_; ++j) {
      const double value = values[j] + 0.0;  // Equal zeros have equal bits.
      std::uint64_t bits = 0;
      std::memcpy(&bits, &value, sizeof bits);
      bits = (bits ^ bits >> 32 ^ static_cast<std::uint64_t>(j) << 8) * 0x9e3779b97f4a7c15;
      sum += bits ^ bits >> 29;
    }
    return sum;
  }

  Index cols_;
  std::function<void(Index, double*)> read_;
  std::unordered_multimap<std::uint64_t, Index> ids_;
};

}  // namespace effclust
