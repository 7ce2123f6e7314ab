#include "kmeans/stream/microclusters.hpp"

#include <queue>

#include "kernels/dispatch.hpp"
#include "kmeans/mergers.hpp"

namespace effclust {
namespace {

// Where a batch costs one microcluster this many times its usual share, it founds another.
constexpr double kSurprise = 4;
// A batch may found this many however few the clusters are, so that no far group goes without.
constexpr Index kFewestFounders = 16;

Rows::Shape in_doubles(Rows::Shape shape) {
  shape.single_precision = false;
  return shape;
}

// What a row adds to the loss by joining a group. A group without rows counts as a fixed point.
double cost_to_join(double row_weight, double group_weight, double square) {
  return (group_weight > 0 ? ward_factor(row_weight, group_weight) : row_weight) * square;
}

// Some rows of a batch, as one weighted point.
struct Group {
  std::vector<double> mean;
  double weight = 0;
  double loss = 0;

  explicit Group(Index cols) : mean(cols) {}

  // False if that target of the sums has no rows.
  bool read(const ClusterSums& sums, Index target, bool cosine) {
    if (sums.count(target) == 0) return false;
    sums.mean(target, mean.data());
    weight = sums.weight(target);
    loss = spread_of(weight, sums.scatter(target), cosine).loss;
    if (cosine) {
      weight *= length_of(mean.data(), length(mean));
      normalize(mean.data(), length(mean));
    }
    return weight > 0;
  }
};

// The microcluster that each row of a batch joins, and what that costs.
struct Choices {
  std::vector<Label> targets;
  std::vector<double> costs;
};

// Measures up to a batch of rows against some microclusters.
class BlockRuler {
 public:
  BlockRuler(const Rows& rows, MatrixView<double> means, const Ruler& sparse_ruler)
      : rows_(rows), means_(means), sparse_ruler_(sparse_ruler) {}

  // Gives the squared distances, at `place * kStride + row`.
  const double* measure(const Index* rows, int count, VectorView<Index> targets) {
    double* squares = squares_.room_for(targets.size * kStride);
    if (rows_.as_sparse() != nullptr) {
      for (Index place = 0; place < targets.size; ++place) {
        Label same[kBatch];
        std::fill_n(same, count, targets[place]);
        std::fill_n(squares + place * kStride, kBatch, 0);
        sparse_ruler_.measure(rows, same, count, squares + place * kStride);
      }
      return squares;
    }
    const Index cols = rows_.cols();
    const Index room = round_up(count, kernels_.tile_rows) * cols;
    double* values = values_.room_for(2 * room);
    rows_.read_batch(rows, count, values);
    const double* pointers[kBatch];
    for (int i = 0; i < count; ++i) pointers[i] = values + i * cols;
    kernels_.pack(pointers, count, cols, {}, values + room);
    points_.clear();
    for (const Index target : targets) points_.push_back(means_.row(target));
    kernels_.compare(kernels::Term::kSquare, values + room, count, cols, points_.data(),
                     static_cast<int>(points_.size()), squares, kStride, {});
    return squares;
  }

 private:
  const kernels::TypedKernels<double>& kernels_ = kernels::typed<double>();
  const Rows& rows_;
  const MatrixView<double> means_;
  const Ruler& sparse_ruler_;
  GrowingBuffer<double> values_;
  GrowingBuffer<double> squares_;
  std::vector<const double*> points_;
};

Choices cheapest_in_own_cluster(const Microclusters& micro, const Buckets& members,
                                const Rows& batch, const Weights& weights,
                                const std::vector<Label>& labels, Team& team) {
  Choices choices{std::vector<Label>(batch.size()), std::vector<double>(batch.size())};
  const Buckets by_cluster(labels, members.count());
  const auto ruler = batch.ruler(micro.means.view(), team);
  PerWorker<BlockRuler> rulers(team);
  const std::vector<double> group_weights = pick(micro.weights, members.order());
  const auto choose = [&](const Index* rows, int count, Label cluster, BlockRuler& block) {
    const VectorView<Index> own = members[cluster];
    double row_weights[kBatch] = {};
    for (int i = 0; i < count; ++i) row_weights[i] = weights[rows[i]];
    double costs[kBatch];
    std::int32_t places[kBatch];
    kernels::active().cheapest_joins(block.measure(rows, count, own), row_weights, count,
                                     &group_weights[members.places(cluster).begin], own.size, costs,
                                     places);
    for (int i = 0; i < count; ++i) {
      choices.targets[rows[i]] = static_cast<Label>(own[places[i]]);
      choices.costs[rows[i]] = costs[i];
    }
  };
  const double cycles = batch.cycles() * (2 + members.mean_size() / 4);
  team.for_ranges(batch.size(), cycles, [&](Range range, int worker) {
    BlockRuler& block = rulers.get(worker, batch, micro.means.view(), *ruler);
    for (Index place = range.begin; place < range.end;) {
      const Index* rows = &by_cluster.order()[place];
      const Index end = std::min({range.end, place + kBatch, by_cluster.places(labels[*rows]).end});
      choose(rows, static_cast<int>(end - place), labels[*rows], block);
      place = end;
    }
  });
  return choices;
}

// The rows of a batch that join one microcluster, as places in a list of all its rows.
struct Cell {
  double cost = 0;
  Label target = 0;
  Range places;

