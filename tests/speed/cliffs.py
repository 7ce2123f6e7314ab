"""Time inputs on which a fast path could fail, beside scikit-learn."""

import time
import warnings

import numpy as np
from scipy import sparse
from sklearn import cluster

import effclust
import workloads
from race import best_time


def random_rows(rows, columns, density, dtype="f8", seed=0):
    random = np.random.default_rng(seed)
    return sparse.random_array(
        (rows, columns), density=density, random_state=random, dtype=dtype
    ).tocsr()


def steps(X, k):
    init = X[:k].toarray() if sparse.issparse(X) else X[:k]
    return lambda library: lambda: library.KMeans(k, init=init, n_init=1, max_iter=10, tol=0).fit(X)


def fit(X, k):
    return lambda library: lambda: library.KMeans(k, random_state=0).fit(X)


def predict_one(X, k):
    def prepare(library):
        model, row = library.KMeans(k, random_state=0).fit(X), X[:1]
        return lambda: model.predict(row)

    return prepare


def first_batch(X, k):
    return lambda library: lambda: library.MiniBatchKMeans(k, random_state=0).partial_fit(X)


def later_batches(batches, k):
    """The mean of the second half of them."""

    def prepare(library):
        model, times = library.MiniBatchKMeans(k, random_state=0), []
        for batch in batches:
            began = time.perf_counter()
            model.partial_fit(batch)
            times.append(time.perf_counter() - began)
        return np.mean(times[len(times) // 2 :])

    return prepare


def cases():
    words = random_rows(20_000, 30_000, 1e-3)
    years = workloads.rng().integers(1990, 2021, (20_000, 1))
    with_years = sparse.hstack([words, years], format="csr")
    yield "CSR 20,000 × 30,000 and a column of years, `fit`", fit(with_years, 20)
    for dtype in ("float64", "float32"):
        batches = [random_rows(1000, 2**20, 5e-5, dtype, seed) for seed in range(30)]
        name = f"CSR 1,000 × 2²⁰, {dtype}"
        yield f"{name}, `fit`", fit(batches[0], 20)
        yield f"{name}, `predict` of one row", predict_one(batches[0], 20)
        yield f"{name}, the first `partial_fit`", first_batch(batches[0], 20)
        yield f"{name}, `partial_fit` of the same rows again", later_batches(batches[:1] * 8, 20)
        yield f"{name}, `partial_fit` of ever new words", later_batches(batches, 20)
    for dtype in ("float64", "float32"):
        X = workloads.rng().standard_normal((50_000, 32)).astype(dtype)
        two_valued, huge = X.copy(), X.copy()
        two_valued[::2, 0] += 1e7
        huge[0] = 1e30
        for name, rows in [
            ("plain", X),
            ("a column of 0 or 10⁷", two_valued),
            ("a row of 10³⁰", huge),
        ]:
            yield f"50,000 × 32, {dtype}, {name}, ten steps", steps(rows, 64)


def seconds(prepared):
    return best_time(prepared, 0.5)[0] if callable(prepared) else prepared


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print("| Input and call | effclust, ms | scikit-learn, ms | Ratio |\n|---|--:|--:|--:|")
    for name, prepare in cases():
        ours, theirs = (seconds(prepare(library)) for library in (effclust, cluster))
        print(
            f"| {name} | {1e3 * ours:.3g} | {1e3 * theirs:.0f} | {theirs / ours:.1f}× |", flush=True
        )
