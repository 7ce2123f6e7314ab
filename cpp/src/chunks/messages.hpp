// What is asked of a chunk and what it replies, and how both are flattened.
#pragma once

#include <type_traits>
#include <vector>

#include "effclust/chunks.hpp"
#include "fuzzy/pull.hpp"
#include "kmeans/lloyd.hpp"
#include "runtime/checks.hpp"

namespace effclust {

// All but the survey first give each row to its nearest centre, if there are centres.
enum class Question { kSurvey, kSums, kFarthest, kLoss, kSample, kPull };

struct Request {
  Question question = Question::kSurvey;
  Metric metric = Metric::kEuclidean;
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
  Matrix<double> means;
};

struct Reply {
  // The survey gives the sums of one cluster of all rows, unweighted, with these.
  bool single_precision = false;
  double scatter = 0;
  double weight = 0;

  Sums sums;
  std::vector<FarRow> farthest;
  double loss = 0;
  Matrix<double> sample;
  std::vector<double> sample_weights;
  Pull pull;
};

// Lists a structure's fields, once for both directions.
template <class T, class Visit>
void for_each_field(T& x, Visit& visit) {
  using Plain = std::remove_const_t<T>;
  if constexpr (std::is_same_v<Plain, Request>) {
    visit(x.question, x.metric, x.centers, x.moves, x.m, x.per_weight, x.per_loss, x.seed);
  } else if constexpr (std::is_same_v<Plain, Reply>) {
    visit(x.single_precision, x.scatter, x.weight, x.sums, x.farthest, x.loss, x.sample,
          x.sample_weights, x.pull);
  } else if constexpr (std::is_same_v<Plain, Sums>) {
    visit(x.counts, x.weights, x.means);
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

 private:
  void require_left(double count) const {
    require(count >= 0 && count <= static_cast<double>(message_.size - next_),
            "A message between chunks is cut short.");
  }

  template <class T>
  void read(std::vector<T>& values) {
    double size = 0;
    read(size);
    require_left(size);
    values.resize(static_cast<std::size_t>(size));
    for (T& value : values) read(value);
  }

  template <class T>
  void read(T& value) {
    if constexpr (std::is_class_v<T>) {
      for_each_field(value, *this);
    } else {
      require_left(1);
      using Number = std::conditional_t<std::is_enum_v<T>, int, T>;
      value = static_cast<T>(static_cast<Number>(message_[next_++]));
    }
  }

  VectorView<double> message_;
  Index next_ = 0;
};

template <class T>
Message encode(const T& value) {
  Writer writer;
  writer(value);
  return std::move(writer.message);
}

template <class T>
T decode(VectorView<double> message) {
  T value;
  Reader{message}(value);
  return value;
}

}  // namespace effclust
