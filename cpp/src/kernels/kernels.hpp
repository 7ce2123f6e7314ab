// The inner loops, as a table of functions for each instruction set.
//
// Most of them work on tiles. A tile holds `tile_rows` rows transposed, word j of row r at
// `j * tile_rows + r`, so each row has a SIMD lane to itself: any width and any number of centres
// run at the full rate, and no result needs a horizontal sum.
//
// The files that include this one are compiled for wide instruction sets too, so it declares plain
// data only. An inline function here could reach an older CPU in its wide form.
#pragma once

#include <cstddef>
#include <cstdint>

namespace effclust::kernels {

using Index = std::ptrdiff_t;

// Rows go through the kernels in batches of at most this many: a whole number of tiles, and the
// bits of one mask.
constexpr int kBatch = 64;
// The distance between one centre's results for a batch and the next centre's. A power of two
// would crowd them into a few cache sets.
constexpr Index kStride = kBatch + 16;

// The exact distance adds feature j to partial sum j mod kPartialSums.
constexpr int kPartialSums = 8;

// How many interleaved stripes `stripe_maxima` cuts a list into.
constexpr int kStripes = 128;

// No lower bound is larger. It is safely below the root of the first float square to overflow.
constexpr float kFar = 0x1p62F;

// What `compare` adds up over the features.
enum class Term { kSquare, kAbsolute, kMaximum, kProduct };

// Memory that will be read next. A kernel fetches it at an even pace while it computes.
struct Ahead {
  const char* begin;
  Index bytes;
};

// A row stands at (x - origin) * scale. A null origin leaves it as it is.
template <class T>
struct Frame {
  const T* origin;
  T scale;
};

// A longer point could overflow a sum of squared lengths.
constexpr float kLongestSquared = 0x1p120F;

// Rows of this many features may be coded: at least a packet, and few enough for fine steps.
constexpr Index kFewestCodedCols = 16;
constexpr Index kMostCodedCols = 65'536;

// A coded row is its integers, several to a word, and then these words. The residual bounds how
// far coding has moved the row.
enum CodeField { kStep, kSquaredNorm, kResidual, kCodeFields };

// Products are summed in runs of this many words, a cache line. A coded centre ends with one more
// word for each run.
constexpr Index kRunWords = 16;

// An estimate s of a squared distance promises that the distance is between
//   sqrt(s - squared[row]) * (1 - relative) - (absolute[row] + center)   and
//   sqrt(s + squared[row]) * (1 + relative) + (absolute[row] + center).
struct Errors {
  alignas(64) float absolute[kBatch];
  alignas(64) float squared[kBatch];
  float relative;
  float center;
};

// For each row of a batch, the centre with the least estimate, and bounds on the distances.
struct Ranking {
  alignas(64) std::int32_t first[kBatch];
  alignas(64) float first_lower[kBatch];
  alignas(64) float first_upper[kBatch];
  alignas(64) float others_lower[kBatch];
};

// A centre of a group that might be the nearest to a row of a batch.
struct Rival {
  std::int32_t lane;
  std::int32_t center;
  float lower;
};

// What one candidate centre would take off the loss of a batch.
struct Gain {
  float lower;
  float upper;
  std::uint64_t rows;  // A bit for each row that might move to it.
  int count;           // Of those bits.
};

// How a sum from `compare` becomes a distance.
template <class T>
struct Finish {
  T factor;
  bool root;
  T least;  // A smaller sum cannot be trusted.
};

// For each row, its medoid, its distances to that one and to the next nearest, and its weight.
struct Ties {
  const std::int32_t* labels;
  const double* nearest;
  const double* second;
  const double* weights;
};

struct FuzzyTotals {
  double objective;  // The weighted sum of u^m times the squared distance.
  double sharpness;  // That of u^2.
  double nearest;    // No squared distance is smaller.
};

// A batch of rows, and k fuzzy centres.
template <class T>
struct FuzzyBatch {
  const T* const* rows;
  const T* tiles;  // The same rows, needed if they have under `tile_rows` features.
  int count;
  Index cols;
  const T* centers;
  Index k;
  // A centre takes the rows' offsets by way of this origin, which saves it taking differences of
  // its own, unless a row is within its squared distance `too_close` of any centre.
  const T* origin;
  const double* too_close;
};

// Some of the points that lie `stride` values apart.
struct Shortlist {
  const double* points;
  Index stride;
  const std::int32_t* numbers;
  Index count;
};

struct SparseEntry {
  std::int32_t column;
  float value;
};

struct SparseBatch {
  const SparseEntry* entries;
  const Index* ends;     // Of each row's entries.
  const float* squares;  // The rows' squared lengths, for a whole batch.
  int count;
};

// Feature j of centre c is at `values[j * width + c]`, and the width is a whole number of packets.
struct SparsePanel {
  const float* values;
  Index width;
  const float* squares;
  int count;
};

template <class T>
struct TypedKernels {
  int lanes;
  int tile_rows;

