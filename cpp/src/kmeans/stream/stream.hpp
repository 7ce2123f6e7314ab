// K-means on rows that come in batches, in any order, and are seen once.
//
// Each centre is the running mean of its rows. Beside the centres, the stream keeps every cluster
// as a few microclusters (microclusters.hpp). Whenever the loss has grown by enough to matter, the
// centres are fitted again to those (refit.hpp), which lets old rows change cluster and lets a
// centre go where it is needed more.
#pragma once

#include "effclust/minibatch.hpp"
#include "kmeans/local_pass.hpp"

namespace effclust {

// The first step, which seeds on its batch. It leaves the centres out of the result's state.
MiniBatchResult begin_stream(const Dataset& batch, const MiniBatchOptions& options);

// Fills in the weights and the summary of a stream that goes on from a fit.
void start_stream_from(const LocalPass& pass, const Centers& centers, const Weights& weights,
                       MiniBatchState& state, Team& team);

// A later step. Centres can be far larger than a batch, so they are read in place and written once,
// to `moved`; those in `fit` and its state are left alone. The rest of the state is brought up to
// date.
void advance_stream(const Dataset& batch, Points centers, Output moved,
                    const MiniBatchOptions& options, MiniBatchResult& fit);

}  // namespace effclust
