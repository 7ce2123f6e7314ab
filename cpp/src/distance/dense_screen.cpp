// Both forms of this screen move a row x and a centre c to nearby points x' and c' that are cheap
// to compare. By the triangle inequality |x - c| is within |x - x'| + |c - c'| of |x' - c'|.
// Below, u = 2^-24 is the rounding error of a float, and |c| <= |x| + |x - c| turns an error that
// grows with the centre's length into one for the row and a relative one.
#include "distance/dense_screen.hpp"

#include <atomic>

#include "kernels/dispatch.hpp"

namespace effclust {
namespace {

using kernels::kCodeFields;

// Coding a row afresh for each use pays off from this many centres.
constexpr Index kCentersToRepayCoding = 24;
// Up to this width, settling what bytes leave open costs more than their speed saves.
constexpr Index kWidestForShorts = 128;
// So it does where a row's largest value, which sets its step, dwarfs the others this much.
constexpr double kHighestCrestForBytes = 6;
// Codes of this size stay in cache.
constexpr double kCachedBytes = 8e6;

double bytes_to_code(const Rows& rows, const kernels::Coding& coding) {
  return static_cast<double>(rows.size() * (ceil_div(rows.cols(), coding.per_word) + kCodeFields)) *
         sizeof(float);
}

// Shorts are far finer than bytes, and on some processors as fast. Bytes take half the memory.
const kernels::Coding* choose_coding(const Rows& rows, double crest, const Screen::Plan& plan) {
  const kernels::Kernels& table = kernels::active();
  const Index cols = rows.cols();
  if (cols < kernels::kFewestCodedCols || cols > kernels::kMostCodedCols) return nullptr;
  const bool bytes_suit =
      table.bytes.per_word > 0 && cols > kWidestForShorts && crest < kHighestCrestForBytes;
  const auto kept = [&](const kernels::Coding& coding) {
    return bytes_to_code(rows, coding) <= plan.bytes_to_keep;
  };
  // Bytes also serve where reading the codes takes the time, or where bounds need the room.
  const double shorts = bytes_to_code(rows, table.shorts);
  const double bounds = static_cast<double>(rows.size() * plan.centers) / 4;
  const bool size_matters = shorts > kCachedBytes && (plan.centers < kCentersToRepayCoding ||
                                                      shorts + bounds > plan.bytes_to_keep);
  if (bytes_suit && kept(table.bytes) && (table.bytes_outrun_shorts || size_matters))
    return &table.bytes;
  if (kept(table.shorts)) return &table.shorts;
  if (plan.centers < kCentersToRepayCoding) return nullptr;
  return bytes_suit && table.bytes_outrun_shorts ? &table.bytes : &table.shorts;
}

template <class T>
class DenseScreen final : public Screen {
 public:
  DenseScreen(const DenseRows<T>& rows, typename DenseRows<T>::Extent extent, const Plan& plan,
              Team& team)
      : rows_(rows),
        cols_(rows.cols()),
        code_(choose_coding(rows, extent.crest, plan)),
        words_(code_ ? ceil_div(cols_, code_->per_word) : 0),
        zeros_(cols_) {
    origin_ = std::move(extent.origin);
    wide_origin_.assign(origin_.begin(), origin_.end());
    scale_ = scale_for(extent.reach, std::is_same_v<T, float> ? 0x1p100 : kWidestScale);

    if (!can_code_) return;
    if (const double bytes = bytes_to_code(rows, *code_); bytes <= plan.bytes_to_keep)
      keep_codes(bytes, team);
  }

  [[nodiscard]] double scale() const override { return scale_; }
  [[nodiscard]] double bytes_kept() const override { return bytes_kept_; }
  [[nodiscard]] double cycles_per_estimate() const override { return estimate_cycles(coding_); }
  [[nodiscard]] double cycles_per_load() const override { return load_cycles(coding_); }

  void set_centers(MatrixView<double> centers, const Groups& groups, Team& team) override {
    if (length(plain_) != centers.rows) allocate_centers(centers.rows);
    group_size_ = groups.size;
    team.for_ranges(centers.rows, 2 * rows_.cycles(), [&](Range range, int /*worker*/) {
      Buffer<float> scratch(can_code_ ? round_up(cols_, kBatch) : 0);
      for (Index place = range.begin; place < range.end; ++place) {
        const double* center = centers.row(groups.order[place]);
        float* plain = &center_values_[place * cols_];
        for (Index j = 0; j < cols_; ++j) {
          plain[j] = static_cast<float>((center[j] - wide_origin_[j]) * scale_);
        }
        if (!can_code_) continue;
        code_->encode_doubles(&center, 1, cols_, {wide_origin_.data(), scale_}, true,
                              &center_codes_[place * record()], scratch.data());
      }
    });
    if (can_code_) weigh_center_errors(groups);
    loads_ = 0;
    regret_ = 0;
  }

