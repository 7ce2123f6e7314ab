import os
import pickle
import signal

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning

import effclust
from effclust.dask import FuzzyCMeans, KMeans
from recipes import FOUR, assert_consistent, assert_groups, column, groups, rng
from test_scikit_learn import Recorder, monitored_scores

BOTH = [KMeans, FuzzyCMeans]
NOISE = rng().random((6000, 5))


@pytest.fixture(scope="module")
def client():
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        yield client


@pytest.mark.parametrize("dtype", ["f4", "f8", "u1"])
@pytest.mark.parametrize("estimator", BOTH)
def test_a_given_start_gives_the_in_memory_fit(client, estimator, dtype):
    X, weights = groups(FOUR + 20, 500, 3.0, dtype), rng().integers(0, 3, 2000)
    weights[:300] = 0
    lazy = da.from_array(X, chunks=((300, 0, 1, 1699), (2, 1)))
    model = estimator(4, init=FOUR + 25).fit(lazy, sample_weight=weights)
    local = getattr(effclust, estimator.__name__)(4, init=FOUR + 25).fit(X, sample_weight=weights)
    assert model.n_iter_ == local.n_iter_
    assert_allclose(model.cluster_centers_, local.cluster_centers_, rtol=1e-6)
    assert_allclose(model.score(lazy, sample_weight=weights), local.score(X, None, weights), 1e-5)
    for labels in (model.labels_, model.predict(lazy)):
        assert_array_equal(labels.compute(), local.labels_, strict=True)
    assert_allclose(model.transform(lazy).compute(), local.transform(X), atol=1e-4)
    assert model.cluster_centers_.dtype == local.cluster_centers_.dtype
    assert model.transform(lazy).compute().dtype == local.transform(X).dtype
    if estimator is FuzzyCMeans:
        assert_allclose(model.membership_.compute(), local.membership_, atol=1e-5)
        assert_allclose(model.objective_, local.objective_, rtol=1e-5)
    else:
        assert_allclose(model.inertia_, local.inertia_, rtol=1e-6)


@pytest.mark.parametrize("estimator", BOTH)
def test_rare_groups_are_found_in_chunks_of_unknown_size(client, estimator):
    X = np.vstack([groups(FOUR, 20_000, 0.01), groups([[1e4, 0, 0]], 3, 0.01)])
    lazy = da.from_array(np.vstack([X, np.full((9, 3), -99)]), chunks=20_001)
    lazy = lazy[lazy[:, 0] > -50]
    labels = estimator(5, random_state=0).fit(lazy).predict(lazy).compute()
    assert_groups(labels[:-3], 4)
    assert len(set(labels)) == 5
    assert np.isnan(lazy.shape[0])


def test_empty_clusters_are_repaired_as_in_memory(client):
    X = rng().standard_normal((800, 2)) ** 5
    options = {"init": np.vstack([X[:25], 1e4 + X[:5]]), "max_iter": 3}
    model = KMeans(30, **options).fit(da.from_array(X, chunks=300))
    assert_array_equal(model.labels_.compute(), effclust.KMeans(30, **options).fit(X).labels_)
    assert_consistent(model, X)
    with pytest.warns(ConvergenceWarning, match=r"\(2\)"):
        assert KMeans(3).fit(da.from_array(column(0.1, 0.7, 0.1, 0.1, 0.7), chunks=2)).inertia_ == 0


def test_the_cosine_groups_by_direction(client):
    X = groups(np.eye(3), 100, 0.001) * np.geomspace(1e-3, 1e3, 300)[:, None]
    model = KMeans(3, metric="cosine", random_state=0).fit(da.from_array(X, chunks=70))
    assert_groups(model.labels_.compute(), 3)


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e200])
@pytest.mark.parametrize("estimator", BOTH)
def test_a_bad_value_gives_the_in_memory_error(client, estimator, value):
    X = NOISE.copy()
    X[4321, 2] = value
    with pytest.raises(ValueError, match="Input X") as local:
        effclust.KMeans(3).fit(X)
    with pytest.raises(ValueError, match=str(local.value)):
        estimator(3).fit(da.from_array(X, chunks=1000))


