// Dense samples of any stored type, seen as rows of T.
#pragma once

#include <memory>

#include "distance/rows.hpp"

namespace effclust {

template <class View>
constexpr bool kIsDense = false;
template <class Stored>
constexpr bool kIsDense<MatrixView<Stored>> = true;

template <class T>
class DenseRows final : public Rows {
 public:
  // Up to a batch of rows, in place if they are stored as they are needed, and else converted.
  class Fetched {
   public:
    Fetched(const DenseRows& from, const Index* rows, int count);
    Fetched(const DenseRows& from, Range range);

    [[nodiscard]] const T* const* data() const { return pointers_; }
    [[nodiscard]] int size() const { return count_; }
    // As many rows again, if these seem to follow each other where they are stored.
    [[nodiscard]] kernels::Ahead ahead() const { return ahead_; }

   private:
    template <class RowAt>
    void fetch(const DenseRows& from, const RowAt& row_at);

    const T* pointers_[kBatch];
    int count_;
    kernels::Ahead ahead_{};
    Buffer<T> converted_;
  };

  // Refuses sparse data and an empty shape. Under `Metric::kCosine` rows have length 1.
  DenseRows(const Dataset& data, Metric metric, Team& team);

  // As `select`, keeping the type.
  [[nodiscard]] DenseRows subset(const std::vector<Index>& selection) const {
    DenseRows view = *this;
    view.selection_ = &selection;
    return view;
  }

  // Refuses NaN, infinity and overflowing squares, in up to a batch of rows or in all.
  void require_finite_rows(Range batch) const;
  void require_all_finite(Team& team) const;

  // The middle of the rows, and how far they reach from it, judged from a few of them.
  struct Extent {
    std::vector<T> origin;
    double reach = 0;
    double crest = 0;  // A row's largest offset over its typical one, on average.
  };
  [[nodiscard]] Extent extent() const;

  void read_batch(const Index* rows, Index count, double* out) const override;
  void add_offsets(const Transfer* transfers, int count, double* squares) const override;
  [[nodiscard]] std::unique_ptr<Ruler> ruler(MatrixView<double> centers, Team& team) const override;
  [[nodiscard]] std::unique_ptr<Ruler> rough_ruler(MatrixView<double> centers,
                                                   Team& team) const override;
  [[nodiscard]] std::unique_ptr<Screen> screen(const Screen::Plan& plan, Team& team) const override;

 private:
  [[nodiscard]] std::unique_ptr<Rows> copy() const override {
    return std::make_unique<DenseRows>(*this);
  }
  [[nodiscard]] double find_value(Index row, bool (*test)(double)) const override;

  Dataset data_;
};

// Refuses an empty shape.
Rows::Shape shape_of(const Dataset& data);

bool is_sparse(const Dataset& data);

}  // namespace effclust
