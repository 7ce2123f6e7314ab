// Refusals that name their cause.
#pragma once

#include <sstream>
#include <stdexcept>
#include <string>

#include "effclust/matrix.hpp"

namespace effclust {

template <class... Parts>
std::string sentence(const Parts&... parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
}

template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  throw std::invalid_argument(sentence(parts...));
}

template <class... Parts>
void require(bool condition, const Parts&... parts) {
  if (!condition) refuse(parts...);
}

// NaN is refused too.
template <class Number>
void require_at_least(const char* name, Number value, double least) {
  require(static_cast<double>(value) >= least, name, "=", value, " must be at least ", least, ".");
}

inline void require_output(const Output& out) {
  require(std::visit([](auto* values) { return values != nullptr; }, out),
          "The output is a null pointer.");
}

inline void require_clusters(Index n_clusters, Index rows) {
  require_at_least("n_clusters", n_clusters, 1);
  require(n_clusters <= rows, "n_samples=", rows, " should be >= n_clusters=", n_clusters,
          ": X has fewer rows than there are clusters.");
}

}  // namespace effclust
