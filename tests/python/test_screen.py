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
    "subnormal squares": lambda random, n, d: 1e-156 * random.standard_normal((n, d)),
    "heavy tails": lambda random, n, d: random.standard_cauchy((n, d)),
    "unequal scales": lambda random, n, d: random.random((n, d)) * np.geomspace(1e-8, 1e8, d),
    "far apart": lambda random, n, d: random.random((n, d)) + random.choice([-1e5, 1e5], (n, 1)),
    "duplicates": lambda random, n, d: random.random((9, d))[random.integers(9, size=n)],
}


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=30)
@given(
    n=st.integers(1, 700),
    d=st.sampled_from([1, 2, 3, 7, 8, 15, 17, 24, 25, 33, 64, 99, 141]),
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


def assert_steps_are_exact(X, k, steps=3, **options):
    """Every step's labels make the next centres, so a wrong one anywhere changes the result."""
    warnings.filterwarnings("ignore", "Number of distinct")
    auto, elkan = (
        KMeans(k, init=X[:k], max_iter=steps, tol=0, algorithm=algorithm, **options).fit(X)
        for algorithm in ("auto", "elkan")
    )
    assert_consistent(auto, X)
    assert_array_equal(auto.cluster_centers_, elkan.cluster_centers_)
    auto.cluster_centers_ = X[:k]
    assert_array_equal(auto.predict(X), oracles.squared_distances(X, X[:k]).argmin(axis=1))


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=6)
@given(
    n=st.integers(8192, 10_000),
    d=st.integers(1, 4),
    k=st.sampled_from([32, 75, 260]),
    dtype=st.sampled_from(["f4", "f8"]),
    threads=st.integers(1, 3),
    seed=st.integers(0, 2**32 - 1),
)
def test_boxes_of_narrow_rows_drop_no_nearest_centre(kind, n, d, k, dtype, threads, seed):
    assert_steps_are_exact(KINDS[kind](rng(seed), n, d).astype(dtype), k, n_threads=threads)


@pytest.mark.parametrize("bad", [np.nan, np.inf, 1e200])
@pytest.mark.parametrize("row", [300, 4321, 8999])
def test_a_bad_value_cannot_hide_in_a_box(bad, row):
    X = rng().random((9000, 2))
    model = KMeans(300, init=X[:300], max_iter=1, tol=0).fit(X)
    X[row, 1] = bad
    for call in (model.predict, model.fit):
        with pytest.raises(ValueError, match=r"NaN|infinity|too large"):
            call(X)


@pytest.mark.parametrize("n", [600, 9000])
@pytest.mark.parametrize("algorithm", ["auto", "lloyd", "elkan"])
def test_a_distance_that_overflows_only_loses(n, algorithm):
    X = rng().standard_normal((n, 1))
    X[:2] = X[-2:] = [[1.2e154], [-1.2e154]]
    model = KMeans(300, init=X[:300], max_iter=2, tol=0, algorithm=algorithm).fit(X)
    assert_array_equal(model.labels_[-2:], [0, 1])
    assert_array_equal(model.predict(X), model.labels_)


def long_stretches(random, n, d):
    """Equal magnitudes fill the narrow sums of byte products as far as they can be filled."""
    return random.choice([-1, 1], (n, 1)) * (1 + 0.02 * random.standard_normal((n, d)))


def few_directions(random, n, d):
    """Bytes are tight on these rows, and so stay in use."""
    return random.standard_normal((n, 5)) @ random.standard_normal((5, d))


WIDE_KINDS = {
    **KINDS,
    "uniform": lambda random, n, d: random.random((n, d)),
    "long stretches": long_stretches,
    "few directions": few_directions,
}


@pytest.mark.parametrize("kind", WIDE_KINDS)
@pytest.mark.parametrize(("n", "d", "k", "dtype"), [(2500, 203, 130, "f4"), (2100, 448, 70, "f8")])
def test_passes_large_enough_for_bytes_are_exact(kind, n, d, k, dtype):
    assert_steps_are_exact(WIDE_KINDS[kind](rng(), n, d).astype(dtype), k, steps=5)


def test_gaps_between_centres_rule_out_no_nearest_one():
    assert_steps_are_exact(few_directions(rng(), 40_000, 20).astype("f4"), 128, steps=12)


@pytest.mark.parametrize("kind", ["uniform", "heavy tails"])
def test_bounds_that_rest_and_regroup_rule_out_no_nearest_centre(kind):
    assert_steps_are_exact(WIDE_KINDS[kind](rng(), 6000, 100).astype("f4"), 150, steps=30)


@pytest.mark.parametrize("scale", [1e-30, 1, 1e30])
def test_float32_rows_are_settled_exactly_against_finer_centres(scale):
    X = (scale * near_ties(rng(), 600, 70)).astype("f4")
    model = KMeans(6, init=X[:6], max_iter=1).fit(X)
    for centers in (X[:6], X[:6] * (1 + 2e-8 * rng().standard_normal((6, 70)))):
        model.cluster_centers_ = centers
        assert_array_equal(model.predict(X), oracles.squared_distances(X, centers).argmin(axis=1))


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
        for n, d in ((9000, 1), (9000, 3), (4000, 13), (4000, 50), (8000, 200)):
            for dtype in ("f4", "f8"):
                X = rng(d).standard_t(3 if d < 200 else 30, (n, d)).astype(dtype)
                fit = KMeans(40, max_iter=15, random_state=0).fit(X, sample_weight=X[:, 0] ** 2)
                for part in (fit.cluster_centers_, fit.labels_, np.float64(fit.inertia_)):
                    digest.update(part.tobytes())
        print(build_info()["isa"], digest.hexdigest())
    """
    isas = build_info()["supported_isas"]
    names, digests = zip(*(run_python(code, EFFCLUST_ISA=isa).split() for isa in isas), strict=True)
    assert list(names) == isas
    assert len(set(digests)) == 1
