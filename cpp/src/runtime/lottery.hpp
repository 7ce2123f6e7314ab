// Draws items with probability in proportion to masses that change between draws.
#pragma once

#include <vector>

#include "runtime/random.hpp"
#include "runtime/ranges.hpp"

namespace effclust {

// Masses are totalled in blocks, so a draw reads one total a block, and then one block.
class Lottery {
 public:
  static constexpr Index kBlock = 512;

  explicit Lottery(Index items) : masses_(items), totals_(ceil_div(items, kBlock)) {}

  template <class Mass>
  Lottery(Index items, const Mass& mass) : Lottery(items) {
    for (Index item = 0; item < items; ++item) masses_[item] = mass(item);
    recount({0, items});
  }

  // Takes effect at the next `recount`.
  void set(Index item, double mass) { masses_[item] = mass; }

  // Totals the blocks that `range` touches. Different blocks may be recounted in parallel.
  void recount(Range range);

  void remove(Index item) {
    set(item, 0);
    recount({item, item + 1});
  }

  [[nodiscard]] double total() const;

  // Needs a positive total, and never gives an item of mass 0.
  Index draw(Random& random) const;

 private:
  std::vector<double> masses_;
  std::vector<double> totals_;
};

}  // namespace effclust
