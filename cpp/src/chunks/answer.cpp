// A chunk's side of the passes over the rows.
#include "chunks/messages.hpp"
#include "kmeans/local_pass.hpp"
#include "runtime/random.hpp"

namespace effclust {
namespace {

Sums sums_of(const ClusterSums& local, const Weights& weights, Index k, Index cols) {
  Sums sums{std::vector<Index>(k), std::vector<double>(k), Matrix<double>(k, cols)};
  for (Index c = 0; c < k; ++c) {
    if (local.count(c) == 0) continue;
    sums.counts[c] = local.count(c);
    sums.weights[c] = weights.restore(local.weight(c));
    local.mean(c, sums.means.row(c));
  }
  return sums;
}

void survey(const Rows& rows, const Weights& weights, Team& team, Reply& reply) {
  const ClusterSums whole = sum_all_alike(rows, team);
  reply.sums = sums_of(whole, {}, 1, rows.cols());
  reply.single_precision = rows.shape().single_precision;
  reply.scatter = whole.scatter(0);
  reply.weight = weights.restore(weights.total({0, rows.size()}));
}

void draw_sample(const Rows& rows, const Weights& weights, const Request& request, Index first_row,
                 Team& team, Reply& reply) {
  const std::vector<double> losses =
      request.per_loss == 0
          ? std::vector<double>(rows.size())
          : own_squares(rows, request.centers, nearest(rows, request.centers, team).data(), team);
  Random random(request.seed, first_row);
  std::vector<Index> drawn;
  for (Index row = 0; row < rows.size(); ++row) {
    const double weight = weights.restore(weights[row]);
    const double chance = weight * (request.per_weight + request.per_loss * losses[row]);
    if (random.uniform() >= chance) continue;
    drawn.push_back(row);
    reply.sample_weights.push_back(weight / std::min(1.0, chance));
  }
  reply.sample = rows.gather(drawn);
}

Pull pull_in_callers_units(const Chunk& chunk, const Weights& weights, const Request& request,
                           Team& team) {
  Pull pull = pull_of(chunk.data, weights, request.centers, request.m, team);
  for (std::vector<double>* sums : {&pull.offsets.values, &pull.totals}) {
    for (double& sum : *sums) sum = weights.restore(sum);
  }
  for (double* sum : {&pull.objective, &pull.sharpness, &pull.weight}) *sum = weights.restore(*sum);
  return pull;
}

void assign_and_reply(const Chunk& chunk, const Rows& rows, const Weights& weights, Request request,
                      Team& team, Reply& reply) {
  const Index k = request.centers.rows;
  const Centers centers(std::move(request.centers), {});  // They come rounded and scaled.
  const auto screen = rows.screen({k}, team);
  LocalPass pass(rows, weights, make_plain_assigner(rows, *screen, k, team), k, team);
  pass.assign(centers);
  if (request.question == Question::kFarthest) {
    reply.farthest = pass.farthest(centers, k);
    for (FarRow& far : reply.farthest) far.row += chunk.first_row;
  } else if (request.question == Question::kLoss) {
    reply.loss =
        finish_labels(rows, pass.loss(centers), weights, chunk.sample_weight, pass.labels());
  } else {
    std::vector<Move> own;
    for (const Move& move : request.moves) {
      const Index row = move.row - chunk.first_row;
      if (Range{0, rows.size()}.contains(row)) own.push_back({row, move.cluster});
    }
    if (!own.empty()) pass.move(own);
    reply.sums = sums_of(pass.sums(), weights, k, rows.cols());
  }
}

Reply reply_to(const Chunk& chunk, Request request, Team& team) {
  const auto rows = make_rows(chunk.data, request.metric, team);
  const Weights weights = fitting_weights(*rows, chunk.sample_weight, Weights::kMayAllBeZero);
  if (request.centers.rows > 0) require_points(request.centers, rows->cols(), "centers");
  Reply reply;
  if (request.question == Question::kSurvey) {
    survey(*rows, weights, team, reply);
  } else if (request.question == Question::kSample) {
    draw_sample(*rows, weights, request, chunk.first_row, team, reply);
  } else if (request.question == Question::kPull) {
    reply.pull = pull_in_callers_units(chunk, weights, request, team);
  } else {
    assign_and_reply(chunk, *rows, weights, std::move(request), team, reply);
  }
  return reply;
}

}  // namespace

Message answer(const Chunk& chunk, VectorView<double> request, const RunOptions& options) {
  Team team(options);
  try {
    return encode(reply_to(chunk, decode<Request>(request), team));
  } catch (const BadRow& bad) {
    throw bad.counted_from(chunk.first_row);
  }
}

}  // namespace effclust