  void allocate(Batch& batch) const override {
    batch.tiles = Buffer<float>(kBatch * cols_);
    if (can_code_ && bytes_kept_ == 0) {
      batch.scratch = Buffer<float>(kBatch * record() + round_up(cols_, kBatch));
    }
  }

  void load(const Index* rows, int count, Batch& batch) const override {
    batch.rows = rows;
    batch.size = count;
    batch.coded = coding_.load(std::memory_order_relaxed);
    batch.coded ? load_codes(batch) : load_floats(batch);
  }

  void estimate(Index group, Batch& batch) const override {
    const Range places = block_of(length(plain_), group_size_, group);
    const int count = static_cast<int>(places.size());
    batch.errors.center = batch.coded ? group_errors_[group] : 0;
    batch.excess = nullptr;
    if (batch.coded) {
      code_->compare(batch.tiles.data(), batch.size, words_, &coded_[places.begin], count,
                     batch.squares.data(), kStride);
      for (Index c = 0; c < count; ++c) {
        const float excess = excess_[places.begin + c];
        if (excess == 0) continue;
        table_.discount(&batch.squares[c * kStride], batch.size, batch.errors, excess);
        batch.excess = &excess_[places.begin];
      }
    } else {
      table_.f32.compare(kernels::Term::kSquare, batch.tiles.data(), batch.size, cols_,
                         &plain_[places.begin], count, batch.squares.data(), kStride);
    }
  }

  void report(Index loads, Index estimates, Index exact) override {
    constexpr Index kLoadsToJudge = 512;
    if (!coding_) return;
    const double saved =
        static_cast<double>(estimates) * (estimate_cycles(false) - estimate_cycles(true)) +
        static_cast<double>(loads) * (load_cycles(false) - load_cycles(true));
    const double spent = static_cast<double>(exact) * (30 + static_cast<double>(cols_) / 2);
    // Floats leave some exact distances too, so codes have to lose clearly.
    const Index regret = regret_ += static_cast<Index>(spent - 2 * saved);
    const Index judged = loads_ += loads;
    if (judged >= kLoadsToJudge && regret > 0) coding_ = false;
  }

  void reconsider() override { coding_ = can_code_; }

 private:
  using Fetched = typename DenseRows<T>::Fetched;

  [[nodiscard]] Index record() const { return words_ + kCodeFields; }
  [[nodiscard]] kernels::Frame<T> frame() const { return {origin_.data(), static_cast<T>(scale_)}; }

  [[nodiscard]] double estimate_cycles(bool coded) const {
    return 0.25 + static_cast<double>(cols_) / (coded ? 32 : 14);
  }

  [[nodiscard]] double load_cycles(bool coded) const {
    const Index words = !coded ? cols_ : bytes_kept_ > 0 ? words_ : cols_ + words_;
    return 4 + 0.8 * static_cast<double>(words);
  }

  void keep_codes(double bytes, Team& team) {
    bytes_kept_ = bytes;
    row_codes_ = Buffer<float>(rows_.size() * record());
    // Long blocks keep two threads from waiting for the same fresh page.
    const Index block = std::max<Index>(kBatch, rows_.size() / (8 * team.size()));
    team.for_blocks(rows_.size(), block, 2 * rows_.cycles(), [&](Range range, int /*worker*/) {
      Buffer<float> scratch(round_up(cols_, kBatch));
      for_each_block(range, kBatch, [&](Range batch) {
        team.checkpoint();
        const Fetched fetched(rows_, batch);
        encoder()(fetched.data(), fetched.size(), cols_, frame(), false,
                  &row_codes_[batch.begin * record()], scratch.data());
      });
    });
  }

  // One coarse centre would loosen its whole group's bounds. So the group's error is that of its
  // ordinary centres, and what another has beyond it comes off that centre's own estimates.
  void weigh_center_errors(const Groups& groups) {
    const float ordinary = code_ == &table_.bytes ? 1.25F : 8;
    group_errors_.resize(groups.count());
    excess_.resize(groups.order.size());
    for (Index group = 0; group < groups.count(); ++group) {
      const Range places = groups.places(group);
      std::vector<float> errors;
      for (Index p = places.begin; p < places.end; ++p)
        errors.push_back(coded_[p][words_ + kernels::kResidual]);
      std::vector<float> ranked = errors;
      const auto middle = ranked.begin() + places.size() / 2;
      std::nth_element(ranked.begin(), middle, ranked.end());
      const float largest = *std::max_element(middle, ranked.end());
      const bool even = !groups.allow_excess || largest == INFINITY;
      group_errors_[group] = even ? largest : std::min(largest, ordinary * *middle);
      for (Index p = 0; p < places.size(); ++p) {
        excess_[places.begin + p] = even ? 0 : std::max(0.0F, errors[p] - group_errors_[group]);
      }
    }
  }

