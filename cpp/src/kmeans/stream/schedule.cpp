#include "kmeans/stream/schedule.hpp"

namespace effclust {
namespace {

// The shares of the whole loss that make a refit due, and a restart from new seeds.
constexpr double kGrowthToRefit = 0.02;
constexpr double kGrowthToRestart = 0.15;
// While rows keep coming as before, each cluster's loss grows at its usual rate or up to twice
// that. A refit then gains little, so only this share of such growth counts toward one.
constexpr double kShareOfUsualGrowth = 0.15;
// One cluster alone makes a refit due if its new rows cost more than the cheapest merger, more than
// this many ordinary rows, and more than this share of the whole loss. That is how a new group
// shows.
constexpr double kRowsOfNoise = 4;
constexpr double kLeastShareForOneCluster = 1e-3;

}  // namespace

Schedule::Schedule(const StreamSummary& summary, double mass, double batch_weight, bool cosine)
    : rows_(summary.rows),
      within_(summary.loss_within * mass),
      between_(summary.loss_between * mass),
      since_refit_(summary.loss_since_refit * mass),
      since_restart_(summary.loss_since_restart * mass),
      cheapest_merger_(summary.cheapest_merger * mass),
      past_weight_(mass + (cosine ? total() / 2 : 0)),  // See `spread_of`.
      growth_(past_weight_ > 0 ? batch_weight / past_weight_ : 0) {}

void Schedule::add_between(const std::vector<double>& losses) {
  const double usual = between_ * growth_ / static_cast<double>(losses.size());
  for (const double loss : losses) {
    const double discounted = (1 - kShareOfUsualGrowth) * std::min(loss, 2 * usual);
    between_ += discounted;
    since_refit_ += loss - discounted;
    since_restart_ += loss - discounted;
    most_for_one_cluster_ = std::max(most_for_one_cluster_, loss - discounted);
  }
}

void Schedule::fold_between() {
  within_ = total();
  between_ = since_refit_ = 0;
}

bool Schedule::refit_is_due() const {
  return since_refit_ > kGrowthToRefit * total() ||
         most_for_one_cluster_ > std::max({cheapest_merger_, kRowsOfNoise * loss_per_row(),
                                           kLeastShareForOneCluster * total()});
}

bool Schedule::restart_is_due() const {
  return since_restart_ > kGrowthToRestart * (within_ + between_);
}

void Schedule::note(const Refit& refit, bool restarted) {
  between_ = refit.loss;
  cheapest_merger_ = refit.cheapest_merger;
  since_refit_ = 0;
  if (restarted) since_restart_ = 0;
}

void Schedule::store(StreamSummary& summary, double mass) const {
  const auto per_weight = [&](double loss) { return mass > 0 ? loss / mass : 0; };
  summary.loss_within = per_weight(within_);
  summary.loss_between = per_weight(between_);
  summary.loss_since_refit = per_weight(since_refit_);
  summary.loss_since_restart = per_weight(since_restart_);
  summary.cheapest_merger = per_weight(cheapest_merger_);
}

}  // namespace effclust
