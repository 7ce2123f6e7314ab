// A chunk's side of the passes over the rows.
#include "chunks/messages.hpp"
#include "kmeans/local_pass.hpp"
#include "runtime/random.hpp"

namespace effclust {
namespace {

Sums sums_of(const ClusterSums& local, Index k, Index cols) {
  Sums sums{std::vector<Index>(k), std::vector<double>(k), std::vector<double>(k), {k, cols}};
  for (Index c = 0; c < k; ++c) {
    if (local.count(c) == 0) continue;
    sums.counts[c] = local.count(c);
    sums.weights[c] = local.weight(c);
    sums.scatters[c] = local.scatter(c);
    local.mean(c, sums.means.row(c));
  }
  return sums;
}

void survey(const Rows& rows, const Weights& weights, Team& team, Reply& reply) {
  reply.sums = sums_of(sum_all_alike(rows, team), 1, rows.cols());
  reply.single_precision = rows.shape().single_precision;
  reply.weight_unit = weights.restore(1);
  reply.weight = weights.total({0, rows.size()});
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
    const double weight = weights[row];
    const double chance = weight * (request.per_weight + request.per_loss * losses[row]);
    if (random.uniform() >= chance) continue;
    drawn.push_back(row);
    reply.sample_weights.push_back(weight / std::min(1.0, chance));
  }
  reply.sample = rows.gather(drawn);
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
    reply.loss = pass.loss(centers);
    reply.inertia = finish_labels(rows, reply.loss, weights, chunk.sample_weight, pass.labels());
  } else if (request.question == Question::kDuplicates) {
    pass.require_true_duplicates(centers);
  } else {
    std::vector<Move> own;
    for (const Move& move : request.moves) {
      require_sound(move.cluster < k);
      const Index row = move.row - chunk.first_row;
      if (Range{0, rows.size()}.contains(row)) own.push_back({row, move.cluster});
    }
    if (!own.empty()) pass.move(own);
    reply.sums = sums_of(pass.sums(), k, rows.cols());
  }
}

Reply reply_to(const Chunk& chunk, Request request, Team& team) {
  require_sound(request.question < Question::kCount && request.weight_unit > 0);
  const auto rows = make_rows(chunk.data, request.metric, team);
  const bool surveying = request.question == Question::kSurvey;
  const Weights weights =
      fitting_weights(*rows, chunk.sample_weight,
                      surveying ? Weights::unit_of(chunk.sample_weight) : request.weight_unit);
  if (!surveying && (request.question != Question::kSample || request.per_loss != 0)) {
    require_points(request.centers, rows->cols(), "centers");
  }
  Reply reply;
  if (surveying) {
    survey(*rows, weights, team, reply);
  } else if (request.question == Question::kSample) {
    draw_sample(*rows, weights, request, chunk.first_row, team, reply);
  } else if (request.question == Question::kPull) {
    reply.pull = pull_of(chunk.data, weights, request.centers, request.m, team);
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
