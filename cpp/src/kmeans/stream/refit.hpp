// Fitting a stream's centres again to its microclusters.
#pragma once

#include "kmeans/stream/microclusters.hpp"

namespace effclust {

struct Refit {
  double loss = 0;             // Between the microclusters and their centres.
  double cheapest_merger = 0;  // What it would add to merge two of the clusters.
};

// Takes Lloyd's steps from `centers`, and then splits loose clusters with the centres that merging
// close ones sets free, for as long as that helps. Centres keep their numbers where they can. On
// return, each is the mean of the microclusters that name it. `loss_within` is the rest of the
// stream's loss, beside which small gains are not worth having.
//
// A drifting stream can grow into an arrangement that no such move improves. With `restart`, a fit
// from new seeds competes with it.
Refit refit(Microclusters& micro, Centers& centers, double loss_within, bool restart,
            Random& random, Team& team);

}  // namespace effclust
