// The screens for dense rows. Each moves a row x and a centre c to nearby points x' and c' that are
// cheap to compare. By the triangle inequality |x - c| is within |x - x'| + |c - c'| of |x' - c'|.
//
// In their proofs u = 2^-24 is the rounding error of a float, and |c| <= |x| + |x - c| turns an
// error that grows with the centre's length into one for the row and a relative one.
#pragma once

#include "distance/dense_rows.hpp"

namespace effclust {

// Rows as the screens see them: centred, and scaled to about 1.
template <class T>
struct FramedRows {
  const DenseRows<T>& rows;
  std::vector<T> origin;
  std::vector<double> wide_origin;  // The same, for centres.
  double scale = 1;

  [[nodiscard]] kernels::Frame<T> frame() const { return {origin.data(), static_cast<T>(scale)}; }
};

// Differences of floats. `framed` must outlive this screen and the next two.
template <class T>
std::unique_ptr<Screen> make_float_screen(const FramedRows<T>& framed);

// Differences of doubles, for rows whose spread about the origin dwarfs their distances to centres.
std::unique_ptr<Screen> make_double_screen(const FramedRows<double>& framed);

// Products of integers. The rows' codes are kept, or else made afresh for each use.
template <class T>
std::unique_ptr<Screen> make_coded_screen(const FramedRows<T>& framed,
                                          const kernels::Coding& coding, bool keep, Team& team);
double bytes_to_code(const Rows& rows, const kernels::Coding& coding);

// Starts with the fastest of those that suits the rows, and steps down to finer ones where it
// leaves too much open.
template <class T>
std::unique_ptr<Screen> make_dense_screen(const DenseRows<T>& rows, const Screen::Plan& plan,
                                          Team& team);

}  // namespace effclust
