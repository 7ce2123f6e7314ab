// A few lines of test harness, so that the tests build wherever the library does.
#pragma once

#include <cmath>
#include <map>
#include <stdexcept>
#include <string>

namespace test {

inline std::map<std::string, void (*)()>& all() {
  static std::map<std::string, void (*)()> tests;
  return tests;
}

inline void check(bool holds, const char* claim, const char* file, int line) {
  if (!holds) throw std::logic_error(file + (":" + std::to_string(line)) + ": " + claim);
}

inline bool near(double a, double b, double tolerance = 1e-9) {
  return std::abs(a - b) <= tolerance * std::max(std::abs(a), std::abs(b));
}

// Whether `call` throws an `Error` whose message has `words` in it.
template <class Error = std::invalid_argument, class Call>
bool throws(const std::string& words, const Call& call) {
  try {
    call();
  } catch (const Error& error) {
    return std::string(error.what()).find(words) != std::string::npos;
  }
  return false;
}

}  // namespace test

#define CHECK(...) test::check((__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__)
#define TEST(name)                                                                           \
  static void name();                                                                        \
  [[maybe_unused]] static const bool name##_added = test::all().emplace(#name, name).second; \
  static void name()
