// Getting out of a local minimum, after Fritzke, "Breathing K-Means": add centres where the loss is
// largest, settle, merge away those that matter least, and settle again, for as long as that helps.
#pragma once

#include "kmeans/problem.hpp"

namespace effclust {

// `pass` has assigned the rows to `centers`. On return the centres' loss is no larger, and they
// need only converge. `make_pass` gives a pass for more centres.
void breathe(LocalPass& pass, Centers& centers,
             const std::function<LocalPass(const Centers&)>& make_pass, Random& random, Team& team);

}  // namespace effclust
