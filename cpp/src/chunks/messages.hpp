// What is asked of a chunk and what it replies, and how both are flattened.
#pragma once

#include <cmath>
#include <limits>
#include <type_traits>
#include <vector>

#include "effclust/chunks.hpp"
#include "fuzzy/pull.hpp"
#include "kmeans/lloyd.hpp"
#include "runtime/checks.hpp"

namespace effclust {

// All but the survey first give each row to its nearest centre, if there are centres.
enum class Question { kSurvey, kSums, kFarthest, kLoss, kDuplicates, kSample, kPull, kCount };

// The first number of every message. It changes whenever their fields do.
constexpr double kMessageVersion = 0xeffc02;

struct Request {
  Question question = Question::kSurvey;
  Metric metric = Metric::kEuclidean;
  double weight_unit = 1;  // Weights in both directions are multiples of it, so no sum overflows.
  Matrix<double> centers;
  std::vector<Move> moves;  // For the sums.
  double m = 0;             // For the pull.
  // For a sample, a row's chance is its weight times (per_weight + per_loss * its loss).
  double per_weight = 0;
  double per_loss = 0;
  Index seed = 0;
};

struct Sums {
  std::vector<Index> counts;
  std::vector<double> weights;
  std::vector<double> scatters;
  Matrix<double> means;
};

struct Reply {
  // The survey gives the sums of one cluster of all rows, unweighted, with these.
  bool single_precision = false;
  double weight_unit = 1;  // The chunk's own.
  double weight = 0;

  Sums sums;
  std::vector<FarRow> farthest;
  double loss = 0;
  double inertia = 0;  // The loss as users see it.
  Matrix<double> sample;
  std::vector<double> sample_weights;
  Pull pull;
};

// Lists a structure's fields, once for both directions.
template <class T, class Visit>
void for_each_field(T& x, Visit& visit) {
  using Plain = std::remove_const_t<T>;
  if constexpr (std::is_same_v<Plain, Request>) {
    visit(x.question, x.metric, x.weight_unit, x.centers, x.moves, x.m, x.per_weight, x.per_loss,
          x.seed);
  } else if constexpr (std::is_same_v<Plain, Reply>) {
    visit(x.single_precision, x.weight_unit, x.weight, x.sums, x.farthest, x.loss, x.inertia,
          x.sample, x.sample_weights, x.pull);
  } else if constexpr (std::is_same_v<Plain, Sums>) {
    visit(x.counts, x.weights, x.scatters, x.means);
  } else if constexpr (std::is_same_v<Plain, Pull>) {
    visit(x.offsets, x.totals, x.objective, x.sharpness, x.weight);
  } else if constexpr (std::is_same_v<Plain, FarRow>) {
    visit(x.row, x.cluster, x.square, x.values);
  } else if constexpr (std::is_same_v<Plain, Move>) {
    visit(x.row, x.cluster);
  } else {
    visit(x.rows, x.cols, x.values);
  }
}

inline void require_sound(bool condition) {
  require(condition, "A message between chunks is damaged: its parts do not fit together.");
}

class Writer {
 public:
  template <class... Fields>
  void operator()(const Fields&... fields) {
    (write(fields), ...);
  }

  Message message;

 private:
  template <class T>
  void write(const std::vector<T>& values) {
    write(values.size());
    for (const T& value : values) write(value);
  }

  template <class T>
  void write(const T& value) {
    if constexpr (std::is_class_v<T>) {
      for_each_field(value, *this);
    } else {
      message.push_back(static_cast<double>(value));
    }
  }
};

class Reader {
 public:
  explicit Reader(VectorView<double> message) : message_(message) {}

  template <class... Fields>
  void operator()(Fields&... fields) {
    (read(fields), ...);
  }

  [[nodiscard]] bool at_end() const { return next_ == message_.size; }

 private:
  void require_left(Index count) const {
    require(count <= message_.size - next_, "A message between chunks is cut short.");
  }

  template <class T>
  void read(std::vector<T>& values) {
    Index size = 0;
    read(size);
    require_left(size);
    values.resize(size);
    for (T& value : values) read(value);
  }

  void read(Matrix<double>& matrix) {
    for_each_field(matrix, *this);
    require_sound(static_cast<double>(matrix.rows) * static_cast<double>(matrix.cols) ==
                  static_cast<double>(matrix.values.size()));
  }

  template <class T>
  void read(T& value) {
    if constexpr (std::is_class_v<T>) {
      for_each_field(value, *this);
    } else {
      require_left(1);
      const double number = message_[next_++];
      using Number = std::conditional_t<std::is_enum_v<T>, int, T>;
      if constexpr (std::is_integral_v<Number>) {
        // Whole numbers are counts and places, and none is negative.
        require_sound(number >= 0 && number == std::floor(number) &&
                      number < std::ldexp(1.0, std::numeric_limits<Number>::digits));
      }
      value = static_cast<T>(static_cast<Number>(number));
    }
  }

  VectorView<double> message_;
  Index next_ = 0;
};

template <class T>
Message encode(const T& value) {
  Writer writer;
  writer(kMessageVersion, value);
  return std::move(writer.message);
}

template <class T>
T decode(VectorView<double> message) {
  Reader reader(message);
  double version = 0;
  reader(version);
  require(version == kMessageVersion, "A message between chunks is not from effclust ",
          EFFCLUST_VERSION, ". Install the same version on every machine.");
  T value;
  reader(value);
  require_sound(reader.at_end());
  return value;
}

}  // namespace effclust
