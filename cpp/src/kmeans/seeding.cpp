#include "kmeans/seeding.hpp"

#include "kmeans/losses.hpp"

namespace effclust {

void draw_rows(Index rows, const Weights& weights, Index count, Random& random,
               std::vector<Index>& chosen) {
  for (const bool by_weight : {true, false}) {
    if (length(chosen) == count) return;
    Lottery lottery(rows, [&](Index row) { return by_weight ? weights[row] : 1.0; });
    for (const Index row : chosen) lottery.remove(row);
    while (length(chosen) < count && lottery.total() > 0) {
      chosen.push_back(lottery.draw(random));
      lottery.remove(chosen.back());
    }
  }
}

int usual_trials(Index n_clusters) { return 2 + static_cast<int>(std::log(n_clusters)); }

std::vector<Index> plusplus(const Rows& rows, Screen& screen, const Weights& weights,
                            Index n_clusters, int trials, Random& random, Team& team) {
  std::vector<Index> chosen;
  draw_rows(rows.size(), weights, 1, random, chosen);
  screen.reconsider();
  Losses losses(rows, screen, weights, chosen[0], trials, team);
  std::vector<Index> candidates(trials);
  while (length(chosen) < n_clusters && losses.lottery().total() > 0) {
    for_each_block({0, trials}, kBatch, [&](Range part) {
      team.checkpoint();
      for (Index t = part.begin; t < part.end; ++t) candidates[t] = losses.lottery().draw(random);
    });
    chosen.push_back(candidates[losses.add_best(rows.gather(candidates))]);
  }
  // Every row that counts is on a centre, so the rest can only be duplicates.
  draw_rows(rows.size(), weights, n_clusters, random, chosen);
  return chosen;
}

}  // namespace effclust
