"""Every call is a good guest, whatever happens around it."""

import os
import platform
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from threadpoolctl import threadpool_limits

import effclust
from estimators import CLUSTERERS
from recipes import FOUR, groups, process_status, rng, run_python

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="Reads /proc.")

# Each takes X, and gives an array.
CALLS = {
    **{
        e.__name__: f"{e.__name__}(4, random_state=0, n_threads=2).fit(X).predict(X)"
        for e in CLUSTERERS
    },
    "partial_fit": "MiniBatchKMeans(4, random_state=0).partial_fit(X).transform(X)",
    "k_means": "k_means(X, 4, refine=True, random_state=0)[1]",
    "kmeans_plusplus": "kmeans_plusplus(X, 4, random_state=0)[1]",
    "sparse_reconstruction": "sparse_reconstruction(X / 100).data",
    "effective_distance": "effective_distance(X)",
    "silhouette_samples": "silhouette_samples(X, np.arange(len(X)) % 4)",
    "select_k": "select_k(X, [3, 4], random_state=0).scores['score']",
}
LONG_CALLS = [
    "KMeans(2000, n_init=100, tol=0).fit(X)",
    "KMeans(2000, init='random', algorithm='elkan', tol=0).fit(X[:50_000])",
    "KMeans(300, refine=True, n_init=100).fit(X)",
    "MiniBatchKMeans(500, max_no_improvement=None).fit(X)",
    "MiniBatchKMeans(20_000).partial_fit(X)",
    "kmeans_plusplus(X, 20_000)",
    "KMedoids(300, n_init=100).fit(X)",
    "KMedoids(300, method='pam').fit(X[:8000])",
    "KMedoids(2, method='alternate').fit(X)",
    "FuzzyCMeans(500, init='random', m=1.1, tol=0).fit(X)",
    "EKMeans(9, max_samples=9000).fit(X)",
    "EKMedoids(9, variant='path').fit(X[:9000])",
    "EFCM(300, n_init=100).fit(X)",
    "effective_distance(X[:9000])",
    "sparse_reconstruction(X)",
    "silhouette_score(X, np.arange(len(X)) % 5)",
    "select_k(X, range(100, 200))",
    "with_centers(X[:100_000]).predict(X)",
    "KMedoids(3, metric='canberra').fit(wide)",
    "with_centers(wide, KMedoids(1, metric='canberra')).predict(wide)",
]


def evaluate(name):
    return eval(CALLS[name], {**vars(effclust), "np": np, "X": groups(FOUR, 150, 1.0)})


@linux_only
def test_ctrl_c_stops_any_call_within_a_second_and_the_next_is_right():
    delays = run_python(f"""
        import os, signal, threading, time
        signal.signal(signal.SIGINT, signal.default_int_handler)
        X = rng().random((300_000, 32), "f4")
        wide = X.reshape(-1, 20_000)

        def with_centers(centers, model=KMeans(1)):
            model.cluster_centers_ = centers
            return model

        for call in {LONG_CALLS}:
            threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
            began = time.perf_counter()
            try:
                eval(compile(call, "call", "eval"))  # From a string, it would end the process.
            except KeyboardInterrupt:
                print(time.perf_counter() - began - 0.5)
            assert_groups(KMeans(4, random_state=0).fit_predict(groups(FOUR, 9000, 0.01)), 4)
    """).split()
    assert [call for call, delay in zip(LONG_CALLS, delays, strict=True) if float(delay) > 1] == []


