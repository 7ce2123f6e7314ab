#include <utility>

#include "distance/dense_screen.hpp"
#include "kernels/dispatch.hpp"

namespace effclust {
namespace {

using kernels::kCodeFields;

// Packing one word of a row costs as much as transposing this many of its estimates.
constexpr Index kEstimatesPerPackedWord = 2;

template <class T>
class CodedScreen final : public Screen {
 public:
  CodedScreen(const FramedRows<T>& framed, const kernels::Coding& coding, bool keep, Team& team)
      : framed_(framed),
        rows_(framed.rows),
        coding_(coding),
        cols_(rows_.cols()),
        words_(ceil_div(cols_, coding.per_word)),
        row_record_(words_ + kCodeFields),
        center_record_(row_record_ + ceil_div(words_, kernels::kRunWords)),
        kept_(keep) {
    if (kept_) keep_codes(team);
  }

  [[nodiscard]] double scale() const override { return framed_.scale; }
  [[nodiscard]] double bytes_kept() const override {
    return kept_ ? bytes_to_code(rows_, coding_) : 0;
  }
  [[nodiscard]] double cycles_per_estimate() const override {
    return 0.25 + static_cast<double>(words_) / 11;
  }
  [[nodiscard]] double cycles_per_load() const override {
    return 4 + (kept_ ? 0.4 * static_cast<double>(words_) : 1.1 * static_cast<double>(cols_));
  }

  void set_centers(MatrixView<double> centers, const Groups& groups, Team& team) override {
    if (length(centers_) != centers.rows)
      center_codes_ = Buffer<float>(centers.rows * center_record_);
    centers_.resize(centers.rows);
    group_size_ = groups.size;
    team.for_ranges(centers.rows, 2 * rows_.cycles(), [&](Range range, int /*worker*/) {
      Buffer<float> scratch(round_up(cols_, kBatch));
      for_each_block(range, kBatch, [&](Range batch) {
        const double* points[kBatch] = {};
        for (Index place = batch.begin; place < batch.end; ++place) {
          points[place - batch.begin] = centers.row(groups.order[place]);
          centers_[place] = &center_codes_[place * center_record_];
        }
        coding_.encode_doubles(points, static_cast<int>(batch.size()), cols_,
                               {framed_.wide_origin.data(), framed_.scale}, true,
                               &center_codes_[batch.begin * center_record_], center_record_,
                               scratch.data());
        for (Index i = 0; i < batch.size(); ++i) {
          set_aside_if_far(points[i], &center_codes_[(batch.begin + i) * center_record_ + words_]);
        }
      });
    });
    weigh_center_errors(groups);
    if (centers_are_tiled()) tile_centers(groups, team);
  }

  void load(const Index* rows, int count, Batch& batch) const override {
    batch.rows = rows;
    batch.size = count;
    batch.has_errors = false;
    if (kept_) {
      for (int i = 0; i < count; ++i) batch.codes[i] = &row_codes_[rows[i] * row_record_];
    } else {
      float* codes = batch.scratch.room_for(kBatch * row_record_ + round_up(cols_, kBatch));
      encode(Fetched(rows_, rows, count), codes, codes + kBatch * row_record_);
      for (int i = 0; i < count; ++i) batch.codes[i] = codes + i * row_record_;
    }
    if (centers_are_tiled()) return;
    table_.f32.pack(batch.codes, count, row_record_, {},
                    batch.tiles.room_for(kBatch * row_record_));
  }

  void estimate(Index group, Batch& batch) const override {
    const Range places = block_of(length(centers_), group_size_, group);
    const int count = static_cast<int>(places.size());
    if (centers_are_tiled()) {
      coding_.compare_tiled_centers(center_tiles_.data() + group * group_words(), count, words_,
                                    center_record_, batch.codes, batch.size, batch.squares.data());
    } else {
      coding_.compare_tiled_rows(batch.tiles.data(), batch.size, words_, &centers_[places.begin],
                                 count, batch.squares.data(), kStride);
    }
    if (!std::exchange(batch.has_errors, true)) read_errors(batch);
    batch.errors.center = group_errors_[group];
    batch.excess = nullptr;
    for (Index c = 0; c < count; ++c) {
      const float excess = excess_[places.begin + c];
      if (excess == 0) continue;
      table_.discount(&batch.squares[c * kStride], batch.size, batch.errors, excess);
      batch.excess = &excess_[places.begin];
    }
  }

 private:
  using Fetched = typename DenseRows<T>::Fetched;

  [[nodiscard]] bool centers_are_tiled() const {
    return group_size_ <= kEstimatesPerPackedWord * row_record_;
  }
  [[nodiscard]] Index group_words() const {
    return round_up(group_size_, table_.f32.tile_rows) * center_record_;
  }

  void encode(const Fetched& rows, float* codes, float* scratch) const {
    if constexpr (std::is_same_v<T, float>) {
      coding_.encode_floats(rows.data(), rows.size(), cols_, framed_.frame(), false, codes,
                            row_record_, scratch);
    } else {
      coding_.encode_doubles(rows.data(), rows.size(), cols_, framed_.frame(), false, codes,
                             row_record_, scratch);
    }
  }

