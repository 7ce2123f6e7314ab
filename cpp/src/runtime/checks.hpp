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

// A refusal that names a row.
class BadRow : public std::invalid_argument {
 public:
  BadRow(const std::string& fault, Index row)
      : std::invalid_argument(sentence(fault, ", first in row ", row, ".")),
        fault_(fault),
        row_(row) {}

  // The same refusal, for rows that are a part of more.
  [[nodiscard]] BadRow counted_from(Index first_row) const {
    return {fault_.what(), first_row + row_};
  }

 private:
  std::invalid_argument fault_;  // Unlike a string, it is copied without throwing.
  Index row_;
};

[[noreturn]] inline void refuse_size(const char* name) {
  refuse("Input ", name, " contains values too large: their squares overflow float64. Rescale it.");
}

[[noreturn]] inline void refuse_tiny_values() {
  refuse("Input X contains values too small: the squares of their differences underflow float64. ",
         "Rescale it.");
}

inline void require_some_weight(double largest) {
  require(largest > 0, "All sample weights are zero. At least one weight must be positive.");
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
