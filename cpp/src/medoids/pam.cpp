#include "medoids/pam.hpp"

#include "kmeans/seeding.hpp"
#include "runtime/lottery.hpp"

namespace effclust {
namespace {

template <class T>
std::vector<Index> build(const Table<T>& table, VectorView<double> weights, Index k, Team& team) {
  Swaps<T> swaps(table, weights, k, team);
  while (length(swaps.medoids()) < k) {
    const Swap swap = swaps.best({0, table.size});
    if (!swap) break;
    swaps.apply(swap);
  }
  return swaps.medoids();
}

}  // namespace

template <class T>
std::vector<Index> seed_medoids(const Table<T>& table, VectorView<double> weights, Index k,
                                MedoidSeeding seeding, Random& random, Team& team) {
  std::vector<Index> chosen;
  if (seeding == MedoidSeeding::kBuild) {
    chosen = build(table, weights, k, team);
  } else if (seeding != MedoidSeeding::kRandom) {
    chosen = plusplus_on_table(table, weights, k, 1, random, team);
  }
  draw_rows(table.size, Weights(weights, table.size), k, random, chosen);
  return chosen;
}

template <class T>
std::vector<Index> plusplus_on_table(const Table<T>& table, VectorView<double> weights, Index k,
                                     int power, Random& random, Team& team) {
  const Index n = table.size;
  const int trials = usual_trials(k);
  std::vector<Index> chosen;
  std::vector<double> losses(n, INFINITY);
  Buffer<T> columns(trials * n);
  const auto loss_with = [&](Index trial, Index row) {
    const double cost = columns[trial * n + row];
    return std::min(losses[row], weights[row] * (power == 2 ? cost * cost : cost));
  };
  for (Lottery lottery(n, [&](Index row) { return weights[row]; });
       length(chosen) < k && lottery.total() > 0;) {
    std::vector<Index> candidates(chosen.empty() ? 1 : trials);
    for (Index& candidate : candidates) candidate = lottery.draw(random);
    std::vector<double> totals(candidates.size());
    team.run(length(candidates), 5.0 * static_cast<double>(trials * n), [&](Index t, int) {
      table.column(candidates[t], &columns[t * n]);
      double total = 0;
      for (Index row = 0; row < n; ++row) total += loss_with(t, row);
      totals[t] = total;
    });
    const Index best = std::min_element(totals.begin(), totals.end()) - totals.begin();
    chosen.push_back(candidates[best]);
    for (Index row = 0; row < n; ++row) losses[row] = loss_with(best, row);
    losses[chosen.back()] = 0;
    for (Index row = 0; row < n; ++row) lottery.set(row, losses[row]);
    lottery.recount({0, n});
  }
  return chosen;
}

template <class T>
int pam(Swaps<T>& swaps, int max_iter, const Report& report) {
  for (int iteration = 1; iteration <= max_iter; ++iteration) {
    const Swap swap = swaps.best({0, swaps.size()});
    if (swap) swaps.apply(swap);
    if (report(iteration) || !swap) return iteration;
  }
  return max_iter;
}

// Candidates are scored in runs, which grow while no swap turns up. What a run holds past its first
// swap is scored again, so the result is that of taking candidates one at a time.
template <class T>
int fasterpam(Swaps<T>& swaps, int max_iter, const Report& report) {
  constexpr Index kShortestRun = 32;
  constexpr Index kLongestRun = 8192;
  const Index n = swaps.size();
  Index run = kShortestRun;
  Index idle = 0;  // Candidates since the last swap.
  for (int iteration = 1; iteration <= max_iter; ++iteration) {
    for (Index next = 0; next < n && idle < n;) {
      const Range candidates{next, std::min(n, next + std::min(run, n - idle))};
      const Swap swap = swaps.first(candidates);
      if (swap) swaps.apply(swap);
      next = swap ? swap.row + 1 : candidates.end;
      idle = swap ? 0 : idle + candidates.size();
      run = std::clamp(swap ? run / 2 : run + run / 2, kShortestRun, kLongestRun);
    }
    if (report(iteration) || idle >= n) return iteration;
  }
  return max_iter;
}

#define EFFCLUST_INSTANTIATE(T)                                                                  \
  template std::vector<Index> seed_medoids(const Table<T>&, VectorView<double>, Index,           \
                                           MedoidSeeding, Random&, Team&);                       \
  template std::vector<Index> plusplus_on_table(const Table<T>&, VectorView<double>, Index, int, \
                                                Random&, Team&);                                 \
  template int pam(Swaps<T>&, int, const Report&);                                               \
  template int fasterpam(Swaps<T>&, int, const Report&);
EFFCLUST_INSTANTIATE(float)
EFFCLUST_INSTANTIATE(double)
#undef EFFCLUST_INSTANTIATE

}  // namespace effclust
