#include "chunks/remote_pass.hpp"

#include "kmeans/local_pass.hpp"

namespace effclust {
namespace {

// Means are combined through their differences, so that equal ones stay exact.
void absorb(Sums& total, const Sums& part) {
  if (total.counts.empty()) {
    total = part;
    return;
  }
  require(part.means.cols == total.means.cols, "The chunks differ in their number of features.");
  for (Index c = 0; c < part.means.rows; ++c) {
    if (part.counts[c] == 0) continue;
    const double share = part.weights[c] / (total.weights[c] + part.weights[c]);
    double* mean = total.means.row(c);
    const double* other = part.means.row(c);
    total.scatters[c] +=
        part.scatters[c] + total.weights[c] * share * exact_square(mean, other, part.means.cols);
    for (Index j = 0; j < part.means.cols; ++j) mean[j] += share * (other[j] - mean[j]);
    total.counts[c] += part.counts[c];
    total.weights[c] += part.weights[c];
  }
}

// Whether a reply has the shape that was asked for.
bool answers(const Reply& reply, const Request& request, Index cols) {
  const Index k = request.question == Question::kSurvey ? 1 : request.centers.rows;
  const Sums& sums = reply.sums;
  const bool has_sums = length(sums.counts) == k && length(sums.weights) == k &&
                        length(sums.scatters) == k && sums.means.rows == k;
  switch (request.question) {
    case Question::kSurvey:
      return has_sums && sums.counts[0] > 0 && sums.means.cols > 0 && reply.weight_unit > 0;
    case Question::kSums:
      return has_sums && sums.means.cols == cols;
    case Question::kFarthest:
      return std::all_of(reply.farthest.begin(), reply.farthest.end(), [&](const FarRow& far) {
        return far.cluster < k && length(far.values) == cols;
      });
    case Question::kSample:
      return reply.sample.cols == cols && reply.sample.rows == length(reply.sample_weights);
    case Question::kPull:
      return reply.pull.offsets.rows == k && reply.pull.offsets.cols == cols &&
             length(reply.pull.totals) == k;
    default:
      return true;
  }
}

}  // namespace

RemotePass::RemotePass(const AskChunks& ask_chunks, Metric metric)
    : ask_(ask_chunks), metric_(metric) {
  Sums whole;
  shape_.single_precision = true;
  const std::vector<Reply> replies = ask(request(Question::kSurvey, nullptr));
  weight_unit_ = 0;
  for (const Reply& reply : replies) weight_unit_ = std::max(weight_unit_, reply.weight_unit);
  for (const Reply& reply : replies) {
    absorb(whole, reply.sums);
    weight_ += reply.weight * (reply.weight_unit / weight_unit_);
    shape_.single_precision = shape_.single_precision && reply.single_precision;
  }
  const double scatter = whole.scatters[0];
  if (!std::isfinite(scatter)) refuse_size("X");
  require_some_weight(weight_);
  shape_.rows = whole.counts[0];
  shape_.cols = whole.means.cols;
  shape_.unit_length = metric == Metric::kCosine;
  mean_variance_ = std::max(0.0, scatter) / whole.weights[0] / static_cast<double>(shape_.cols);
}

Request RemotePass::request(Question question, const Centers* centers) const {
  Request made;
  made.question = question;
  made.metric = metric_;
  made.weight_unit = weight_unit_;
  if (centers != nullptr) made.centers = Matrix<double>(centers->view());
  return made;
}

std::vector<Reply> RemotePass::ask(const Request& request) const {
  std::vector<Reply> replies;
  for (const Message& message : ask_(encode(request))) {
    replies.push_back(decode<Reply>(message));
    require_sound(answers(replies.back(), request, shape_.cols));
  }
  require(!replies.empty(), "X has no rows, but needs at least one sample.");
  return replies;
}

void RemotePass::gather_sums() {
  sums_ = {};
  for (const Reply& reply : ask(assignment_)) absorb(sums_, reply.sums);
}

void RemotePass::assign(const Centers& centers) {
  Request next = request(Question::kSums, &centers);
  if (assignment_.moves.empty() && next.centers.values == assignment_.centers.values) return;
  assignment_ = std::move(next);
  gather_sums();
}

void RemotePass::move(const std::vector<Move>& moves) {
  assignment_.moves = moves;
  gather_sums();
}

std::vector<FarRow> RemotePass::farthest(const Centers& centers, Index most) {
  std::vector<FarRow> all;
  for (Reply& reply : ask(request(Question::kFarthest, &centers))) {
    std::move(reply.farthest.begin(), reply.farthest.end(), std::back_inserter(all));
  }
  std::stable_sort(all.begin(), all.end(),
                   [](const FarRow& a, const FarRow& b) { return a.square > b.square; });
  std::vector<FarRow> list;
  for (FarRow& far : all) {
    if (length(list) < most) append_distinct(list, std::move(far));
  }
  return list;
}

double RemotePass::loss(const Centers& centers) {
  double total = 0;
  for (const Reply& reply : ask(request(Question::kLoss, &centers))) total += reply.loss;
  return total;
}

double RemotePass::inertia(const Centers& centers) const {
  double total = 0;
  for (const Reply& reply : ask(request(Question::kLoss, &centers))) total += reply.inertia;
  return total;
}

void RemotePass::require_true_duplicates(const Centers& centers) {
  static_cast<void>(ask(request(Question::kDuplicates, &centers)));
}

Pull RemotePass::pull(const Centers& centers, double m) const {
  Request asked = request(Question::kPull, &centers);
  asked.m = m;
  Pull total(centers.size(), centers.cols());
  for (const Reply& reply : ask(asked)) total.add(reply.pull);
  return total;
}

RemotePass::Sample RemotePass::sample(Index size, const Centers* centers, Random& random) {
  Request asked = request(Question::kSample, centers);
  asked.seed = random.below(Index{1} << 52);
  asked.per_weight = static_cast<double>(size) / weight_;
  const double total = centers == nullptr ? 0 : loss(*centers);
  asked.per_loss = std::isnormal(total) ? static_cast<double>(size) / total : 0;
  Sample drawn{{0, shape_.cols}, {}};
  for (const Reply& reply : ask(asked)) {
    for (Index i = 0; i < reply.sample.rows; ++i) drawn.rows.append_row(reply.sample.row(i));
    drawn.weights.insert(drawn.weights.end(), reply.sample_weights.begin(),
                         reply.sample_weights.end());
  }
  require(drawn.rows.rows > 0, "The chunks gave no sample. Their rows may have changed mid-fit.");
  return drawn;
}

}  // namespace effclust
