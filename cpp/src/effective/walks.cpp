#include "effective/walks.hpp"

#include "effective/inverse.hpp"

namespace effclust {
namespace {

// What a walk's weight is multiplied by at each step.
const double kDecay = std::exp(-0.3);
// A component of up to this many rows is more likely a gap in the sample than a cluster.
constexpr Index kSmallComponent = 30;

class Components {
 public:
  explicit Components(Index n) : owner_(indices({0, n})), members_(n) {
    for (Index i = 0; i < n; ++i) members_[i] = {i};
  }

  void join(Index a, Index b) {
    a = owner_[a];
    b = owner_[b];
    if (a == b) return;
    if (members_[a].size() < members_[b].size()) std::swap(a, b);
    for (const Index member : members_[b]) owner_[member] = a;
    members_[a].insert(members_[a].end(), members_[b].begin(), members_[b].end());
    members_[b].clear();
  }

  [[nodiscard]] bool together(Index a, Index b) const { return owner_[a] == owner_[b]; }

  // Of equally small ones, that with the lowest row.
  [[nodiscard]] std::vector<Index> smallest() const {
    std::vector<Index> rows =
        members_[*std::min_element(owner_.begin(), owner_.end(), [&](Index a, Index b) {
          return members_[a].size() < members_[b].size();
        })];
    std::sort(rows.begin(), rows.end());
    return rows;
  }

 private:
  std::vector<Index> owner_;
  std::vector<std::vector<Index>> members_;
};

void join_small_components(const Dictionary& dictionary, std::vector<Link>& links) {
  const Index n = dictionary.size();
  Components components(n);
  for (const Link& link : links) components.join(link.a, link.b);
  const std::vector<Index> all = indices({0, n});
  std::vector<double> products(n);
  for (;;) {
    const std::vector<Index> inside = components.smallest();
    if (length(inside) == n || length(inside) > kSmallComponent) return;
    Link best{0, 0, -HUGE_VAL};
    for (const Index a : inside) {
      dictionary.products(a, all.data(), n, products.data());
      for (Index b = 0; b < n; ++b) {
        if (products[b] > best.weight && !components.together(a, b)) best = {a, b, products[b]};
      }
    }
    links.push_back({best.a, best.b, 1});
    components.join(best.a, best.b);
  }
}

}  // namespace

std::vector<Link> links_of(const SparseMatrix& weights, const Dictionary* dictionary) {
  const SparseMatrix chances = transitions(weights);
  std::vector<Link> links;
  for (Index i = 0; i < chances.rows(); ++i) {
    chances.for_each_in_row(i, [&](Index j, double chance) { links.push_back({i, j, chance}); });
  }
  if (dictionary != nullptr) join_small_components(*dictionary, links);
  return links;
}

double walk_kernel(const std::vector<Link>& links, Index n, double* kernel, Team& team) {
  team.for_ranges(n, static_cast<double>(n), [&](Range rows, int /*worker*/) {
    std::fill(kernel + rows.begin * n, kernel + rows.end * n, 0.0);
  });
  for (const Link& link : links) {
    kernel[std::max(link.a, link.b) * n + std::min(link.a, link.b)] -= kDecay * link.weight;
    kernel[link.a * (n + 1)] += link.weight;
    kernel[link.b * (n + 1)] += link.weight;
  }
  for (Index i = 0; i < n; ++i) {
    if (kernel[i * (n + 1)] == 0) kernel[i * (n + 1)] = 1;
  }
  invert_symmetric(kernel, n, team);

  // Each row's farthest node, found without a logarithm for every pair.
  std::vector<double> scales(n);
  for (Index i = 0; i < n; ++i) scales[i] = 1 / std::sqrt(kernel[i * (n + 1)]);
  std::vector<double> farthest(n);
  team.for_ranges(n, static_cast<double>(n), [&](Range rows, int /*worker*/) {
    for (Index i = rows.begin; i < rows.end; ++i) {
      double least = 1 / scales[i];
      for (Index j = 0; j < i; ++j) {
        const double walks = kernel[i * n + j] * scales[j];
        if (walks > 0) least = std::min(least, walks);
      }
      farthest[i] = -std::log(least) - std::log(scales[i]);
    }
  });
  return 1 + std::max(0.0, *std::max_element(farthest.begin(), farthest.end()));
}

WalkDistances::WalkDistances(MatrixView<double> kernel, double unreachable)
    : kernel_(kernel), unreachable_(unreachable), half_logs_(kernel.rows) {
  for (Index i = 0; i < kernel.rows; ++i) half_logs_[i] = std::log(kernel.row(i)[i]) / 2;
}

double WalkDistances::distance(double walks, double half_logs) const {
  return walks > 0 ? std::max(0.0, half_logs - std::log(walks)) : unreachable_;
}

// A new row is one more node, which walkers can leave along its code p and come back from:
// K(x, .) = gamma p K, and K(x, x) = 1 + gamma^2 p K p'.
void WalkDistances::from(const Place& place, double* out) const {
  const Index n = kernel_.rows;
  const double* walks = out;
  double half_log = 0;
  if (place.node >= 0) {
    walks = kernel_.row(place.node);
    half_log = half_logs_[place.node];
  } else {
    const Code& code = place.steps;
    std::fill_n(out, n, 0.0);
    for (Index s = 0; s < length(code.rows); ++s) {
      const double* row = kernel_.row(code.rows[s]);
      const double weight = kDecay * code.weights[s];
      for (Index j = 0; j < n; ++j) out[j] += weight * row[j];
    }
    double returns = 0;
    for (Index s = 0; s < length(code.rows); ++s) returns += code.weights[s] * out[code.rows[s]];
    half_log = std::log1p(kDecay * returns) / 2;
  }
  for (Index j = 0; j < n; ++j) out[j] = distance(walks[j], half_log + half_logs_[j]);
}

void WalkDistances::replace_kernel(double* kernel, Team& team) const {
  map_symmetric(kernel, kernel_.rows, 15, team, [&](Index i, Index j, double walks) {
    return distance(walks, half_logs_[i] + half_logs_[j]);
  });
}

}  // namespace effclust