@pytest.mark.parametrize("estimator", BOTH)
def test_the_bits_depend_on_neither_the_workers_nor_the_death_of_one(client, estimator):
    def fit(*callbacks):
        lazy = da.from_array(NOISE, chunks=700).persist()
        model = estimator(6, max_iter=5, tol=0, random_state=0).set_callbacks(*callbacks)
        return model.set_params(**({"m": 1.2} if estimator is FuzzyCMeans else {})).fit(lazy)

    killed = []

    def kill_a_worker(context, fitted):
        if context.task_id == 1:
            killed.append(min(client.run(os.getpid).values()))
            os.kill(killed[0], signal.SIGKILL)

    client.wait_for_workers(2)
    expected = fit().cluster_centers_
    assert_array_equal(fit(Recorder(kill_a_worker)).cluster_centers_, expected)
    assert len(killed) == 1
    client.wait_for_workers(2)
    client.cluster.scale(1)
    assert_array_equal(fit().cluster_centers_, expected)
    client.cluster.scale(2)


@pytest.mark.parametrize("estimator", BOTH)
def test_a_parquet_frame_is_fitted_and_stays_out_of_the_pickle(client, estimator, tmp_path):
    frame = pd.DataFrame(groups(FOUR, 2000, 0.1), columns=[*"abc"])
    dd.from_pandas(frame, npartitions=3).to_parquet(tmp_path)
    lazy = dd.read_parquet(tmp_path)
    stored = pickle.dumps(estimator(4, random_state=0).fit(lazy))
    assert len(stored) < 2000
    assert_groups(pickle.loads(stored).predict(lazy).compute().to_numpy(), 4)
    with pytest.raises(ValueError, match="feature names"):
        pickle.loads(stored).predict(lazy[[*"cba"]])


@pytest.fixture
def threads():
    # What Dask does with no client, which an earlier test may have left running.
    with dask.config.set({"dataframe.shuffle.method": "disk"}, scheduler="threads", num_workers=4):
        yield