@linux_only
@pytest.mark.parametrize(
    ("shape", "call"),
    [
        ((10_000_000, 2), "EKMeans(3).fit(X)"),
        ((3000, 1024), "FuzzyCMeans(3000, m=1.01, init=X, max_iter=1).fit(X)"),
        ((1000, 20_000), "KMedoids(3, metric='canberra', method='alternate').fit(X[:300])"),
    ],
)
def test_no_stage_of_a_call_keeps_signals_waiting_for_a_second(shape, call):
    longest = run_python(f"""
        import signal, time
        X = rng().random({shape}, "f4")
        heard = [time.perf_counter()]

        def listen(*_):
            heard.append(time.perf_counter())
            if heard[-1] - heard[0] > 5:
                signal.setitimer(signal.ITIMER_REAL, 0)
                raise KeyboardInterrupt

        signal.signal(signal.SIGALRM, listen)
        signal.setitimer(signal.ITIMER_REAL, 0.05, 0.05)
        try:
            {call}
        except KeyboardInterrupt:
            pass
        signal.setitimer(signal.ITIMER_REAL, 0)
        print(np.diff([*heard, time.perf_counter()]).max())
    """)
    assert float(longest) < 1


@pytest.mark.parametrize(
    "call",
    [
        "KMeans(300, n_init=1000).fit(X)",
        "KMeans(3, max_iter=2).fit(X[:2000])",
        "KMeans(300, n_init=999, init=lambda X, k, random_state: time.sleep(0.01) or X[:k]).fit(X)",
        "KMedoids(3, metric=lambda a, b: abs(a - b).sum()).fit(X[:5000])",
    ],
)
def test_python_exits_cleanly_while_a_daemon_thread_fits(call):
    run_python(f"""
        import threading, time
        X = rng().random((50_000, 16))

        def work():
            while True:
                {call}

        class SlowToGo:
            def __del__(self, sleep=time.sleep):
                sleep(0.4)

        lingering = SlowToGo()
        for _ in range(2):
            threading.Thread(target=work, daemon=True).start()
        time.sleep(0.3)
    """)


@pytest.mark.skipif(
    (sys.platform, platform.machine()) != ("linux", "x86_64"), reason="Sets the mode through glibc."
)
@pytest.mark.parametrize(
    "bits", [0x8040, 0x2000, 0x4000, 0x6000], ids=["flush", "down", "up", "zero"]
)
def test_the_floating_point_mode_changes_no_result_and_is_restored(bits):
    run_python(f"""
        import ctypes
        libm, state = ctypes.CDLL("libm.so.6"), (ctypes.c_uint32 * 8)()
        X = (1e-5 * rng().standard_normal((20_000, 40))).astype("f2")

        def results():
            models = [KMeans(30, random_state=0), MiniBatchKMeans(9, random_state=0)]
            fits = [model.fit(X) for model in (*models, FuzzyCMeans(3, m=1.1, random_state=0))]
            return [part for fit in fits for part in (fit.cluster_centers_, fit.predict(X))]

        expected = results()
        libm.fegetenv(state)
        state[7] |= {bits}  # This word is the MXCSR register.
        libm.fesetenv(state)
        found = results()
        libm.fegetenv(state)
        assert state[7] & 0xE040 == {bits}
        for a, b in zip(found, expected):
            assert a.tobytes() == b.tobytes()
    """)


@linux_only
@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ("KMeans(10_000).fit(sparse.eye_array(10_000, 2**28))", "dense centres"),
        ("MiniBatchKMeans(10_000).partial_fit(sparse.eye_array(10_000, 2**28))", "dense centres"),
        ("MiniBatchKMeans(2**31 - 1).partial_fit(FOUR)", "n_clusters=2147483647"),
        ("kmeans_plusplus(np.ones((9, 5000)), 2, n_local_trials=10**8)", "n_local_trials"),
        ("EFCM(200_000, max_samples=200_000).fit(np.ones((10**7, 1)))", "memory"),
        ("EFCM(4000).fit(np.ones((10**8, 1), 'u1'))", "memberships"),
    ],
)
def test_what_cannot_fit_is_refused_before_it_is_allocated(call, cause):
    extra = run_python(f"""
        import pytest
        from scipy import sparse

        def attempt():
            with pytest.raises(ValueError, match={cause!r}):
                {call}

        print(extra_memory(attempt)[1])
    """)
    assert int(extra) < 200e6