  void allocate_centers(Index count) {
    center_values_ = Buffer<float>(count * cols_);
    center_codes_ = Buffer<float>(can_code_ ? count * record() : 0);
    plain_.resize(count);
    coded_.resize(can_code_ ? count : 0);
    for (Index place = 0; place < count; ++place) {
      plain_[place] = &center_values_[place * cols_];
      if (can_code_) coded_[place] = &center_codes_[place * record()];
    }
  }

  [[nodiscard]] auto encoder() const {
    if constexpr (std::is_same_v<T, float>) {
      return code_->encode_floats;
    } else {
      return code_->encode_doubles;
    }
  }

  void load_codes(Batch& batch) const {
    const float* codes[kBatch];
    if (bytes_kept_ > 0) {
      for (int i = 0; i < batch.size; ++i) codes[i] = &row_codes_[batch.rows[i] * record()];
    } else {
      encoder()(Fetched(rows_, batch.rows, batch.size).data(), batch.size, cols_, frame(), false,
                batch.scratch.data(), &batch.scratch[kBatch * record()]);
      for (int i = 0; i < batch.size; ++i) codes[i] = &batch.scratch[i * record()];
    }
    table_.f32.pack(codes, batch.size, record(), {}, batch.tiles.data());

    // The products are exact. The float steps after them err by under 16 u (|x'|^2 + |c'|^2),
    // which is at most 16 u (3 |x'|^2 + 2 |x' - c'|^2).
    const Index tile_rows = table_.f32.tile_rows;
    for (Index first = 0; first < batch.size; first += tile_rows) {
      const float* __restrict fields = &batch.tiles[first * record() + words_ * tile_rows];
      for (Index r = 0; r < tile_rows; ++r) {
        batch.errors.absolute[first + r] = fields[kernels::kResidual * tile_rows + r];
        batch.errors.squared[first + r] = 0x3p-20F * fields[kernels::kSquaredNorm * tile_rows + r];
      }
    }
    batch.errors.relative = 0x1p-18F;
  }

  // Rounding to float moves x by u |x| and c by u |c|, and |x| is at most its sum of magnitudes.
  // A sum of d squared differences then errs by a factor of at most (1 + u)^(d + 3).
  void load_floats(Batch& batch) const {
    typed_.pack_floats(Fetched(rows_, batch.rows, batch.size).data(), batch.size, cols_, frame(),
                       batch.tiles.data());
    const float* zeros = zeros_.data();
    table_.f32.compare(kernels::Term::kAbsolute, batch.tiles.data(), batch.size, cols_, &zeros, 1,
                       batch.errors.absolute, 0);
    for (int i = 0; i < batch.size; ++i) {
      batch.errors.absolute[i] = 0x1p-22F * batch.errors.absolute[i] + kUnderflow;
      batch.errors.squared[i] = 0;
    }
    batch.errors.relative = float_error_;
  }

  const kernels::Kernels& table_ = kernels::active();
  const kernels::TypedKernels<T>& typed_ = kernels::typed<T>();
  const DenseRows<T>& rows_;
  const Index cols_;
  const kernels::Coding* const code_;
  const Index words_;
  const float float_error_ = std::expm1(static_cast<float>(cols_ + 24) * 0x1.1p-25F);
  const std::vector<float> zeros_;
  std::vector<T> origin_;
  std::vector<double> wide_origin_;
  double scale_ = 1;

  const bool can_code_ = code_ != nullptr;
  double bytes_kept_ = 0;
  Buffer<float> row_codes_;
  std::atomic<bool> coding_{can_code_};
  std::atomic<Index> loads_{0};
  std::atomic<Index> regret_{0};  // Cycles lost to coding since the centres were set.

  Index group_size_ = 1;
  Buffer<float> center_values_;
  Buffer<float> center_codes_;
  std::vector<const float*> plain_;
  std::vector<const float*> coded_;
  std::vector<float> group_errors_;
  std::vector<float> excess_;
};

}  // namespace

template <class T>
std::unique_ptr<Screen> make_dense_screen(const DenseRows<T>& rows, const Screen::Plan& plan,
                                          Team& team) {
  return std::make_unique<DenseScreen<T>>(rows, rows.extent(), plan, team);
}

template std::unique_ptr<Screen> make_dense_screen(const DenseRows<float>&, const Screen::Plan&,
                                                   Team&);
template std::unique_ptr<Screen> make_dense_screen(const DenseRows<double>&, const Screen::Plan&,
                                                   Team&);

}  // namespace effclust
