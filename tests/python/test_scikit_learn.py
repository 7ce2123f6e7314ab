"""scikit-learn's own checks and tools."""

import inspect
import sys

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.callback import FitCallback, ProgressBar, ScoringMonitor
from sklearn.utils.estimator_checks import parametrize_with_checks

from effclust import EffectiveDistance, FuzzyCMeans, KMeans, KMedoids
from estimators import CLUSTERERS, WITH_CENTERS
from recipes import rng, run_python


def expected_failures(estimator):
    reason = "A random start depends on how many rows there are."
    return {
        f"check_sample_weight_equivalence_on_{kind}_data": reason for kind in ("dense", "sparse")
    }


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@parametrize_with_checks(
    [*(estimator() for estimator in CLUSTERERS), EffectiveDistance()],
    expected_failed_checks=expected_failures,
)
def test_estimator_checks(estimator, check):
    check(estimator)


class Recorder(FitCallback):
    """A callback that notes each task, and hands the end of each iteration to `act`."""

    def __init__(self, act=lambda context, fitted: False):
        self.act = act
        self.events = []

    def setup(self, estimator, context):
        self.events.append("setup")

    def on_fit_task_begin(self, estimator, context):
        self.events.append(f"<{context.task_name}")

    def on_fit_task_end(self, estimator, context, *, fitted_estimator=None):
        self.events.append(f"{context.task_name}>")
        return context.task_name == "iteration" and self.act(context, fitted_estimator)

    def teardown(self, estimator, context):
        self.events.append("teardown")


X = rng().random((600, 3))


@pytest.mark.parametrize("estimator", WITH_CENTERS)
def test_a_callback_sees_each_start_and_iteration_and_can_end_them(estimator):
    recorder = Recorder(lambda context, fitted: True)
    model = estimator(8, n_init=2, random_state=0).set_callbacks(recorder).fit(X)
    start = ["<start", "<iteration", "iteration>", "start>"]
    assert recorder.events == ["setup", "<fit", *start, *start, "fit>", "teardown"]
    assert model.n_iter_ == 1
    np.testing.assert_array_equal(model.predict(X), model.labels_)


def test_a_callback_can_score_each_iteration():
    scores = []
    recorder = Recorder(lambda context, fitted: scores.append(fitted.score(X)))
    model = KMeans(8, random_state=0).set_callbacks(recorder).fit(X)
    assert len(scores) == model.n_iter_
    assert scores == sorted(scores)
    assert scores[-1] == -model.inertia_


@pytest.mark.parametrize("estimator", CLUSTERERS)
def test_an_exception_in_a_callback_passes_through_and_changes_nothing(estimator):
    model = estimator(3, random_state=0).fit(X[:, :2])
    labels = model.labels_
    recorder = Recorder(lambda context, fitted: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        model.set_callbacks(recorder).fit(X)
    assert recorder.events[-1] == "teardown"
    assert model.labels_ is labels
    assert model.n_features_in_ == 2


@pytest.mark.parametrize("estimator", CLUSTERERS)
def test_the_progress_bar_fills(estimator, capsys):
    estimator(3, random_state=0).set_callbacks(ProgressBar()).fit(X)
    assert "100%" in capsys.readouterr().out


def test_verbose_prints_each_iteration(capsys):
    model = KMeans(8, verbose=1, random_state=0).fit(X)
    assert capsys.readouterr().out.count("iteration") == model.n_iter_


def monitored_scores(model, scorer, *data, **weights):
    """What a `ScoringMonitor` logs during a fit. scikit-learn 1.10 has renamed both ends of it."""
    renamed = "scoring_train" in inspect.signature(ScoringMonitor).parameters
    monitor = ScoringMonitor(**{"scoring_train" if renamed else "scoring": {"value": scorer}})
    model.set_callbacks(monitor).fit(*data, **weights)
    log = monitor.get_logs()
    return [row["value"] for row in (log.train_scores if renamed else log.data) if "value" in row]


@pytest.mark.parametrize(
    "model",
    [KMeans(3, max_iter=sys.maxsize), FuzzyCMeans(3, m=1.5), KMedoids(3, metric="mahalanobis")],
)
def test_a_scoring_monitor_gets_the_targets(model):
    y = X[:, 0] > 0.5
    scores = monitored_scores(model, "adjusted_rand_score", X, y)
    assert len(scores) > (0 if isinstance(model, KMedoids) else model.n_iter_)
    assert scores[-1] == sklearn.metrics.adjusted_rand_score(y, model.labels_)


def test_a_scoring_monitor_gets_the_weights():
    y, weights = X[:, 0] > 0.5, rng().exponential(size=len(X))
    model = KMeans(2, random_state=0)
    scores = monitored_scores(model, "accuracy", X, y, sample_weight=weights)
    assert scores[-1] == pytest.approx(np.average(model.labels_ == y, weights=weights))


def test_weights_that_no_callback_asks_for_pass_under_metadata_routing():
    with sklearn.config_context(enable_metadata_routing=True):
        model = KMeans(3).set_callbacks(Recorder()).fit(X, sample_weight=np.full(len(X), 2))
    assert model.inertia_ == pytest.approx(-2 * model.score(X))


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("model", [KMeans(3), FuzzyCMeans(3, m=1.5)])
def test_a_callback_sees_the_column_names_of_this_fit(model):
    for data, names in [(pd.DataFrame(X, columns=[*"abc"]), [*"abc"]), (X, None)]:
        seen = []
        model.set_callbacks(Recorder(lambda _, fitted, seen=seen: seen.append(fitted))).fit(data)
        np.testing.assert_array_equal(getattr(seen[0], "feature_names_in_", None), names)
        seen[0].predict(data)


@pytest.mark.parametrize("gone", ["CallbackSupportMixin", "with_callbacks"])
def test_fits_survive_a_change_in_the_experimental_callback_interface(gone):
    printed = run_python(f"""
        import importlib, sys, sklearn.callback
        del sklearn.callback.{gone}
        for name in [name for name in sys.modules if name.startswith("effclust")]:
            if name != "effclust._core":
                del sys.modules[name]
        model = importlib.import_module("effclust").KMeans(4, verbose=1, random_state=0)
        assert_groups(model.fit_predict(groups(FOUR, 9, 0.1)), 4)
    """)
    assert "iteration 1" in printed
