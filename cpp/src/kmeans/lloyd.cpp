#include "kmeans/lloyd.hpp"

namespace effclust {
namespace {

// Once a small shift has proved to mean nothing, the gain alone must end the fit. It then has to be
// this much smaller, which is about where the shift ends an ordinary fit.
constexpr double kShareOfGainAlone = 0.01;

std::vector<Index> counts_of(const Pass& pass, const Centers& centers) {
  std::vector<Index> counts(centers.size());
  for (Label c = 0; c < centers.size(); ++c) counts[c] = pass.count(c);
  return counts;
}

// For each empty cluster in turn, the farthest row that is not its own cluster's last, with
// `cluster` changed to the empty one. A cluster can hold back one row, so k rows are enough.
std::vector<FarRow> founders(Pass& pass, const Centers& centers) {
  std::vector<Index> counts = counts_of(pass, centers);
  auto empty = std::find(counts.begin(), counts.end(), 0);
  if (empty == counts.end()) return {};
  std::vector<FarRow> chosen;
  for (FarRow& far : pass.farthest(centers, centers.size())) {
    if (counts[far.cluster] == 1) continue;
    --counts[far.cluster];
    far.cluster = static_cast<Label>(empty - counts.begin());
    chosen.push_back(std::move(far));
    empty = std::find(empty + 1, counts.end(), 0);
    if (empty == counts.end()) break;
  }
  return chosen;
}

void repair(Pass& pass, const Centers& centers) {
  std::vector<Move> moves;
  for (const FarRow& founder : founders(pass, centers)) {
    moves.push_back({founder.row, founder.cluster});
  }
  if (!moves.empty()) pass.move(moves);
}

// Moves each centre to its cluster's mean, and gives the summed squared shift.
double update(Pass& pass, Centers& centers, Team& team) {
  return team.sum(centers.size(), 6.0 * static_cast<double>(centers.cols()), [&](Range range) {
    Buffer<double> mean(centers.cols());
    double shift = 0;
    for (auto c = static_cast<Label>(range.begin); c < range.end; ++c) {
      if (pass.count(c) == 0 || !pass.take_change(c)) continue;
      pass.mean(c, mean.data());
      shift += centers.place(c, mean.data());
    }
    return shift;
  });
}

// Each round puts a centre on a row that was on none, where it stays, so there are at most k.
int fill_empty(Pass& pass, Centers& centers) {
  for (Index round = 0; round < centers.size(); ++round) {
    std::vector<FarRow> chosen = founders(pass, centers);
    if (chosen.empty()) break;
    for (FarRow& founder : chosen) centers.place(founder.cluster, founder.values.data());
    pass.assign(centers);
  }
  if (centers.give_all_a_direction()) pass.assign(centers);
  const std::vector<Index> counts = counts_of(pass, centers);
  return static_cast<int>(centers.size() - std::count(counts.begin(), counts.end(), 0));
}

}  // namespace

double least_loss(const Pass& pass, const Centers& centers, Team& team) {
  return team.sum(centers.size(), static_cast<double>(centers.cols()), [&](Range range) {
    double loss = 0;
    for (auto c = static_cast<Label>(range.begin); c < range.end; ++c) {
      if (pass.count(c) == 0) continue;
      loss += spread_of(pass.weight(c), pass.scatter(c), centers.unit_length()).loss;
    }
    return loss;
  });
}

Convergence take_steps(Pass& pass, Centers& centers, const Stopping& stop, Team& team) {
  Convergence result;
  double gain = stop.gain;
  while (!result.converged && !result.stopped && result.iterations < stop.max_iter) {
    if (!result.assigned) pass.assign(centers);
    repair(pass, centers);
    const double shift = update(pass, centers, team);
    ++result.iterations;
    result.stopped = stop.report && stop.report(result.iterations, centers);

    // A step in which no label changes leaves the means as they are.
    result.converged = shift == 0;
    result.assigned = shift > 0 && shift <= stop.shift;
    if (!result.assigned) continue;
    // This assignment is the fit's last or the next step's, so looking ahead costs nothing.
    const double loss = least_loss(pass, centers, team);
    pass.assign(centers);
    result.converged = loss - least_loss(pass, centers, team) <= gain * loss;
    gain = kShareOfGainAlone * stop.gain;
  }
  return result;
}

Convergence lloyd(Pass& pass, Centers& centers, const Stopping& stop, Team& team) {
  Convergence result = take_steps(pass, centers, stop, team);
  if (!result.assigned) pass.assign(centers);
  result.clusters_found = fill_empty(pass, centers);
  return result;
}

int assign_and_fill(Pass& pass, Centers& centers) {
  pass.assign(centers);
  return fill_empty(pass, centers);
}

}  // namespace effclust
