// The one definition of distance: float64 differences, squared without FMA, feature j added to
// partial sum j mod 8, and the partial sums added in order.
#pragma once

#include "kernels/simd.hpp"

namespace effclust::kernels {
namespace {

using Doubles = Packet<double>;

template <class T>
EIGEN_ALWAYS_INLINE Doubles load_doubles(const T* values) {
  if constexpr (sizeof(T) == sizeof(double)) {
    return load(values);
  } else if constexpr (kLanes<double> > 2) {
    using Narrow = typename unpacket_traits<Packet<T>>::half;
    return pcast<Narrow, Doubles>(ploadu<Narrow>(values));
  } else {
    double two_floats = 0;
    std::memcpy(&two_floats, values, sizeof two_floats);
    return pcast<Packet<T>, Doubles>(preinterpret<Packet<T>>(splat(two_floats)));
  }
}

// Writes the partial sums, and hands each difference, a packet or a scalar, to `visit(j,
// difference)`. The rows of a list are scattered, so another pair is fetched meanwhile.
template <class A, class B, class Visit>
EIGEN_ALWAYS_INLINE void partial_squares(const A* a, const B* b, Index cols, const A* next,
                                         const B* next_point, double* partial, const Visit& visit) {
  const auto scalar_square = [&](Index j) {
    const double difference = static_cast<double>(a[j]) - static_cast<double>(b[j]);
    visit(j, difference);
    return difference * difference;
  };
  if (cols < kPartialSums) {
    double total = 0;
    for (Index j = 0; j < cols; ++j) total += scalar_square(j);
    partial[0] = total;
    return;
  }

  constexpr int kPackets = kPartialSums / kLanes<double>;
  Doubles sums[kPackets] = {};
  Index j = 0;
  for (; j + kPartialSums <= cols; j += kPartialSums) {
    fetch_ahead(next + j);
    fetch_ahead(next_point + j);
#pragma GCC unroll 4
    for (int p = 0; p < kPackets; ++p) {
      const Index at = j + p * kLanes<double>;
      const Doubles difference = psub(load_doubles(a + at), load_doubles(b + at));
      visit(at, difference);
      sums[p] = padd(sums[p], pmul(difference, difference));
    }
  }
  fetch_ahead(next + cols - 1);
  for (int p = 0; p < kPackets; ++p) pstoreu(partial + p * kLanes<double>, sums[p]);
  for (int l = 0; j + l < cols; ++l) partial[l] += scalar_square(j + l);
}

// Measures up to a batch of pairs. `visitor(i)` gives what sees the differences of pair i.
template <class A, class B, class Visitor>
EIGEN_ALWAYS_INLINE void measure_pairs(const A* const* rows, const B* const* points, int count,
                                       Index cols, double* squares, const Visitor& visitor) {
  // The shorter the rows, the more of them go by while one arrives.
  const int ahead = 1 + static_cast<int>(384 / (cols + 16));
  for (int i = 1; i < lesser(ahead, count) && cols >= kPartialSums; ++i) {
    for (Index j = 0; j < cols; j += 64 / sizeof(A)) fetch_ahead(rows[i] + j);
  }
  alignas(64) double partials[kBatch][kPartialSums];
  for (int i = 0; i < count; ++i) {
    partial_squares(rows[i], points[i], cols, rows[lesser(i + ahead, count - 1)],
                    points[lesser(i + 1, count - 1)], partials[i], visitor(i));
  }
  // These long chains of additions come last, where they hold up no loads.
  for (int i = 0; i < count; ++i) {
    double total = partials[i][0];
    for (int l = 1; l < kPartialSums && cols >= kPartialSums; ++l) total += partials[i][l];
    squares[i] = total;
  }
}

template <class T>
void exact_squares(const T* const* rows, const double* const* points, int count, Index cols,
                   double* squares) {
  measure_pairs(rows, points, count, cols, squares,
                [](int /*i*/) { return [](Index /*j*/, auto /*difference*/) {}; });
}

template <class T>
double sum_of_squares(const T* values, Index size, double scale) {
  constexpr int kPackets = kPartialSums / kLanes<double>;
  constexpr Index kValuesAhead = 1024 / sizeof(T);
  Doubles sums[kPackets] = {};
  Index j = 0;
  for (; j + kPartialSums <= size; j += kPartialSums) {
    fetch_ahead(values + j + kValuesAhead);
    for (int p = 0; p < kPackets; ++p) {
      const Doubles value = pmul(load_doubles(values + j + p * kLanes<double>), splat(scale));
      sums[p] = padd(sums[p], pmul(value, value));
    }
  }
  double partial[kPartialSums];
  for (int p = 0; p < kPackets; ++p) pstoreu(partial + p * kLanes<double>, sums[p]);
  for (int l = 0; j + l < size; ++l)
    partial[l] += (values[j + l] * scale) * (values[j + l] * scale);
  double total = 0;
  for (const double sum : partial) total += sum;
  return total;
}

template <class T>
void add_offsets(const T* const* rows, const T* const* anchors, const double* weights,
                 double* const* sums, int count, Index cols, double* squares) {
  measure_pairs(rows, anchors, count, cols, squares, [&](int i) {
    return [sum = sums[i], weight = weights[i]](Index j, auto difference) {
      using P = decltype(difference);
      pstoreu(sum + j, padd(ploadu<P>(sum + j), pmul(pset1<P>(weight), difference)));
    };
  });
}

// With so few features the partial sums hold one square each, so a row can have a lane to itself.
double exact_nearest(const double* values, Index stride, int rows, Index cols,
                     const Shortlist& points, std::int32_t* nearest) {
  constexpr int kPackets = 2 * kTilePackets;
  constexpr int kLane = kLanes<double>;
  Doubles worst = splat(0.0);
  for (int first = 0; first < rows; first += kPackets * kLane) {
    Doubles least[kPackets];
    Doubles winner[kPackets];
    for (int p = 0; p < kPackets; ++p) {
      least[p] = splat<double>(INFINITY);
      winner[p] = splat<double>(points.numbers[0]);
    }
    for (Index i = 0; i < points.count; ++i) {
      const double* point = points.points + points.numbers[i] * points.stride;
      const auto term = [&](Index j, int p) {
        const Doubles difference =
            psub(load(values + j * stride + first + p * kLane), splat(point[j]));
        return pmul(difference, difference);
      };
      Doubles squares[kPackets];
      for (int p = 0; p < kPackets; ++p) squares[p] = term(0, p);
      for (Index j = 1; j < cols; ++j) {
        for (int p = 0; p < kPackets; ++p) squares[p] = padd(squares[p], term(j, p));
      }
      const Doubles number = splat<double>(points.numbers[i]);
      for (int p = 0; p < kPackets; ++p) {
        winner[p] = pselect(pcmp_lt(squares[p], least[p]), number, winner[p]);
        least[p] = pmin(least[p], squares[p]);
      }
    }
    for (int p = 0; p < kPackets; ++p) {
      const int row = first + p * kLane;
      const Doubles wanted = pcmp_lt(plset<Doubles>(row), splat<double>(rows));
      worst = pmax(worst, pand(wanted, least[p]));
    }
    for (int p = 0; p < kPackets; p += 2) {
      pstoreu(nearest + first + p * kLane, pcast<Doubles, Ints>(winner[p], winner[p + 1]));
    }
  }
  return predux_max(worst);
}

void rough_squares(const float* const* rows, const float* const* points, int count, Index cols,
                   double* squares) {
  constexpr int kSums = 4;
  constexpr Index kLane = kLanes<float>;
  for (int i = 0, ahead = 0; i < count; ++i) {
    // A row's pairs follow each other.
    while (ahead < count - 1 && (ahead <= i || rows[ahead] == rows[i])) ++ahead;
    const float* next_row = rows[ahead];
    const float* next_point = points[lesser(i + 1, count - 1)];
    const auto offsets = [&](Index j) { return psub(load(rows[i] + j), load(points[i] + j)); };
    Floats sums[kSums];
    for (Floats& sum : sums) sum = splat(0.0F);
    Index j = 0;
    for (; j + kSums * kLane <= cols; j += kSums * kLane) {
#pragma GCC unroll 4
      for (int s = 0; s < kSums; ++s) {
        const Index at = j + s * kLane;
        if (s * kLane % 16 == 0) {
          fetch_ahead(next_row + at);
          fetch_ahead(next_point + at);
        }
        sums[s] = pmadd(offsets(at), offsets(at), sums[s]);
      }
    }
    for (; j < cols; j += kLane) {
      const Index at = lesser(j, cols - kLane);
      const Floats rest = pand(lanes_from<float>(j - at), offsets(at));
      sums[0] = pmadd(rest, rest, sums[0]);
    }
    const float square = predux(padd(padd(sums[0], sums[1]), padd(sums[2], sums[3])));
    squares[i] = square > 0x1p-80F && square < INFINITY ? square : NAN;
  }
}

}  // namespace
}  // namespace effclust::kernels