def shuffled(how):
    """Groups at 0 and 10, and rows of weight 0 at 1000, in an order that Dask does not keep."""
    x = rng().choice([0.0, 10.0, 1000.0], 3000)
    table = pd.DataFrame({"id": rng().permutation(3000) // 100, "x": x, "y": x, "w": 1 * (x < 99)})
    lazy = dd.from_pandas(table, npartitions=8)
    if how == "set_index":
        return lazy.set_index("id")
    other = dd.from_pandas(pd.DataFrame({"id": range(30), "z": 1}), npartitions=5)
    return lazy.merge(other, on="id", broadcast=False)


@pytest.mark.parametrize("how", ["merge", "set_index"])
@pytest.mark.parametrize("estimator", BOTH)
def test_weights_and_labels_stay_with_their_rows_after_a_shuffle(threads, estimator, how):
    F = shuffled(how)
    X = F[["x", "y"]]
    model = estimator(2, random_state=0).fit(X, sample_weight=F.w)
    assert_allclose(np.sort(model.cluster_centers_[:, 0]), [0, 10], atol=1e-9)
    assert model.score(X, sample_weight=2 * F.w) == pytest.approx(0)
    table = F.assign(new=model.predict(X), fitted=model.labels_).compute()
    for labels in (table.new, table.fitted):
        assert_allclose(model.cluster_centers_[labels, 0], np.minimum(table.x, 10), atol=1e-9)


@pytest.mark.parametrize(
    "form",
    [
        np.asarray,
        lambda w: da.from_array(w, chunks=70),
        lambda w: dd.from_pandas(pd.Series(w), npartitions=7),
        lambda w: dd.from_pandas(pd.Series(w), chunksize=150).clear_divisions(),
    ],
)
def test_weights_that_are_partitioned_otherwise_go_by_position(threads, form):
    X, weights = pd.DataFrame(groups(FOUR, 100, 1.0)), rng().random(400)
    lazy = dd.from_pandas(X, npartitions=3).clear_divisions()
    model = KMeans(4, init=FOUR).fit(lazy, sample_weight=form(weights))
    means = [np.average(X[i::4], axis=0, weights=weights[i::4]) for i in range(4)]
    assert_allclose(model.cluster_centers_, means)


def test_a_frame_gives_results_with_its_index_and_partitions(threads, tmp_path):
    frame = pd.DataFrame(groups(FOUR, 50, 0.1), 1000 + 3 * np.arange(200), [*"abc"])
    dd.from_pandas(frame, npartitions=4).to_parquet(tmp_path)
    lazy = dd.read_parquet(tmp_path, calculate_divisions=True)
    # One partition is left empty.
    lazy, frame = lazy.map_partitions(lambda part: part.loc[1200:]), frame.loc[1200:]
    start = pd.DataFrame(FOUR, columns=[*"abc"])[[*"cab"]]
    model = FuzzyCMeans(4, init=start).set_output(transform="pandas").fit(lazy)
    local = effclust.FuzzyCMeans(4, init=FOUR).fit(frame)
    for result, expected in [
        (model.labels_, local.labels_),
        (model.predict(lazy), local.labels_),
        (model.fit_transform(lazy), local.transform(frame)),
        (model.membership_, local.membership_),
        (model.predict_proba(lazy), local.membership_),
    ]:
        assert result.divisions == lazy.divisions
        assert_array_equal(result.compute().index, frame.index)
        assert_allclose(result.compute(), expected, atol=1e-6)
    assert list(model.transform(lazy).columns) == [f"fuzzycmeans{i}" for i in range(4)]
    assert model.transform(frame).index.equals(frame.index)


@pytest.mark.parametrize(
    ("value", "dtype", "fault"),
    [
        (np.nan, "f8", "NaN"),
        (np.inf, "f4", "infinity"),
        (pd.NA, "Int64", "NaN"),
        ("?", str, "text"),
    ],
)
def test_a_refusal_names_the_column_and_the_first_row_of_the_whole(threads, value, dtype, fault):
    values = [*range(250), value, *range(148), value]
    frame = pd.DataFrame({"a": np.arange(400.0), "b": pd.Series(values, dtype=dtype)})
    lazy = dd.from_pandas(frame, chunksize=300 if dtype is str else 40)
    model = KMeans(2).fit(frame.assign(b=1))
    for call in (model.fit, model.score):
        with pytest.raises(ValueError, match=fault) as refusal:
            call(lazy)
        refusal.match("'b'")
        refusal.match(r"row 250\b")
    with pytest.raises(ValueError, match="'b'"):
        model.predict(lazy).compute()
    with pytest.raises(ValueError, match=r"'b' of sample_weight|sample_weight.*'b'"):
        model.fit(lazy[["a"]], sample_weight=lazy.b)


def test_a_lazy_refusal_counts_rows_from_a_place_that_it_names(threads):
    X = NOISE.copy()
    X[4321, 2] = np.nan
    model = KMeans(2).fit(NOISE)
    with pytest.raises(ValueError, match="row 4321"):
        model.predict(da.from_array(X, chunks=1000)).compute()
    with pytest.raises(ValueError, match="row 321 of partition 4, in column 2"):
        model.predict(dd.from_pandas(pd.DataFrame(X), chunksize=1000)).compute()


@pytest.mark.parametrize("values", [pd.date_range("2020", periods=9), pd.Categorical(range(9))])
def test_dates_and_categories_are_refused_as_in_memory(threads, values):
    frame = pd.DataFrame({"a": range(9), "b": values})
    model = KMeans(2).fit(frame.assign(b=1))
    for call in (model.fit, model.predict, model.transform, effclust.KMeans(2).fit):
        with pytest.raises(ValueError, match="Column 'b'"):
            call(dd.from_pandas(frame, npartitions=2))


@pytest.mark.parametrize("form", [da.from_array, dd.from_array, np.asarray])
def test_centres_set_by_hand_serve_lazy_calls(threads, form):
    model, X = FuzzyCMeans(2), form(column(1, 4))
    model.cluster_centers_ = [[0], [4]]
    assert_array_equal(dask.compute(model.predict(X))[0], [0, 1])
    assert_array_equal(dask.compute(model.transform(X))[0], [[1, 3], [4, 0]])
    assert_allclose(dask.compute(model.predict_proba(X))[0], [[0.9, 0.1], [0, 1]], atol=1e-12)
    assert model.score(X) == pytest.approx(-0.9)


@pytest.mark.parametrize("form", [da.from_array, dd.from_array])
def test_a_monitor_scores_all_the_rows(threads, form):
    model, y = KMeans(3, max_iter=3, random_state=0), np.zeros(len(NOISE))
    scores = monitored_scores(model, lambda fitted, X, y=None: fitted.score(X), form(NOISE), y)
    assert len(scores) > model.n_iter_
    assert scores[-1] == pytest.approx(-model.inertia_)
