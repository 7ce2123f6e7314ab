"""Data frames mean the same in every library, and a refusal names the column."""

import datetime as dt
import itertools
from decimal import Decimal

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist

import effclust
from effclust import EffectiveDistance, KMeans, KMedoids, MiniBatchKMeans, plot
from estimators import CLUSTERERS, EFFECTIVE, WITH_CENTERS
from recipes import FOUR, assert_groups, groups, rng

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

LIBRARIES = {
    "pandas": pa.Table.to_pandas,
    "pandas on Arrow": lambda table: table.to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.from_arrow,
    "table": lambda table: table,
    "batch": lambda table: table.to_batches()[0],
}
X = groups(FOUR, 10, 0.1)
LABELS = np.arange(40) % 4


@pytest.fixture(params=LIBRARIES)
def frame(request):
    """Makes a frame of the given columns, in each library."""
    return lambda **columns: LIBRARIES[request.param](pa.table(columns))


def read(table):
    """The values as they are read: with a cluster for each row, each is its own centre."""
    model = KMeans(len(table), random_state=0).fit(table)
    return model.cluster_centers_[model.labels_]


def test_any_two_types_of_number_give_what_numpy_gives(frame):
    types = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8"]
    for first, second in itertools.combinations_with_replacement(types, 2):
        a, b = np.array([0, 1, 1], first), np.array([7, 0, 100], second)
        expected = read(np.column_stack([b, a, b]))
        assert_array_equal(read(frame(b=b, a=a, c=b)), expected, strict=True)


def test_decimals_are_numbers(frame):
    table = frame(a=[Decimal("0.1"), Decimal("2.5")], b=[True, False])
    assert_array_equal(read(table), np.array([[0.1, 1], [2.5, 0]]), strict=True)


@pytest.mark.parametrize(
    ("column", "dtype"),
    [
        (pd.Series([0, 1], dtype="Int16"), "f4"),
        (pd.Series([0, 1], dtype="Float64"), "f8"),
        (pd.Series([0, 1], dtype="boolean"), "f4"),
        (pd.Series([0, 1], dtype="f2"), "f4"),
        (pd.Series([0, 1], dtype="Sparse[float32]"), "f4"),
        (pd.Series([0, 1], dtype="Sparse[int64]"), "f8"),
        (pd.Series([0, 1.0], dtype=object), "f8"),
        (pl.Series([0, 1.0], dtype=pl.Object), "f8"),
        (pl.Series([0, 1], dtype=pl.Int128), "f8"),
    ],
)
def test_each_librarys_own_types_of_number_are_read(column, dtype):
    library = pl if isinstance(column, pl.Series) else pd
    expected = np.array([[0, 2], [1, 3]], dtype)
    assert_array_equal(read(library.DataFrame({"a": column})), expected[:, :1], strict=True)
    table = library.DataFrame({"a": column, "b": np.float32([2, 3])})
    assert_array_equal(read(table), expected, strict=True)


def test_a_frame_of_sparse_columns_stays_sparse_where_it_can():
    table = pd.DataFrame(X * (X > 5)).astype(pd.SparseDtype(float, 0))

    def start(samples, n_clusters, random_state):
        assert sparse.issparse(samples)
        return FOUR

    assert_array_equal(KMeans(4, init=start).fit_predict(table), LABELS)
    assert_groups(KMedoids(4, random_state=0).fit_predict(table), 4)


NOT_NUMBERS = {
    "date": pa.array([dt.date(2020, 1, 1), dt.date(2021, 1, 1)]),
    "datetime": pa.array([1, 2], pa.timestamp("us")),
    "zoned": pa.array([1, 2], pa.timestamp("us", "UTC")),
    "time": pa.array([dt.time(1), dt.time(2)]),
    "duration": pa.array([1, 2], pa.duration("us")),
    "category": pa.array(["a", "b"]).dictionary_encode(),
    "text": pa.array(["a", "b"]),
    "digits": pa.array(["1", "2"]),
    "bytes": pa.array([b"1", b"2"]),
    "list": pa.array([[1], [2]]),
    "struct": pa.array([{"a": 1}, {"a": 2}]),
    "null": pa.array([None, None]),
}


