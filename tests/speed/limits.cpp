#include "limits.hpp"

#include "kernels/integers.hpp"

namespace effclust::speed {
namespace {

using namespace kernels;

// Enough independent sums to hide any instruction's latency.
constexpr int kChains = 12;
constexpr int kRounds = 100'000;

// Makes the compiler forget what a register holds.
template <class P>
EIGEN_ALWAYS_INLINE void obscure(P& packet) {
#ifdef __aarch64__
  asm volatile("" : "+w"(packet));
#else
  asm volatile("" : "+v"(packet));
#endif
}

template <class Sum, class Step>
double repeat(float* sink, const Step& step) {
  Sum sums[kChains];
  Floats value = splat(*sink);
  for (Sum& sum : sums) sum = as<Sum>(value);
  for (int round = 0; round < kRounds; ++round) {
#pragma GCC unroll 16
    for (Sum& sum : sums) {
      obscure(value);
      sum = step(sum, value);
    }
  }
#pragma GCC unroll 16
  for (const Sum& sum : sums) *sink += predux(as<Floats>(sum));
  return 1.0 * kRounds * kChains * kLanes<float>;
}

double floats(float* sink) {
  return repeat<Floats>(sink, [](Floats sum, Floats value) { return pmadd(value, value, sum); });
}

template <class Code>
double integers(float* sink) {
  return 4.0 / sizeof(typename Code::Stored) *
         repeat<typename Code::Sums>(sink, [](auto sum, Floats value) {
           const Ints word = preinterpret<Ints>(value);
           return Code::add_products(sum, word, word);
         });
}

#ifdef EFFCLUST_NO_BYTE_PRODUCTS
constexpr decltype(Limits::bytes) bytes = nullptr;
#else
constexpr auto bytes = integers<Bytes>;
#endif

double memory(const float* values, Index count, float* sink) {
  Floats low = splat(0.0F);
  Floats high = low;
  for (Index i = 0; i < count; i += kTileRows<float>) {
    low = por(low, load(values + i));
    high = por(high, load(values + i + kLanes<float>));
  }
  *sink += predux(por(low, high));
  return static_cast<double>(count) * sizeof(float);
}

}  // namespace

extern constexpr Limits EFFCLUST_ISA_TABLE{floats, integers<Shorts>, bytes, memory};

}  // namespace effclust::speed
