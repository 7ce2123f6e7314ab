// Chooses among the dense screens: bytes are nearly twice as fast as shorts, shorts are far finer,
// and floats and doubles are finer still where rows lie far from their middle.
#include "distance/dense_screen.hpp"

#include <atomic>
#include <mutex>

#include "kernels/dispatch.hpp"

namespace effclust {
namespace {

// Coding a row afresh for each use pays off from this many centres.
constexpr Index kCentersToRepayCoding = 24;
// Up to this width, settling what bytes leave open costs more than their speed saves.
constexpr Index kWidestForShorts = 128;
// So it does where a row's largest value, which sets its step, dwarfs the others this much.
constexpr double kHighestCrestForBytes = 6;
// In a pass with fewer products than this, bytes could save little, and trying them costs more.
constexpr double kProductsToTryBytes = 6e7;
// Fewer loads than this say too little about a screen.
constexpr Index kLoadsToJudge = 512;

template <class T>
class Ladder final : public Screen {
 public:
  Ladder(const DenseRows<T>& rows, const typename DenseRows<T>::Extent& extent, const Plan& plan,
         Team& team)
      : framed_{rows,
                extent.origin,
                {extent.origin.begin(), extent.origin.end()},
                scale_for(extent.reach, std::is_same_v<T, float> ? 0x1p100 : kWidestScale)},
        plan_(plan) {
    const bool bytes_suit =
        table_.bytes.per_word > 0 && rows.cols() > kWidestForShorts &&
        extent.crest < kHighestCrestForBytes &&
        static_cast<double>(rows.size() * rows.cols()) * static_cast<double>(plan.centers) >=
            kProductsToTryBytes;
    build(bytes_suit, team);
  }

  [[nodiscard]] double scale() const override { return framed_.scale; }
  [[nodiscard]] double bytes_kept() const override { return rungs_[0]->bytes_kept(); }
  [[nodiscard]] double cycles_per_estimate() const override {
    return current().cycles_per_estimate();
  }
  [[nodiscard]] double cycles_per_load() const override { return current().cycles_per_load(); }

  void set_centers(MatrixView<double> centers, const Groups& groups, Team& team) override {
    rungs_[rung_]->set_centers(centers, groups, team);
    centers_ = centers;
    groups_ = groups;
    loads_ = 0;
    regret_ = 0;
  }

  void load(const Index* rows, int count, Batch& batch) const override {
    batch.loader = &current();
    batch.loader->load(rows, count, batch);
  }

  void estimate(Index group, Batch& batch) const override { batch.loader->estimate(group, batch); }

  void report(const Effort& effort) override {
    if (rung_ + 1 == length(rungs_)) return;
    const std::lock_guard lock(mutex_);
    if (rung_ + 1 == length(rungs_)) return;
    const auto cycles = [&](const Screen& screen) {
      return static_cast<double>(effort.loads) * screen.cycles_per_load() +
             static_cast<double>(effort.estimates) * screen.cycles_per_estimate();
    };
    const double own = cycles(current());
    const double settling =
        static_cast<double>(effort.measured) * (160 + static_cast<double>(framed_.rows.cols()) / 3);
    // Kept shorts would take twice the time of kept bytes, and leave next to nothing open.
    if (rung_ == 0) lasting_regret_ = std::max(0.0, lasting_regret_ + settling - own);

    // The next screen leaves some exact distances too, so this one has to lose clearly.
    Screen& next = *rungs_[rung_ + 1];
    regret_ += settling - 1.5 * (cycles(next) - own);
    loads_ += effort.loads;
    if (loads_ < kLoadsToJudge || regret_ <= 0) return;
    Team alone(RunOptions{1, {}});
    next.set_centers(centers_, groups_, alone);
    loads_ = 0;
    regret_ = 0;
    ++rung_;
  }

  // The change costs new codes and a pass without bounds. It is due once half of that has been
  // lost.
  [[nodiscard]] bool outgrown() const override {
    if (!keeps_bytes_ || !can_keep(table_.shorts)) return false;
    const double price = static_cast<double>(framed_.rows.size()) *
                         (rungs_[1]->cycles_per_load() +
                          static_cast<double>(plan_.centers) * rungs_[1]->cycles_per_estimate());
    return rung_ > 0 || lasting_regret_ > price / 2;
  }

  void refine(Team& team) override { build(false, team); }
  void reconsider() override { rung_ = 0; }

 private:
  [[nodiscard]] const Screen& current() const { return *rungs_[rung_]; }
  [[nodiscard]] bool can_keep(const kernels::Coding& coding) const {
    return bytes_to_code(framed_.rows, coding) <= plan_.bytes_to_keep;
  }

  // Only the first screen keeps its codes.
  void build(bool with_bytes, Team& team) {
    rungs_.clear();
    rung_ = 0;
    const Index cols = framed_.rows.cols();
    const auto add = [&](const kernels::Coding& coding) {
      const bool kept = rungs_.empty() && can_keep(coding);
      if (!kept && plan_.centers < kCentersToRepayCoding) return;
      rungs_.push_back(make_coded_screen(framed_, coding, kept, team));
    };
    const bool codable = kernels::kFewestCodedCols <= cols && cols <= kernels::kMostCodedCols;
    if (codable && with_bytes) add(table_.bytes);
    keeps_bytes_ = !rungs_.empty() && bytes_kept() > 0;
    if (codable) add(table_.shorts);
    rungs_.push_back(make_float_screen(framed_));
    if constexpr (std::is_same_v<T, double>) rungs_.push_back(make_double_screen(framed_));
  }

  const kernels::Kernels& table_ = kernels::active();
  const FramedRows<T> framed_;
  const Plan plan_;
  std::vector<std::unique_ptr<Screen>> rungs_;  // From the fastest to the finest.
  std::atomic<Index> rung_{0};
  bool keeps_bytes_ = false;

  // For the next screen, which only gets them when it takes over.
  MatrixView<double> centers_;
  Groups groups_{0, 1};

  std::mutex mutex_;
  Index loads_ = 0;
  double regret_ = 0;  // Cycles lost against the next screen since the centres were set.
  double lasting_regret_ = 0;
};

}  // namespace

template <class T>
std::unique_ptr<Screen> make_dense_screen(const DenseRows<T>& rows, const Screen::Plan& plan,
                                          Team& team) {
  return std::make_unique<Ladder<T>>(rows, rows.extent(), plan, team);
}

template std::unique_ptr<Screen> make_dense_screen(const DenseRows<float>&, const Screen::Plan&,
                                                   Team&);
template std::unique_ptr<Screen> make_dense_screen(const DenseRows<double>&, const Screen::Plan&,
                                                   Team&);

}  // namespace effclust