@pytest.mark.parametrize("kind", NOT_NUMBERS)
def test_a_column_of_another_type_is_refused_by_name(frame, kind):
    for others in ({}, {"a": [1.0, 2.0]}):
        with pytest.raises(ValueError, match=r"'odd'.*drop"):
            KMeans(1).fit(frame(**others, odd=NOT_NUMBERS[kind]))


@pytest.mark.parametrize(
    "column",
    [
        pd.Categorical([10001, 94110]),
        pd.period_range("2020", periods=2),
        pd.interval_range(0, 2),
        pd.Series([1j, 2]),
        pd.Series([1, "2"]),
        pd.Series([1, pd.NA]),
        pd.Series([True, None], dtype="boolean"),
        pd.Series([1, np.nan], dtype="Sparse[float]"),
        pl.Series(["1", "2"], dtype=pl.Enum(["1", "2"])),
        pa.array([10001, 94110]).dictionary_encode(),
    ],
)
def test_each_librarys_own_other_types_are_refused_by_name(column):
    makers = {pl.Series: pl.DataFrame, pa.DictionaryArray: pa.table}
    with pytest.raises(ValueError, match=r"'odd'.*drop"):
        KMeans(1).fit(makers.get(type(column), pd.DataFrame)({"odd": column}))


def every_call(clean):
    """Each public call that takes rows, as a function of them."""
    yield from (
        lambda X: effclust.k_means(X, 4),
        lambda X: effclust.kmeans_plusplus(X, 4),
        effclust.sparse_reconstruction,
        effclust.effective_distance,
        lambda X: effclust.silhouette_samples(X, LABELS),
        lambda X: effclust.silhouette_score(X, LABELS, sample_size=9, random_state=0),
        effclust.select_k,
        lambda X: effclust.select_k(X, criterion="gap"),
        lambda X: effclust.select_k(X, estimator=KMedoids(metric="canberra")),
        lambda X: plot.clusters(X, LABELS),
        lambda X: plot.silhouette(X, LABELS),
        lambda X: plot.graph(X, EffectiveDistance().fit(clean)),
    )
    others = KMedoids(4, metric="mahalanobis"), EffectiveDistance()
    for model in (*(estimator(4, random_state=0) for estimator in CLUSTERERS), *others):
        model.fit(clean)
        for method in ("fit", "predict", "predict_proba", "transform", "score"):
            if hasattr(model, method):
                yield getattr(model, method)


@pytest.mark.parametrize(
    ("values", "bad", "fault"),
    [
        (X[:, 1], np.nan, "NaN"),
        (X[:, 1], -np.inf, "infinity"),
        (LABELS, None, "NaN"),
        (LABELS > 1, None, "NaN"),
        (LABELS.astype(str), "?", r"text, such as '\?' in"),
    ],
)
def test_every_call_names_the_column_and_the_first_row(frame, values, bad, fault):
    values = values.tolist()
    values[17] = values[30] = bad
    table = frame(a=X[:, 0], b=values, c=X[:, 2])
    for call in every_call(frame(a=X[:, 0], b=X[:, 1], c=X[:, 2])):
        with pytest.raises(ValueError, match=fault) as refusal:
            call(table)
        for part in ("'b'", r"row 17\b", "drop"):
            refusal.match(part)


def test_every_call_takes_every_library(frame):
    plt.switch_backend("agg")
    table = frame(a=X[:, 0], b=X[:, 1], c=X[:, 2])
    for call in every_call(table):
        call(table)
    plt.close("all")
    assert KMeans(4).fit(table).feature_names_in_.tolist() == [*"abc"]


def test_a_stream_reads_frames_as_a_fit_does(frame):
    table = frame(a=X[:, 0], b=X[:, 1], c=X[:, 2])
    start = frame(c=FOUR[:, 2], a=FOUR[:, 0], b=FOUR[:, 1])
    model = MiniBatchKMeans(4, init=start).partial_fit(table)
    assert_array_equal(model.labels_, LABELS)
    with pytest.raises(ValueError, match="row 1, in column 'b'"):
        model.partial_fit(frame(a=[1, 2], b=[1, None], c=[1, 2]))


@pytest.mark.parametrize("values", [[1, None], ["1", "2"], NOT_NUMBERS["date"]])
def test_weights_and_starts_are_read_as_rows_are(frame, values):
    table = frame(odd=values)
    with pytest.raises(ValueError, match=r"init.*'odd'|'odd' of init"):
        KMeans(2, init=table).fit([[0], [1]])
    if not isinstance(table, pa.Table | pa.RecordBatch):  # Their columns have no names.
        with pytest.raises(ValueError, match=r"sample_weight.*'odd'|'odd' of sample_weight"):
            KMeans(2).fit([[0], [1]], sample_weight=table["odd"])


