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

// Also hands each difference, a packet or a scalar, to `visit(j, difference)`. The rows of a list
// are scattered, so the next pair is fetched meanwhile.
template <class A, class B, class Visit>
EIGEN_ALWAYS_INLINE double exact_square(const A* a, const B* b, Index cols, const A* next,
                                        const B* next_point, const Visit& visit) {
  const auto scalar_square = [&](Index j) {
    const double difference = static_cast<double>(a[j]) - static_cast<double>(b[j]);
    visit(j, difference);
    return difference * difference;
  };
  double total = 0;
  if (cols < kPartialSums) {
    for (Index j = 0; j < cols; ++j) total += scalar_square(j);
    return total;
  }

  constexpr int kPackets = kPartialSums / kLanes<double>;
  Doubles sums[kPackets];
  for (Doubles& sum : sums) sum = splat(0.0);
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
  double partial[kPartialSums];
  for (int p = 0; p < kPackets; ++p) pstoreu(partial + p * kLanes<double>, sums[p]);
  for (int l = 0; j + l < cols; ++l) partial[l] += scalar_square(j + l);
#pragma GCC unroll 8
  for (const double sum : partial) total += sum;
  return total;
}

// How many rows ahead to fetch, so that a short row too has time to arrive.
int lookahead(Index cols) { return 1 + static_cast<int>(128 / (cols + 16)); }

template <class T>
void exact_squares(const T* const* rows, const double* const* points, int count, Index cols,
                   double* squares) {
  const int ahead = lookahead(cols);
  for (int i = 0; i < count; ++i) {
    squares[i] =
        exact_square(rows[i], points[i], cols, rows[lesser(i + ahead, count - 1)],
                     points[lesser(i + 1, count - 1)], [](Index /*j*/, auto /*difference*/) {});
  }
}

template <class T>
void add_offsets(const T* const* rows, const T* const* anchors, const double* weights,
                 double* const* sums, int count, Index cols, double* squares) {
  const int ahead = lookahead(cols);
  for (int i = 0; i < count; ++i) {
    double* sum = sums[i];
    const double weight = weights[i];
    const auto add = [&](Index j, auto difference) {
      using P = decltype(difference);
      pstoreu(sum + j, padd(ploadu<P>(sum + j), pmul(pset1<P>(weight), difference)));
    };
    squares[i] = exact_square(rows[i], anchors[i], cols, rows[lesser(i + ahead, count - 1)],
                              anchors[lesser(i + 1, count - 1)], add);
  }
}

}  // namespace
}  // namespace effclust::kernels