  // The exact squared distance of up to a batch of pairs, the same bits on every instruction set.
  void (*exact_squares)(const T* const* rows, const double* const* points, int count, Index cols,
                        double* squares);

  // The exact squared distance of `scale` times the values from 0.
  double (*sum_of_squares)(const T* values, Index size, double scale);

  // Adds weight * (row - anchor) to each row's sum, in order, and gives the exact squared
  // distance to the anchor. The same bits on every instruction set.
  void (*add_offsets)(const T* const* rows, const T* const* anchors, const double* weights,
                      double* const* sums, int count, Index cols, double* squares);

  // Transposes rows into tiles. The last tile is filled up with the last row.
  void (*pack)(const T* const* rows, int count, Index cols, Frame<T> frame, T* tiles);
  void (*pack_floats)(const T* const* rows, int count, Index cols, Frame<T> frame, float* tiles);

  // out[p * stride + r] compares point p with packed row r. Whole tiles are written.
  void (*compare)(Term term, const T* tiles, int rows, Index cols, const T* const* points,
                  int n_points, T* out, Index stride, Ahead ahead);

  // Turns what `compare` wrote for up to a batch of points into distances. A sum that is too small
  // or not finite becomes NaN, and sets its point's bit in the result.
  std::uint64_t (*finish)(Finish<T> how, T* sums, int n_points, int rows, Index stride);

  // For `width` columns of a table, adds to `shared[j]` what the rows gain if j becomes a medoid,
  // and to `own[c * width + j]` what the rows of cluster c lose if it replaces their medoid.
  void (*swap_changes)(const T* costs, Index stride, Index rows, Index width, const Ties& ties,
                       double* shared, double* own);

  // Turns squared distances, at `c * stride + row`, into memberships u, and writes weight * u^m to
  // `pulls`. Arrays hold whole tiles, with weight 0 past `rows`.
  FuzzyTotals (*memberships)(double m, T* squares, T* pulls, Index stride, int rows, Index k,
                             const T* weights);

  // Only the pulls, for m = 2 and a stride of kStride. It fails if a row is on a centre, or if the
  // product of two squares is out of range.
  bool (*pulls_for_two)(const T* squares, T* pulls, int rows, Index k, const T* weights,
                        FuzzyTotals& totals);

  // As `compare` with `Term::kSquare` and kStride, for rows of at least `tile_rows` features.
  void (*squares_in_place)(const FuzzyBatch<T>& batch, T* squares, Ahead ahead);

  // Adds pull * (row - center) to each centre's `offsets`, and writes the total of its pulls. With
  // under `tile_rows` features, each offset is spread over `lanes` values.
  void (*pull)(const FuzzyBatch<T>& batch, const T* pulls, double nearest, T* offsets, T* totals,
               Ahead ahead);

  void (*stripe_maxima)(const T* values, Index count, T* maxima);
};

// Rows rounded to small integers times a step of their own.
struct Coding {
  // Writes a code every `stride` words. `scratch` holds `cols` floats, rounded up to a batch.
  template <class T>
  using Encode = void (*)(const T* const* rows, int count, Index cols, Frame<T> frame,
                          bool as_centers, float* codes, Index stride, float* scratch);

