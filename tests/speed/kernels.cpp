// Prints this machine's limits, each kernel's share of its limit, and the C++ entry points' times.
#include <chrono>
#include <cstdio>
#include <map>
#include <string>

#include "effclust/kmeans.hpp"
#include "kernels/dispatch.hpp"
#include "limits.hpp"
#include "runtime/buffer.hpp"
#include "runtime/random.hpp"
#include "runtime/team.hpp"

namespace effclust::speed {

extern const Limits baseline_table, avx2_table, avx512_table, neon_dot_table;

namespace {

using kernels::kBatch;
using kernels::kStride;

const std::map<std::string, const Limits*> kLimits{
    {"baseline", &baseline_table},
#ifdef EFFCLUST_HAS_avx2
    {"avx2", &avx2_table},
    {"avx512", &avx512_table},
#endif
#ifdef EFFCLUST_HAS_neon_dot
    {"neon_dot", &neon_dot_table},
#endif
};

// The best rate, in billions a second, of calls that each give how much they did.
template <class Work>
double rate(const Work& work) {
  using Clock = std::chrono::steady_clock;
  double best = 0;
  for (const auto end = Clock::now() + std::chrono::milliseconds(300); Clock::now() < end;) {
    const auto began = Clock::now();
    const double amount = work();
    const std::chrono::duration<double, std::nano> time = Clock::now() - began;
    best = std::max(best, amount / time.count());
  }
  return best;
}

Buffer<float> noise(Index size) {
  Random random(0);
  Buffer<float> values(size);
  for (Index i = 0; i < size; ++i) values[i] = static_cast<float>(random.uniform());
  return values;
}

std::vector<const float*> rows_of(const float* values, Index rows, Index cols) {
  std::vector<const float*> pointers(rows);
  for (Index i = 0; i < rows; ++i) pointers[i] = values + i * cols;
  return pointers;
}

void print_share(const char* kernel, Index cols, double measured, const char* unit, double limit) {
  std::printf("| %s | %td | %.1f %s | %.0f%% |\n", kernel, cols, measured, unit,
              100 * measured / limit);
}

void time_kernels(const kernels::Kernels& table, const Buffer<float>& large, Index size) {
  const Limits& limits = *kLimits.at(table.name);
  float sink = 0;
  const double floats = rate([&] { return limits.floats(&sink); });
  const double shorts = rate([&] { return limits.shorts(&sink); });
  const double bytes = limits.bytes != nullptr ? rate([&] { return limits.bytes(&sink); }) : 0;
  const double memory = rate([&] { return limits.memory(large.data(), size, &sink); });
  std::printf(
      "\n%s, one core: float32 %.1f GMAC/s, int16 %.1f GMAC/s, int8 %.1f GMAC/s, memory %.1f "
      "GB/s\n\n",
      table.name, floats, shorts, bytes, memory);
  std::printf("| Kernel | Features | Rate | Share of its limit |\n|---|--:|--:|--:|\n");

  constexpr int kPoints = 48;
  for (const Index cols : {48, 784}) {
    const std::vector<const float*> rows = rows_of(large.data(), size / cols, cols);
    const std::vector<float> origin(cols, 0.5F);
    const std::vector<double> point(cols, 0.5);
    const std::vector<const double*> points(kBatch, point.data());
    Buffer<float> tiles(kBatch * cols);
    std::vector<float> codes(kBatch * cols);
    Buffer<float> scratch(cols + kBatch);
    Buffer<float> out(kBatch * kStride);
    double squares[kBatch];

    const auto streaming = [&](const char* name, const auto& kernel) {
      const double measured = rate([&] {
        for (Index first = 0; first + kBatch <= length(rows); first += kBatch) kernel(&rows[first]);
        return static_cast<double>(size) * sizeof(float);
      });
      print_share(name, cols, measured, "GB/s", memory);
    };
    const auto computing = [&](const char* name, double limit, const auto& kernel) {
      const double measured = rate([&] {
        for (int repeat = 0; repeat < 100; ++repeat) kernel();
        return 100.0 * kBatch * kPoints * static_cast<double>(cols);
      });
      print_share(name, cols, measured, "GMAC/s", limit);
    };
    streaming("exact distance", [&](const float* const* batch) {
      table.f32.exact_squares(batch, points.data(), kBatch, cols, squares);
    });
    streaming("packing", [&](const float* const* batch) {
      table.f32.pack(batch, kBatch, cols, {origin.data(), 1}, tiles.data());
    });
    for (const auto term : {kernels::Term::kProduct, kernels::Term::kSquare}) {
      computing(term == kernels::Term::kSquare ? "float32 differences" : "float32 products", floats,
                [&] {
                  table.f32.compare(term, tiles.data(), kBatch, cols, rows.data(), kPoints,
                                    out.data(), kStride, {});
                });
    }
    for (const kernels::Coding* coding : {&table.shorts, &table.bytes}) {
      if (coding->per_word == 0) continue;
      const bool wide = coding == &table.shorts;
      const Index words = cols / coding->per_word;
      const Index record = words + kernels::kCodeFields + ceil_div(words, kernels::kRunWords);
      streaming(wide ? "int16 coding" : "int8 coding", [&](const float* const* batch) {
        coding->encode_floats(batch, kBatch, cols, {origin.data(), 1}, false, codes.data(), record,
                              scratch.data());
      });
      // Rows stand in for centres too, which changes the results and not the time.
      const std::vector<const float*> coded = rows_of(codes.data(), kBatch, record);
      const double limit = wide ? shorts : bytes;
      table.f32.pack(coded.data(), kBatch, words + kernels::kCodeFields, {}, tiles.data());
      computing(wide ? "int16 products, rows tiled" : "int8 products, rows tiled", limit, [&] {
        coding->compare_tiled_rows(tiles.data(), kBatch, words, coded.data(), kPoints, out.data(),
                                   kStride);
      });
      table.f32.pack(coded.data(), kPoints, record, {}, tiles.data());
      computing(wide ? "int16 products, centres tiled" : "int8 products, centres tiled", limit,
                [&] {
                  coding->compare_tiled_centers(tiles.data(), kPoints, words, record, coded.data(),
                                                kBatch, out.data());
                });
    }
  }
}

void time_entry_points(const Buffer<float>& values) {
  std::printf(
      "\n| C++ call on uniform noise | Rows | Features | k | ms |\n|---|--:|--:|--:|--:|\n");
  for (const MatrixView<float> x :
       {MatrixView<float>{values.data(), 200, 5}, {values.data(), 100'000, 50}}) {
    KMeansOptions options;
    options.n_clusters = x.rows < 1000 ? 4 : 100;
    options.max_iter = 20;
    const Matrix<double> centers = kmeans(x, options).centers;
    const auto print = [&](const char* name, const auto& call) {
      const double per_nanosecond = rate([&] {
        call();
        return 1.0;
      });
      std::printf("| %s | %td | %td | %d | %.3g |\n", name, x.rows, x.cols, options.n_clusters,
                  1e-6 / per_nanosecond);
    };
    print("kmeans, 20 steps", [&] { kmeans(x, options); });
    print("nearest_centers", [&] { nearest_centers(x, centers); });
  }
}

}  // namespace
}  // namespace effclust::speed

int main() {
  using namespace effclust;
  constexpr Index kSize = Index{1} << 26;  // Far larger than any cache.
  const Buffer<float> large = speed::noise(kSize);
  for (const kernels::Kernels* table : kernels::supported()) {
    speed::time_kernels(*table, large, kSize);
  }
  speed::time_entry_points(large);
}
