"""scikit-learn's own checks and tools."""

import sys

import numpy as np
import pytest
from sklearn.callback import ProgressBar, ScoringMonitor
from sklearn.utils.estimator_checks import parametrize_with_checks

from effclust import EffectiveDistance, FuzzyCMeans, KMeans
from estimators import CLUSTERERS, WITH_CENTERS
from recipes import rng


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


class Recorder:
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


@pytest.mark.parametrize("model", [KMeans(3, max_iter=sys.maxsize), FuzzyCMeans(3, m=1.5)])
def test_a_scoring_monitor_gets_the_targets(model):
    monitor = ScoringMonitor(scoring="adjusted_rand_score")
    model.set_callbacks(monitor).fit(X, X[:, 0] > 0.5)
    assert sum("adjusted_rand_score" in row for row in monitor.get_logs().data) > model.n_iter_
