// The screen for dense rows: integer products where they are tight enough, else float differences.
#pragma once

#include "distance/dense_rows.hpp"

namespace effclust {

template <class T>
std::unique_ptr<Screen> make_dense_screen(const DenseRows<T>& rows, const Screen::Plan& plan,
                                          Team& team);

}  // namespace effclust