  bool operator<(const Cell& other) const {
    return cost < other.cost || (cost == other.cost && target > other.target);
  }
};

// The cells of a batch, costliest first, which can be split.
class Cells {
 public:
  Cells(Choices& choices, Index n_targets) : choices_(choices) {
    Buckets buckets(choices.targets, n_targets);
    order_ = buckets.order();
    for (Label target = 0; target < n_targets; ++target) add(target, buckets.places(target));
  }

  [[nodiscard]] bool empty() const { return queue_.empty(); }
  [[nodiscard]] double total_cost() const { return std::max(0.0, total_cost_); }

  Cell take() {
    const Cell cell = queue_.top();
    queue_.pop();
    return cell;
  }

  // One of the cell's rows, by its cost.
  Index draw(const Cell& cell, Random& random) const {
    double ticket = random.uniform() * cell.cost;
    Index drawn = 0;
    for (Index place = cell.places.begin; place < cell.places.end && ticket >= 0; ++place) {
      if (choices_.costs[order_[place]] > 0) drawn = order_[place];
      ticket -= choices_.costs[order_[place]];
    }
    return drawn;
  }

  // The rows that would rather join the founder alone, whom the ruler measures, go to `target`.
  void split(const Cell& cell, Index founder, Label target, const Ruler& ruler,
             const Weights& weights) {
    Index* const rows = &order_[cell.places.begin];
    const Index count = cell.places.size();
    Buffer<double> squares(count);
    ruler.measure(rows, std::vector<Label>(count).data(), count, squares.data());
    for (Index i = 0; i < count; ++i) {
      const double cost =
          rows[i] == founder ? 0 : cost_to_join(weights[rows[i]], weights[founder], squares[i]);
      if (cost >= choices_.costs[rows[i]]) continue;
      choices_.costs[rows[i]] = cost;
      choices_.targets[rows[i]] = target;
    }
    const auto stays = [&](Index row) { return choices_.targets[row] == cell.target; };
    const Index middle = std::stable_partition(rows, rows + count, stays) - order_.data();
    total_cost_ -= cell.cost;
    add(cell.target, {cell.places.begin, middle});
    add(target, {middle, cell.places.end});
  }

 private:
  void add(Label target, Range places) {
    double cost = 0;
    for (Index place = places.begin; place < places.end; ++place)
      cost += choices_.costs[order_[place]];
    total_cost_ += cost;
    if (cost > 0) queue_.push({cost, target, places});
  }