@linux_only
def test_every_call_works_before_in_and_after_a_fork():
    run_python(f"""
        import os
        X, large = groups(FOUR, 150, 1.0), groups(FOUR, 10_000, 0.01)
        calls = {[*CALLS.values()]}
        expected = [eval(call) for call in calls]

        def check():
            assert_exact_groups(KMeans(4, n_threads=2).fit(large), large)
            for call, result in zip(calls, expected):
                assert_array_equal(eval(call), result)

        check()
        if (child := os.fork()) == 0:
            check()
        else:
            assert os.waitpid(child, 0)[1] == 0
            check()
    """)


@pytest.mark.parametrize("name", CALLS)
def test_eight_threads_at_once_get_the_same_result(name):
    with ThreadPoolExecutor(8) as pool:
        for result in pool.map(evaluate, [name] * 16):
            assert_array_equal(result, evaluate(name))


def test_joblib_workers_get_the_same_results(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", os.path.dirname(__file__))
    results = joblib.Parallel(2)(joblib.delayed(evaluate)(name) for name in CALLS)
    for name, result in zip(CALLS, results, strict=True):
        assert_array_equal(result, evaluate(name))


@linux_only
def test_running_out_of_memory_raises_and_the_process_goes_on():
    outcomes = run_python(
        f"""
        import resource
        X = groups(np.tile(FOUR, 100), 500, 1.0)
        for call in {[*CALLS.values()]}:
            expected = eval(call)
            for spare in (0, 2**20, 12 * 2**20, 40 * 2**20):
                cap = 1024 * process_status("VmSize") + spare
                resource.setrlimit(resource.RLIMIT_AS, (cap, -1))
                try:
                    result = eval(call)
                except (MemoryError, ValueError) as error:
                    result = error
                finally:
                    resource.setrlimit(resource.RLIMIT_AS, (-1, -1))
                if isinstance(result, Exception):
                    assert isinstance(result, MemoryError) or "memory" in str(result), result
                    print("refused")
                else:
                    assert result.shape == expected.shape and np.allclose(result, expected), call
    """,
        MALLOC_MMAP_THRESHOLD_="65536",
    )
    assert "refused" in outcomes


@linux_only
def test_a_thousand_fits_leak_neither_memory_nor_threads():
    growth = run_python(f"""
        import gc
        X, large = groups(FOUR, 25, 1.0), groups(FOUR, 2500, 1.0)
        calls = [*{[*CALLS.values()]}, "KMeans(4, n_threads=2).fit(large)"]

        def use(rounds):
            for call in calls * rounds:
                eval(call)
            gc.collect()
            return process_status("RssAnon"), process_status("Threads")

        before, after = use(20), use(70)
        print(after[0] - before[0], after[1] - before[1])
    """)
    kilobytes, threads = map(int, growth.split())
    assert kilobytes < 500
    assert threads == 0


@linux_only
def test_the_thread_count_follows_the_process():
    code = "print(build_info()['n_threads'])"
    assert run_python(code, OMP_NUM_THREADS="1") == "1"
    assert (
        run_python("import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]); " + code)
        == "1"
    )
    usual = effclust.build_info()["n_threads"]
    for api in (None, "openmp"):
        with threadpool_limits(1, user_api=api):
            assert effclust.build_info()["n_threads"] == 1
    assert effclust.build_info()["n_threads"] == usual


@linux_only
@pytest.mark.parametrize("setting", [{"OMP_PROC_BIND": "true"}, {"OMP_PLACES": "cores"}])
def test_openmps_binding_of_the_main_thread_leaves_us_all_cores(setting):
    printed = run_python(
        """
        import os
        cores = set()

        def note_helpers_cores(X, k, random_state):
            for thread in set(os.listdir("/proc/self/task")) - before:
                cores.update(os.sched_getaffinity(int(thread)))
            return X[:k]

        before = set(os.listdir("/proc/self/task"))
        KMeans(50, init=note_helpers_cores, n_init=2).fit(rng().random((50_000, 8)))
        print(build_info()["n_threads"], len(cores))
        """,
        **setting,
    )
    threads, cores = map(int, printed.split())
    assert threads == effclust.build_info()["n_threads"]
    assert threads == 1 or cores == len(os.sched_getaffinity(0))


def test_limits_that_overlap_in_two_threads_are_each_undone():
    usual = effclust.build_info()["n_threads"]
    entered, left = threading.Event(), threading.Event()

    def overlap():
        with threadpool_limits(1, user_api="openmp"):
            entered.set()
            left.wait()
            return effclust.build_info()["n_threads"]

    with ThreadPoolExecutor(1) as pool:
        with threadpool_limits(1, user_api="openmp"):
            inside = pool.submit(overlap)
            entered.wait()
        left.set()
        assert inside.result() == 1
    assert effclust.build_info()["n_threads"] == usual


@linux_only
def test_a_call_starts_no_more_threads_than_there_are_cores():
    counts = []

    def note_threads(X, k, random_state):
        counts.append(process_status("Threads"))
        return X[:k]

    before = process_status("Threads")
    effclust.KMeans(50, init=note_threads, n_init=2, n_threads=1000).fit(rng().random((10**5, 8)))
    assert max(counts) - before < len(os.sched_getaffinity(0))


@linux_only
def test_rows_past_two_to_the_31_elements(tmp_path):
    # The file is mostly a hole, which reads as zeros.
    X = np.memmap(tmp_path / "X", np.uint8, "w+", shape=(2**21 + 100, 1024))
    X[-50:] = 200
    model = effclust.KMeans(
        2, init=[[1] * 1024, [150] * 1024], max_iter=1, tol=0, algorithm="lloyd"
    )
    assert_array_equal(np.flatnonzero(model.fit_predict(X)), range(len(X) - 50, len(X)))
    assert_array_equal(model.cluster_centers_[:, -1], [0, 200])


@settings(max_examples=400)
@given(
    estimator=st.sampled_from(CLUSTERERS),
    shape=st.tuples(st.integers(1, 90), st.integers(1, 40)),
    k=st.integers(1, 12),
    levels=st.sampled_from([1, 2, 100]),
    dtype=st.sampled_from(["?", "u1", "i2", "i8", "f2", "f4", "f8"]),
    steps=st.tuples(st.sampled_from([1, 2, -1]), st.sampled_from([1, 3, -1])),
    weighted=st.booleans(),
    seed=st.integers(0, 2**32 - 1),
    data=st.data(),
)
def test_any_small_problem_gives_a_consistent_result(
    estimator, shape, k, levels, dtype, steps, weighted, seed, data
):
    X = rng(seed).integers(levels, size=shape).astype(dtype)[:: steps[0], :: steps[1]]
    model = estimator(min(k, len(X)), random_state=seed)
    choices = {
        "n_init": [1, 2],
        "max_iter": [1, 3, 50],
        "metric": ["euclidean", "cosine"],
        "method": ["auto", "pam", "alternate", "sampled"],
        "refine": [False, True],
        "batch_size": [1, 7, 1024],
        "n_neighbors": ["auto", 1, 5, None],
        "max_samples": ["auto", 12],
    }
    for name in sorted(choices.keys() & model.get_params().keys()):
        model.set_params(**{name: data.draw(st.sampled_from(choices[name]), label=name)})
    weights = np.r_[1, rng(seed).integers(3, size=len(X) - 1)] * 0.3
    weighted = weighted and hasattr(model, "score")
    before = X.copy()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model.fit(X, **({"sample_weight": weights} if weighted else {}))

    assert_array_equal(X, before)
    assert_array_equal(model.predict(X), model.labels_)
    if getattr(model, "metric", "euclidean") == "euclidean":
        counted = weights > 0 if weighted else slice(None)
        possible = min(model.n_clusters, len(np.unique(X[counted], axis=0)))
        assert len(set(model.labels_[counted])) == possible
        assert bool(caught) == (possible < model.n_clusters)
    if hasattr(model, "inertia_"):
        assert_allclose(
            model.score(X, sample_weight=weights if weighted else None), -model.inertia_
        )
    if hasattr(model, "membership_"):
        assert_allclose(model.membership_.sum(axis=1), 1, rtol=1e-5)
