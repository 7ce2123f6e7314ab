"""Each measurement has a fresh process, whose heap holds nothing to reuse."""

import sys

import numpy as np
import pytest

from recipes import groups, rng, run_python

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Reads /proc.")


@pytest.mark.parametrize(("columns", "dtype"), [(64, "f4"), (192, "u1"), (96, "f2")])
@pytest.mark.parametrize("estimator", ["KMeans", "MiniBatchKMeans", "FuzzyCMeans"])
def test_a_fit_takes_little_beyond_its_input(estimator, columns, dtype):
    extra = run_python(f"""
        X = np.tile(groups(rng().choice([10, 240], (8, {columns})), 125, 0.3, "{dtype}"), (400, 1))
        model, extra = extra_memory(lambda: {estimator}(8, random_state=0).fit(X))
        assert_groups(model.labels_, 8)
        print((extra - getattr(model, "membership_", model.labels_).nbytes) / X.nbytes)
    """)
    assert float(extra) < 0.75


def test_many_clusters_stay_within_the_promise():
    extra = run_python("""
        X = rng().random((200_000, 32), "f4")
        _, extra = extra_memory(lambda: KMeans(1000, max_iter=3, random_state=0).fit(X))
        print(extra / (X.nbytes / 2 + 96 * len(X) + 8 * 1000 * 1032))
    """)
    assert float(extra) < 1


def test_sparse_rows_are_never_made_dense():
    extra = run_python("""
        from scipy import sparse
        X = sparse.random_array((100_000, 100_000), density=1e-4, random_state=rng(), format="csr")
        print(extra_memory(lambda: KMeans(5, max_iter=3, random_state=0).fit(X).transform(X))[1])
    """)
    assert int(extra) < 100e6


@pytest.mark.parametrize("rows", [600, 2000])
def test_medoids_of_many_rows_take_under_a_gigabyte(rows):
    extra = run_python(f"""
        from scipy.spatial.distance import cdist
        X = groups(1000 * np.indices((10, 5)).reshape(2, -1).T, {rows}, 0.01)
        model, extra = extra_memory(lambda: KMedoids(50, random_state=0).fit(X))
        assert_groups(model.labels_, 50)
        assert np.isclose(model.inertia_, cdist(X, model.cluster_centers_).min(axis=1).sum())
        best = sum(cdist(X[g::50], X[g::50]).sum(axis=0).min() for g in range(50))
        assert model.inertia_ < 1.02 * best
        print(extra)
    """)
    assert int(extra) < 1e9


def test_effective_distance_on_many_rows_takes_under_a_gigabyte():
    extra = run_python("""
        X = groups(FOUR, 25_000, 1.0)
        model, extra = extra_memory(lambda: EFCM(4, random_state=0).fit(X))
        assert_groups(model.labels_, 4)
        print(extra)
    """)
    assert int(extra) < 1e9


def test_medoids_take_under_200_bytes_for_each_further_row():
    def extra(rows):
        code = f"X = rng().random(({rows}, 2)); print(extra_memory(lambda: KMedoids(3).fit(X))[1])"
        return int(run_python(code))

    assert extra(1_500_000) - extra(500_000) < 200 * 1_000_000


def test_effective_distance_takes_under_20_bytes_for_each_feature_of_a_node():
    def extra(rows):
        setup = f"X = rng().integers(256, size=({rows}, 20_000), dtype='u1')"
        return int(run_python(f"{setup}; print(extra_memory(lambda: EKMeans(3).fit(X))[1])"))

    assert extra(1000) - extra(500) < 20 * 500 * 20_000


def test_choosing_k_on_a_graph_takes_no_more_than_its_largest_fit():
    def extra(call):
        setup = "X = rng().random((4000, 3)); model = EKMeans(40, max_samples=4000, n_init=1)"
        return int(run_python(f"{setup}; print(extra_memory(lambda: {call})[1])"))

    table = 8 * 4000**2
    assert extra("select_k(X, [2, 20, 40], estimator=model)") < extra("model.fit(X)") + table / 2


def test_a_stream_of_wide_sparse_rows_holds_only_its_old_and_new_centres():
    extra = run_python("""
        from scipy import sparse
        X = sparse.random_array((1000, 2**20), density=5e-5, random_state=rng(), format="csr")
        model = MiniBatchKMeans(20, random_state=0)
        _, extra = extra_memory(lambda: model.partial_fit(X).partial_fit(X))
        print(extra / model.cluster_centers_.nbytes)
    """)
    assert float(extra) < 2.5


@pytest.mark.parametrize("dtype", ["f4", "f2", "u1"])
def test_a_file_twice_the_size_of_the_memory_left_is_fitted_in_place(dtype, tmp_path):
    tile = groups(rng().choice([10, 240], (8, 512 // np.dtype(dtype).itemsize)), 100, 0.3, dtype)
    np.save(tmp_path / "X.npy", np.tile(tile, (500, 1)))
    run_python(f"""
        import resource
        X = np.load({str(tmp_path / "X.npy")!r}, mmap_mode="r")
        cap = 1024 * process_status("VmData") + X.nbytes // 2
        resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))
        for estimator in (KMeans, MiniBatchKMeans):
            model = estimator(8, random_state=0, n_threads=2).fit(X)
            assert_groups(model.labels_, 8)
            assert_groups(model.predict(X), 8)
    """)
