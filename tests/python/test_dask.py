import os
import pickle
import signal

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
from test_scikit_learn import Recorder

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
    assert_allclose(model.cluster_centers_, local.cluster_centers_, rtol=1e-6, strict=True)
    assert_allclose(model.score(lazy, sample_weight=weights), local.score(X, None, weights), 1e-5)
    for labels in (model.labels_, model.predict(lazy)):
        assert_array_equal(labels.compute(), local.labels_, strict=True)
    assert_allclose(model.transform(lazy).compute(), local.transform(X), atol=1e-4, strict=True)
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
    assert_groups(pickle.loads(stored).predict(lazy).compute(), 4)
    with pytest.raises(ValueError, match="feature names"):
        pickle.loads(stored).predict(lazy[[*"cba"]])
