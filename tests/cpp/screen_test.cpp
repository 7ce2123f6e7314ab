#include "check.hpp"
#include "distance/dense_screen.hpp"
#include "kernels/dispatch.hpp"
#include "samples.hpp"

namespace {

using namespace effclust;

// Rows take turns: noise, equal magnitudes, which fill the sums of products, and one large value.
Matrix<float> awkward_rows(Index rows, Index cols) {
  Random random(3);
  Matrix<float> x(rows, cols);
  for (Index i = 0; i < rows; ++i) {
    for (Index j = 0; j < cols; ++j) {
      const double noise = 2 * random.uniform() - 1;
      const double level = i % 2 == 0 ? 1 : -1;
      const double spike = j == i % cols ? 4 * level : noise / 8;
      x.row(i)[j] = static_cast<float>(i % 3 == 0 ? noise : i % 3 == 1 ? level : spike);
    }
  }
  return x;
}

// Each lower bound holds, and falls short of the distance by less than `slack` times the root of
// the width.
void check_bounds(Screen& screen, const Matrix<float>& x, Index group_size, double slack,
                  Team& team) {
  const Matrix<double> centers = test::first_rows(x, 45);
  const Groups groups(centers.rows, group_size);
  screen.set_centers(centers, groups, team);
  const std::vector<Index> rows = indices({0, x.rows});
  Batch batch(group_size);
  screen.load(rows.data(), static_cast<int>(x.rows), batch);
  for (Index group = 0; group < groups.count(); ++group) {
    const Range places = groups.places(group);
    screen.estimate(group, batch);
    kernels::active().bound(batch.squares.data(), batch.size, static_cast<int>(places.size()),
                            batch.errors);
    for (Index c = places.begin; c < places.end; ++c) {
      for (const Index row : rows) {
        const double shortfall = std::sqrt(test::square(x.row(row), centers.row(c), x.cols)) -
                                 batch.squares[(c - places.begin) * kStride + row];
        CHECK(shortfall >= 0 && shortfall < slack * std::sqrt(x.cols));
      }
    }
  }
}

TEST(every_dense_screen_bounds_the_distance_closely) {
  const kernels::Kernels& table = kernels::active();
  Team team({1, {}});
  for (const Index cols : {16, 17, 31, 64, 67, 130, 333}) {
    const Matrix<float> x = awkward_rows(59, cols);
    const DenseRows<float> rows(x.view(), Metric::kEuclidean, team);
    const FramedRows<float> framed{rows, std::vector<float>(cols), std::vector<double>(cols)};
    const Matrix<double> doubles = test::first_rows(x, x.rows);
    const DenseRows<double> wide_rows(doubles.view(), Metric::kEuclidean, team);
    const FramedRows<double> wide{wide_rows, std::vector<double>(cols), std::vector<double>(cols)};
    // Small groups lie in tiles, and with large ones the rows do.
    for (const Index group_size : {5, 16, 45, 400}) {
      check_bounds(*make_float_screen(framed), x, group_size, 1e-4, team);
      check_bounds(*make_float_screen(wide), x, group_size, 1e-4, team);
      check_bounds(*make_double_screen(wide), x, group_size, 1e-5, team);
      for (const bool keep : {false, true}) {
        check_bounds(*make_coded_screen(framed, table.shorts, keep, team), x, group_size, 1e-3,
                     team);
        if (table.bytes.per_word == 0) continue;
        check_bounds(*make_coded_screen(framed, table.bytes, keep, team), x, group_size, 0.06,
                     team);
      }
    }
  }
}

}  // namespace