  void keep_codes(Team& team) {
    row_codes_ = Buffer<float>(rows_.size() * row_record_);
    // Long blocks keep two threads from waiting for the same fresh page.
    const Index block = std::max<Index>(kBatch, rows_.size() / (8 * team.size()));
    team.for_blocks(rows_.size(), block, 2 * rows_.cycles(), [&](Range range, int /*worker*/) {
      Buffer<float> scratch(round_up(cols_, kBatch));
      for_each_block(range, kBatch, [&](Range batch) {
        team.checkpoint();
        encode(Fetched(rows_, batch), &row_codes_[batch.begin * row_record_], scratch.data());
      });
    });
  }

  // A centre too long for floats would have an infinite error, and so would its whole group. It
  // gets the estimate infinity instead, which says that it is at least kFar away. So it is, from
  // any row whose own error is finite.
  void set_aside_if_far(const double* center, float* fields) const {
    if (fields[kernels::kResidual] < INFINITY) return;
    const double square = exact_square(center, framed_.wide_origin.data(), cols_);
    if (std::sqrt(square) * framed_.scale < 2 * kernels::kFar) return;
    fields[kernels::kStep] = fields[kernels::kResidual] = 0;
    fields[kernels::kSquaredNorm] = INFINITY;
  }

  // One coarse centre would loosen its whole group's bounds. So the group's error is that of its
  // ordinary centres, and what another has beyond it comes off that centre's own estimates.
  void weigh_center_errors(const Groups& groups) {
    // Times the group's median. Shorts are so fine that a wide margin costs less than discounting.
    const float ordinary = coding_.per_word > 2 ? 1.25F : 8;
    group_errors_.resize(groups.count());
    excess_.resize(groups.order.size());
    const auto error = [&](Index place) { return centers_[place][words_ + kernels::kResidual]; };
    std::vector<float> ranked;
    for (Index group = 0; group < groups.count(); ++group) {
      const Range places = groups.places(group);
      ranked.clear();
      for (Index p = places.begin; p < places.end; ++p) ranked.push_back(error(p));
      const auto middle = ranked.begin() + places.size() / 2;
      std::nth_element(ranked.begin(), middle, ranked.end());
      const float largest = *std::max_element(middle, ranked.end());
      const bool even = !groups.allow_excess || largest == INFINITY;
      group_errors_[group] = even ? largest : std::min(largest, ordinary * *middle);
      for (Index p = places.begin; p < places.end; ++p) {
        excess_[p] = even ? 0 : std::max(0.0F, error(p) - group_errors_[group]);
      }
    }
  }

  void tile_centers(const Groups& groups, Team& team) {
    float* all = center_tiles_.room_for(groups.count() * group_words());
    team.for_ranges(groups.count(), static_cast<double>(group_words()), [&](Range range, int) {
      for (Index group = range.begin; group < range.end; ++group) {
        float* tiles = all + group * group_words();
        for_each_block(groups.places(group), kBatch, [&](Range batch) {
          table_.f32.pack(&centers_[batch.begin], static_cast<int>(batch.size()), center_record_,
                          {}, tiles);
          tiles += batch.size() * center_record_;
        });
      }
    });
  }

  // This waits for the first estimates, whose kernel fetches the codes ahead of their use.
  //
  // The products are exact. The float steps after them err by under 16 u (|x'|^2 + |c'|^2),
  // which is at most 16 u (3 |x'|^2 + 2 |x' - c'|^2).
  void read_errors(Batch& batch) const {
    for (int i = 0; i < batch.size; ++i) {
      const float* fields = batch.codes[i] + words_;
      batch.errors.absolute[i] = fields[kernels::kResidual];
      batch.errors.squared[i] = 0x3p-20F * fields[kernels::kSquaredNorm];
    }
    batch.errors.relative = 0x1p-18F;
  }

  const kernels::Kernels& table_ = kernels::active();
  const FramedRows<T>& framed_;
  const DenseRows<T>& rows_;
  const kernels::Coding& coding_;
  const Index cols_;
  const Index words_;
  const Index row_record_;
  const Index center_record_;
  const bool kept_;
  Buffer<float> row_codes_;

  Index group_size_ = 1;
  Buffer<float> center_codes_;
  std::vector<const float*> centers_;
  GrowingBuffer<float> center_tiles_;
  std::vector<float> group_errors_;
  std::vector<float> excess_;
};

}  // namespace

double bytes_to_code(const Rows& rows, const kernels::Coding& coding) {
  return static_cast<double>(rows.size() * (ceil_div(rows.cols(), coding.per_word) + kCodeFields)) *
         sizeof(float);
}

template <class T>
std::unique_ptr<Screen> make_coded_screen(const FramedRows<T>& framed,
                                          const kernels::Coding& coding, bool keep, Team& team) {
  return std::make_unique<CodedScreen<T>>(framed, coding, keep, team);
}

template std::unique_ptr<Screen> make_coded_screen(const FramedRows<float>&, const kernels::Coding&,
                                                   bool, Team&);
template std::unique_ptr<Screen> make_coded_screen(const FramedRows<double>&,
                                                   const kernels::Coding&, bool, Team&);

}  // namespace effclust