  Choices& choices_;
  std::vector<Index> order_;
  std::priority_queue<Cell> queue_;
  double total_cost_ = 0;
};

}  // namespace

// With very many features, as for text, a second copy of the centres would cost far more than a
// batch of sparse rows does. Dense rows are as wide as the centres, so only memory limits those.
bool Microclusters::are_affordable(Index k, Index features, bool sparse) {
  constexpr Index kAlwaysAffordableWidth = 4096;
  constexpr Index kMostDenseValues = Index{1} << 22;
  return features <= kAlwaysAffordableWidth || (!sparse && k * features <= kMostDenseValues);
}

// More microclusters let a cluster's border move more finely. That matters most with 5 to 12
// features: with fewer a coarse summary is close already, and with more none is. Each costs every
// row a distance and every refit a row.
Index Microclusters::per_cluster(Index k, Index features) {
  constexpr Index kAffordableValues = 32'768;
  const Index fewest = std::clamp<Index>(256 / k, features <= 32 ? 6 : 3, 8);
  const Index most = features <= 4 ? 16 : std::clamp<Index>(2 * k, 12, 48);
  return std::clamp(kAffordableValues / (k * features), fewest, most);
}

Microclusters::Microclusters(Matrix<double> points, std::vector<double> masses,
                             std::vector<Label> owners, Index share, const Rows::Shape& shape)
    : means(std::move(points), in_doubles(shape)),
      weights(std::move(masses)),
      clusters(std::move(owners)),
      share_(share) {}

void Microclusters::append(const double* point, Label cluster) {
  means.append(point);
  weights.push_back(0);
  clusters.push_back(cluster);
}

void Microclusters::drop_empty() {
  std::vector<Index> kept;
  for (Index i = 0; i < size(); ++i) {
    if (weights[i] > 0) kept.push_back(i);
  }
  if (length(kept) == size()) return;
  means.keep(kept);
  weights = pick(weights, kept);
  clusters = pick(clusters, kept);
}

Microclusters::Intake Microclusters::absorb(const Rows& batch, const Weights& batch_weights,
                                            const std::vector<Label>& labels,
                                            MatrixView<double> centers, Past past, Random& random,
                                            Team& team) {
  const Index k = centers.rows;
  std::vector<Index> counts(k);
  for (const Label cluster : clusters) ++counts[cluster];
  for (const Label c : labels) {
    if (counts[c] > 0) continue;
    counts[c] = 1;
    append(centers.row(c), c);
  }
  Choices choices =
      cheapest_in_own_cluster(*this, {clusters, k}, batch, batch_weights, labels, team);

  // A cell is split, as in k-means++, while its cluster has room or its cost is out of the
  // ordinary.
  Cells cells(choices, size());
  const double batch_weight = batch_weights.total({0, batch.size()});
  const auto usual_cost = [&](Index parts) {
    return batch_weight / static_cast<double>(parts) / (past.weight + batch_weight) *
           (past.loss_within + cells.total_cost());
  };
  const Index usual_cells = std::min(batch.size(), k * share_);
  const Index most = size() + std::max(k * share_, kFewestFounders);
  auto with_room = std::count_if(counts.begin(), counts.end(), [&](Index n) { return n < share_; });
  while (size() < most && !cells.empty()) {
    const Cell cell = cells.take();
    const Label cluster = clusters[cell.target];
    if (counts[cluster] >= share_ && cell.cost <= kSurprise * usual_cost(usual_cells)) {
      if (with_room == 0) break;
      continue;
    }
    team.checkpoint();
    const Index founder = cells.draw(cell, random);
    const Matrix<double> point = batch.gather({founder});
    cells.split(cell, founder, static_cast<Label>(size()), *batch.ruler(point, team),
                batch_weights);
    if (++counts[cluster] == share_) --with_room;
    append(point.row(0), cluster);
  }

  ClusterSums sums(batch, batch_weights, size(), team);
  sums.follow(choices.targets.data());
  // By chance alone, adding any number of rows to a group costs about what one row does.
  return add_sums(sums, centers, kSurprise * usual_cost(batch.size()), team);
}

// New rows whose mean would cost more than `most_cost` to add stay a microcluster of their own.
// With many features, that is how a new group shows: each of its rows is hardly farther off than
// usual.
Microclusters::Intake Microclusters::add_sums(const ClusterSums& sums, MatrixView<double> centers,
                                              double most_cost, Team& team) {
  const Index cols = centers.cols;
  const Buckets own(clusters, centers.rows);
  Intake intake{0, std::vector<double>(centers.rows)};
  std::vector<char> stays_apart(size());
  const auto add = [&](Index i, const Group& group) {
    means.absorb(i, weights[i], group.mean.data(), group.weight);
    intake.loss_between[clusters[i]] +=
        group.weight * exact_square(means.view().row(i), centers.row(clusters[i]), cols);
  };
  const double cycles = 8.0 * static_cast<double>(share_ * cols);
  intake.loss_within = team.sum(centers.rows, cycles, [&](Range range) {
    Group group(cols);
    double within = 0;
    for (Index c = range.begin; c < range.end; ++c) {
      for (const Index i : own[c]) {
        if (!group.read(sums, i, means.unit_length())) continue;
        const double cost = ward_factor(weights[i], group.weight) *
                            exact_square(group.mean.data(), means.view().row(i), cols);
        stays_apart[i] = static_cast<char>(cost > most_cost);
        within += group.loss + (cost > most_cost ? 0 : cost);
        if (cost <= most_cost) add(i, group);
      }
    }
    return within;
  });
  Group group(cols);
  for (Index i = 0; i < length(stays_apart); ++i) {
    if (stays_apart[i] == 0) continue;
    group.read(sums, i, means.unit_length());
    append(group.mean.data(), clusters[i]);
    add(size() - 1, group);
  }
  drop_empty();
  return intake;
}

double Microclusters::merge_down(Index n_clusters, Team& team) {
  const Buckets own(clusters, n_clusters);
  const double cycles = static_cast<double>(share_ * share_ * (means.cols() + 100));
  const double loss = team.sum(n_clusters, cycles, [&](Range range) {
    Team alone(team.nested());
    double added = 0;
    for (Index c = range.begin; c < range.end; ++c) {
      if (own[c].size <= share_) continue;
      Matrix<double> points(0, means.cols());
      for (const Index i : own[c]) points.append_row(means.view().row(i));
      Centers parts(std::move(points), means.shape());
      std::vector<double> masses = pick(weights, own[c]);
      Mergers mergers(parts, masses, indices({0, parts.size()}), alone);
      for (Index count = parts.size(); count > share_ && mergers.least_cost() < INFINITY; --count) {
        alone.checkpoint();
        added += mergers.least_cost();
        mergers.merge_cheapest();
      }
      std::vector<double> point(means.cols());
      for (Index p = 0; p < parts.size(); ++p) {
        std::copy_n(parts.view().row(p), means.cols(), point.data());
        means.place(own[c][p], point.data());
        weights[own[c][p]] = masses[p];
      }
    }
    return added;
  });
  drop_empty();
  return loss;
}

}  // namespace effclust