  Index per_word;  // Of integers; 0 if the instruction set lacks their products.
  Encode<float> encode_floats;
  Encode<double> encode_doubles;
  // Squared distances between coded rows, packed as floats, and coded centres, as for `compare`.
  void (*compare_tiled_rows)(const float* tiles, int rows, Index words, const float* const* centers,
                             int n_centers, float* squares, Index stride);
  // The same, kStride apart, with the centres packed, `record` words each. That saves packing up to
  // a batch of rows, and costs transposing the results. Whole tiles of centres are written.
  void (*compare_tiled_centers)(const float* tiles, int n_centers, Index words, Index record,
                                const float* const* rows, int count, float* squares);
};

struct Kernels {
  const char* name;
  TypedKernels<float> f32;
  TypedKernels<double> f64;
  Coding shorts;
  Coding bytes;

  // out[i * stride + j] is the inner product of a[i] and b[j].
  void (*products)(const double* const* a, Index n_a, const double* const* b, Index n_b, Index cols,
                   double* out, Index stride);

  // Writes `start` minus the weighted rows to `sum`.
  void (*subtract_rows)(const double* start, const double* const* rows, const double* weights,
                        Index count, Index cols, double* sum);

  // For up to a batch of rows with under kPartialSums features, feature j of row r at
  // `values[j * stride + r]`, the first listed point at the least exact distance. It reads and
  // writes whole tiles, and gives the greatest of those squared distances.
  double (*exact_nearest)(const double* values, Index stride, int rows, Index cols,
                          const Shortlist& points, std::int32_t* nearest);

  // For up to a batch of rows, the first group whose loss grows least if the row joins it, and that
  // growth. The squared distances are at `squares[place * kStride + row]`. A group of weight 0
  // counts as a fixed point. It reads and writes whole tiles.
  void (*cheapest_joins)(const double* squares, const double* row_weights, int rows,
                         const double* group_weights, Index groups, double* costs,
                         std::int32_t* places);

  // The squared distance of each pair in floats, or NaN where it left their range. With 16 partial
  // sums or more, it errs by a share of at most (cols / 16 + 24) 2^-24. Rows need a batch of
  // features.
  void (*rough_squares)(const float* const* rows, const float* const* points, int count, Index cols,
                        double* squares);

  // |x|^2 + |c|^2 - 2 x.c, at `c * kStride + row`. `scratch` holds the panel's width for each row.
  void (*sparse_squares)(const SparseBatch& batch, const SparsePanel& panel, float* scratch,
                         float* squares);

  // Lowers one centre's estimates so that their lower bounds cover `excess` more error.
  void (*discount)(float* squares, int rows, const Errors& errors, float excess);

  void (*rank)(const float* squares, int rows, int n_centers, const Errors& errors,
               Ranking& ranking);

  // Lists the centres, but a row's first, that could be within the row's `reach`, and leaves them
  // out of `others_lower`. A row with a bad value has no finite reach, and lists all its centres.
  int (*sift)(const float* squares, int rows, int n_centers, const Errors& errors,
              const float* reach, Ranking& ranking, Rival* rivals);

  // Replaces each estimate by its lower bound.
  void (*bound)(float* squares, int rows, int n_centers, const Errors& errors);

  // `losses` and `weights` hold a full batch, with loss 0 past `rows`.
  void (*gains)(const float* squares, int rows, int n_centers, const Errors& errors,
                const float* losses, const float* weights, Gain* gains);

  // Takes `drifts[g]` off each of `lower[g * stride + r]`, rounding down, and lists as `first + r`
  // the rows with a lower bound that no longer clears their upper one. Arrays hold whole batches.
  Index (*loosen)(float* lower, Index stride, const float* drifts, Index groups, const float* upper,
                  Index first, Index rows, Index* listed);

  // Lists as `first + r` the rows with `lower[r] <= upper[r]`. Arrays hold whole batches.
  Index (*overlapping)(const float* lower, const float* upper, Index first, Index rows,
                       Index* listed);

  // Lists as `first + r` the rows with `a[r] != b[r]`.
  Index (*differing)(const std::int32_t* a, const std::int32_t* b, Index first, Index rows,
                     Index* listed);
};

}  // namespace effclust::kernels
