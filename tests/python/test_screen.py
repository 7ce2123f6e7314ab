"""Attacks on the cheap arithmetic that rules centres out."""

import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import oracles
from effclust import KMeans, build_info
from recipes import assert_consistent, rng, run_python


def near_ties(random, n, d):
    """Rows within a few roundings of the plane halfway between two of the first rows."""
    X = random.standard_normal((n, d))
    a, b = random.integers(min(n, 6), size=(2, n))
    X[6:] = ((X[a] + X[b]) / 2 * (1 + 1e-7 * random.standard_normal((n, d))))[6:]
    return X


def one_outlier(random, n, d):
    X = random.standard_normal((n, d))
    X[random.integers(n), random.integers(d)] = 10.0 ** random.integers(5, 38)
    return X


KINDS = {
    "near ties": near_ties,
    "exact ties": lambda random, n, d: random.integers(-1, 2, (n, d)),
    "one outlier": one_outlier,
    "constant columns": lambda random, n, d: np.where(
        random.random(d) < 0.7, 1e6, random.standard_normal((n, d))
    ),
    "float32 denormals": lambda random, n, d: 1e-42 * random.standard_normal((n, d)),
    "underflowing squares": lambda random, n, d: 1e-162 * random.standard_normal((n, d)),
    "heavy tails": lambda random, n, d: random.standard_cauchy((n, d)),
    "unequal scales": lambda random, n, d: random.random((n, d)) * np.geomspace(1e-8, 1e8, d),
    "far apart": lambda random, n, d: random.random((n, d)) + random.choice([-1e5, 1e5], (n, 1)),
    "duplicates": lambda random, n, d: random.random((9, d))[random.integers(9, size=n)],
}


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=30)
@given(
    n=st.integers(1, 700),
    d=st.sampled_from([1, 2, 3, 7, 8, 15, 24, 25, 33, 64, 99, 141]),
    k=st.integers(1, 150),
    dtype=st.sampled_from(["f4", "f8"]),
    seed=st.integers(0, 2**32 - 1),
)
def test_every_step_labels_as_the_float64_oracle_does(kind, n, d, k, dtype, seed):
    X, k = KINDS[kind](rng(seed), n, d).astype(dtype), min(k, n)
    warnings.filterwarnings("ignore", "Number of distinct")
    for options in ({"init": X[:k], "max_iter": 1}, {"max_iter": 8}):
        auto, *others = (
            KMeans(k, tol=0, algorithm=algorithm, random_state=seed, **options).fit(X)
            for algorithm in ("auto", "lloyd", "elkan")
        )
        assert_consistent(auto, X)
        for other in others:
            assert_array_equal(other.cluster_centers_, auto.cluster_centers_)
            assert_array_equal(other.labels_, auto.labels_)
    auto.cluster_centers_ = X[:k]
    assert_array_equal(auto.predict(X), oracles.squared_distances(X, X[:k]).argmin(axis=1))


@pytest.mark.parametrize("d", [65_536, 300_000])
def test_very_wide_rows_overflow_no_integer_sum(d):
    signs = rng().choice(np.float32([-1, 1]), d)
    X = np.outer(np.resize(np.float32([1, -1, 0.9, -0.9]), 24), signs)
    X[:, :50] += rng().random((24, 50))
    model = KMeans(4, random_state=0).fit(X)
    squares = [np.square(X - center.astype("f8")).sum(axis=1) for center in model.cluster_centers_]
    assert_array_equal(model.labels_, np.argmin(squares, axis=0))
    assert len(set(model.labels_[:4])) == 4


def test_every_instruction_set_gives_the_same_bits():
    code = """
        import hashlib
        digest = hashlib.sha256()
        for d in (1, 3, 13, 50):
            for dtype in ("f4", "f8"):
                X = rng(d).standard_t(3, (4000, d)).astype(dtype)
                fit = KMeans(40, max_iter=15, random_state=0).fit(X, sample_weight=X[:, 0] ** 2)
                for part in (fit.cluster_centers_, fit.labels_, np.float64(fit.inertia_)):
                    digest.update(part.tobytes())
        print(build_info()["isa"], digest.hexdigest())
    """
    isas = build_info()["supported_isas"]
    names, digests = zip(*(run_python(code, EFFCLUST_ISA=isa).split() for isa in isas), strict=True)
    assert list(names) == isas
    assert len(set(digests)) == 1