def test_columns_may_have_any_names_but_not_the_same():
    for names in ([5, 3, 9], pd.MultiIndex.from_product([["a"], [*"xyz"]])):
        table = pd.DataFrame(X, columns=names)
        table[names[1]] = table[names[1]].astype(object)
        assert_array_equal(read(table), X)
    with pytest.raises(ValueError, match="'a'"):
        KMeans(4).fit(pd.DataFrame(X, columns=[*"aba"]))
    with pytest.raises(TypeError, match="7 is not one"):
        KMeans(4).fit(pd.DataFrame(X, columns=["a", 7, "b"]))


@pytest.mark.parametrize("estimator", [e for e in WITH_CENTERS if e is not KMedoids])
def test_centres_are_matched_to_the_columns_by_name(frame, estimator):
    table = frame(a=X[:, 0], b=X[:, 1], c=X[:, 2])
    start = frame(c=FOUR[:, 2], a=FOUR[:, 0], b=FOUR[:, 1])
    for init in (start, lambda *_, **__: start, pd.DataFrame(FOUR)):
        model = estimator(4, init=init, n_init=1, max_iter=1).fit(table)
        assert_array_equal(model.labels_, LABELS)
    model.cluster_centers_ = start
    assert_allclose(model.transform(table), cdist(X, FOUR))
    with pytest.raises(ValueError, match="do not match"):
        estimator(4, init=frame(c=FOUR[:, 2], a=FOUR[:, 0], d=FOUR[:, 1])).fit(table)


NAMINGS = {
    "text": ([f"n{i}" for i in range(40)],) * 2,
    "numbers": (range(40),) * 2,
    "from a file": (range(100, 140), [*map(str, range(100, 140))]),
}


@pytest.mark.parametrize("naming", NAMINGS)
@pytest.mark.parametrize("estimator", [KMedoids, *EFFECTIVE, EffectiveDistance])
def test_a_table_of_pairs_is_aligned_by_name(estimator, naming):
    pairs = cdist(X, X) if estimator is KMedoids else np.exp(-cdist(X, X) / 9)
    table = pd.DataFrame(pairs, *NAMINGS[naming])
    options = {"metric" if estimator is KMedoids else "graph": "precomputed"}
    if estimator is not EffectiveDistance:
        options |= {"n_clusters": 4, "random_state": 0}
    model = estimator(**options).fit(table.iloc[:, rng().permutation(40)])
    method = "transform" if hasattr(model, "transform") else "predict"
    expected = getattr(estimator(**options).fit(pairs), method)(pairs[:9])
    for order in (range(40), rng(2).permutation(40)):
        assert_array_equal(getattr(model, method)(table.iloc[:9, order]), expected)


@pytest.mark.parametrize(
    "model", [KMedoids(2, metric="precomputed"), EffectiveDistance(graph="precomputed")]
)
def test_a_bad_value_in_a_table_of_pairs_is_named(model):
    table = pd.DataFrame([[1, 0, 2], [0, 1, np.nan], [3, 2, 0]], [*"abc"], [*"bac"])
    with pytest.raises(ValueError, match="row 1, in column 'c'"):
        model.fit(table)


def test_scores_align_a_table_of_pairs():
    table = pd.DataFrame(cdist(X, X), *NAMINGS["text"]).iloc[:, rng().permutation(40)]
    expected = pytest.approx(effclust.silhouette_score(X, LABELS))
    assert effclust.silhouette_score(table, LABELS, metric="precomputed") == expected
    result = effclust.select_k(table, estimator=KMedoids(metric="precomputed"), random_state=0)
    assert result.scores["score"].max() == expected
    assert plot.silhouette(table, result.estimator).lines[0].get_xdata()[0] == expected
    plt.close("all")


def test_a_table_whose_rows_and_columns_name_different_things_is_refused():
    flows = pd.DataFrame(np.ones((3, 3)), [*"abc"], [*"bcd"])
    with pytest.raises(ValueError, match="only one of them has 'a'"):
        effclust.effective_distance(flows, graph="precomputed")
