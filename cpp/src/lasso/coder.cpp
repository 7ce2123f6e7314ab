#include "lasso/coder.hpp"

#include "kernels/dispatch.hpp"
#include "runtime/checks.hpp"

namespace effclust {
namespace {

// Rows that join a working set in one round. More save rounds, and make each step dearer.
constexpr Index kFewestJoining = 32;
// A batch's products with all rows stay within this many numbers.
constexpr Index kMostBatchProducts = Index{1} << 22;

double expected_products(const LassoOptions& options, Index points, Index rows) {
  const double neighbors = options.n_neighbors;
  return static_cast<double>(points) *
         (neighbors > 0 ? neighbors * neighbors : static_cast<double>(rows));
}

void take_weights(const WorkingSet& set, Code& code) {
  std::vector<Index> used;
  for (Index i = 0; i < length(set.rows()); ++i) {
    if (set.weights()[i] != 0) used.push_back(i);
  }
  std::sort(used.begin(), used.end(),
            [&](Index a, Index b) { return set.rows()[a] < set.rows()[b]; });
  code.rows = pick(set.rows(), used);
  code.weights = pick(set.weights(), used);
}

double squared_length(const double* point, Index cols) {
  double square = 0;
  kernels::active().products(&point, 1, &point, 1, cols, &square, 0);
  return square;
}

}  // namespace

Coder::Coder(MatrixView<double> rows, const LassoOptions& options, Index points, Team& team)
    : options_(options),
      team_(team),
      dictionary_(rows, expected_products(options, points, rows.rows), team),
      batch_size_(std::clamp<Index>(kMostBatchProducts / rows.rows, 6, 48)),
      workers_(team) {
  require(options.alpha > 0 && std::isfinite(options.alpha), "alpha=", options.alpha,
          " must be positive and finite.");
  require(options.ridge >= 0 && std::isfinite(options.ridge), "ridge=", options.ridge,
          " must be finite and not negative.");
  require_at_least("n_neighbors", options.n_neighbors, 0);
  require_at_least("tol", options.tol, 0);
  require_at_least("max_iter", options.max_iter, 1);
  if (options.n_neighbors > 0) search_ = std::make_unique<NeighborSearch>(dictionary_, team);
}

Coder::Worker::Worker(const Coder& coder)
    : sets(coder.batch_size_, WorkingSet(coder.dictionary_, coder.options_, coder.team_)) {
  if (coder.search_) {
    estimates = std::make_unique<NeighborSearch::Estimates>(*coder.search_, coder.batch_size_);
    return;
  }
  residuals = Buffer<double>(coder.batch_size_ * coder.dictionary_.cols());
  correlations = Buffer<double>(coder.batch_size_ * coder.dictionary_.size());
  magnitudes = Buffer<double>(coder.dictionary_.size());
}

double Coder::cycles_per_point() const {
  return 10'000 + static_cast<double>(dictionary_.size() * (dictionary_.cols() + 16)) / 14;
}

void Coder::code(const double* const* points, int count, Index own, int worker, Code* codes) {
  Worker& state = workers_.get(worker, *this);
  if (search_) return code_over_neighbors(points, count, own, state, codes);
  // With the rows' products at hand there is nothing to share, and one row's stay in cache.
  const int together = own >= 0 && dictionary_.kept_products(0) != nullptr ? 1 : count;
  for (int first = 0; first < count; first += together) {
    code_over_all(points + first, together, own < 0 ? own : own + first, state, codes + first);
  }
}

std::vector<Code> Coder::code_own_rows() {
  std::vector<Code> codes(dictionary_.size());
  team_.for_blocks(dictionary_.size(), batch_size_, cycles_per_point(), [&](Range batch, int id) {
    const double* points[kBatch];
    for (Index i = 0; i < batch.size(); ++i) points[i] = dictionary_.row(batch.begin + i);
    code(points, static_cast<int>(batch.size()), batch.begin, id, &codes[batch.begin]);
  });
  return codes;
}

void Coder::code_over_neighbors(const double* const* points, int count, Index own, Worker& worker,
                                Code* codes) const {
  search_->estimate(points, count, *worker.estimates);
  WorkingSet& set = worker.sets[0];
  for (int i = 0; i < count; ++i) {
    codes[i] = {};
    search_->select(points[i], i, own < 0 ? own : own + i, options_.n_neighbors, *worker.estimates,
                    worker.neighbors);
    if (worker.neighbors.empty()) continue;
    codes[i].closest = worker.neighbors[0];
    const double scale = options_.relative ? codes[i].closest.product : 1;
    if (scale <= 0) continue;
    set.reset(squared_length(points[i], dictionary_.cols()), options_.alpha * scale);
    set.renew(worker.neighbors);
    codes[i].converged = set.solve();
    take_weights(set, codes[i]);
  }
}

// Each round checks the open points against all rows, and those that pull hardest join in.
void Coder::code_over_all(const double* const* points, int count, Index own, Worker& worker,
                          Code* codes) const {
  std::vector<int> open(count);
  std::iota(open.begin(), open.end(), 0);
  for (int i = 0; i < count; ++i) {
    codes[i] = {};
    worker.sets[i].reset(squared_length(points[i], dictionary_.cols()), options_.alpha);
  }
  for (bool first = true; !open.empty(); first = false) {
    correlate(points, own, open, worker);
    Index still_open = 0;
    for (Index place = 0; place < length(open); ++place) {
      const int i = open[place];
      if (advance(&worker.correlations[place * dictionary_.size()], own < 0 ? own : own + i, first,
                  worker.sets[i], worker, codes[i])) {
        open[still_open++] = i;
      } else {
        take_weights(worker.sets[i], codes[i]);
      }
    }
    open.resize(still_open);
  }
}

// Each open point's residual's product with every row.
void Coder::correlate(const double* const* points, Index own, const std::vector<int>& open,
                      Worker& worker) const {
  const bool from_products = own >= 0 && dictionary_.kept_products(0) != nullptr;
  const Index width = from_products ? dictionary_.size() : dictionary_.cols();
  double* out = from_products ? worker.correlations.data() : worker.residuals.data();
  const double* residuals[kBatch];
  std::vector<const double*> terms;
  std::vector<double> weights;
  for (Index place = 0; place < length(open); ++place, out += width) {
    const WorkingSet& set = worker.sets[open[place]];
    terms.clear();
    weights.clear();
    for (Index i = 0; i < length(set.rows()); ++i) {
      if (set.weights()[i] == 0) continue;
      const Index row = set.rows()[i];
      terms.push_back(from_products ? dictionary_.kept_products(row) : dictionary_.row(row));
      weights.push_back(set.weights()[i]);
    }
    const double* start =
        from_products ? dictionary_.kept_products(own + open[place]) : points[open[place]];
    kernels::active().subtract_rows(start, terms.data(), weights.data(), length(terms), width, out);
    residuals[place] = out;
  }
  if (from_products) return;
  team_.checkpoint();
  dictionary_.all_products(residuals, length(open), worker.correlations.data());
}

// False once the point is solved or out of iterations.
bool Coder::advance(double* correlations, Index own, bool first, WorkingSet& set, Worker& worker,
                    Code& code) const {
  const Index n = dictionary_.size();
  if (own >= 0) correlations[own] = 0;
  for (const Index row : set.rows()) correlations[row] = 0;
  if (first && options_.relative) {
    set.set_penalty(options_.alpha * *std::max_element(correlations, correlations + n));
    if (set.penalty() <= 0) return false;
  }
  const double* pulls = correlations;
  if (!options_.positive) {
    std::transform(correlations, correlations + n, worker.magnitudes.data(),
                   [](double value) { return std::abs(value); });
    pulls = worker.magnitudes.data();
  }
  const Index wanted = std::max(kFewestJoining, length(set.rows()) / 2);
  find_largest(pulls, n, wanted, set.penalty(), 0.0, worker.neighbors);
  if (worker.neighbors.empty()) return false;
  std::sort(worker.neighbors.begin(), worker.neighbors.end(), comes_before);
  if (set.solved(worker.neighbors[0].product)) return false;

  for (Neighbor& joining : worker.neighbors) joining.product = correlations[joining.row];
  set.renew(worker.neighbors);
  code.converged = set.solve();
  return code.converged;
}

SparseMatrix to_matrix(const std::vector<Code>& codes, Index cols) {
  SparseMatrix matrix;
  matrix.cols = cols;
  for (const Code& code : codes) matrix.append_row(code.rows, code.weights);
  return matrix;
}

}  // namespace effclust
