// K-means and fuzzy c-means on rows that lie in chunks, on any number of machines. The caller
// carries requests to the chunks and their replies back; the library does the rest. options.hpp has
// the rules for ownership, errors and threads.
#pragma once

#include <functional>
#include <vector>

#include "effclust/fuzzy.hpp"
#include "effclust/kmeans.hpp"

namespace effclust {

struct Chunk {
  /// At least one row.
  Dataset data;
  /// The number, among all rows, of its first.
  Index first_row = 0;
  /// One non-negative weight a row, or empty for weights of 1.
  VectorView<double> sample_weight;
};

/// Requests and replies are flat lists of numbers, which only this version of the library reads.
/// It refuses those of another version, and any whose parts do not fit together.
using Message = std::vector<double>;

/// What a chunk's machine runs. It keeps nothing, so a lost chunk can simply be asked again.
Message answer(const Chunk& chunk, VectorView<double> request, const RunOptions& options = {});

/// Gives each chunk's `answer` to a request, in the order of their rows.
using AskChunks = std::function<std::vector<Message>(const Message& request)>;

/// As `kmeans`, without labels, which `nearest_centers` gives for each chunk. `algorithm`, `refine`
/// and `sample_weight` are not used: a start is always a refined fit to a weighted sample. The bits
/// depend on the chunks, but not on where they are.
KMeansResult kmeans_over_chunks(const AskChunks& ask, const KMeansOptions& options);

/// As `fuzzy_cmeans`, in the same way.
FuzzyResult fuzzy_cmeans_over_chunks(const AskChunks& ask, const FuzzyOptions& options);

}  // namespace effclust
