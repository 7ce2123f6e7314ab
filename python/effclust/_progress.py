"""The core's progress reports as scikit-learn's tree of callback tasks."""

from typing import Any

from effclust._inputs import Data, Floats


class Progress:
    """One fit's tasks: a subtask for each start, and under it one for each iteration."""

    def __init__(self, estimator: Any, X: Data, y: Data, dtype: Any) -> None:
        self._estimator = estimator
        self._task = {"estimator": estimator, "X": X, "y": y}
        self._dtype = dtype
        self._verbose = getattr(estimator, "verbose", False)
        self._open: list[Any] = []
        self._centers: Floats | None = None

    @property
    def wanted(self) -> bool:
        return bool(self._verbose or getattr(self._estimator, "_skl_callbacks", None))

    def __call__(
        self, start: int, n_starts: int, iteration: int, max_iter: int, centers: Floats | None
    ) -> bool:
        if iteration == 0:
            if self._open:
                self._end()
            else:
                self._begin(self._estimator._init_callback_context(max_subtasks=n_starts))
            self._centers = None
            self._begin(self._open[-1].subcontext("start", max_subtasks=max_iter))
            return False
        if self._verbose:
            print(f"Start {start + 1} of {n_starts}, iteration {iteration}.")
        self._begin(self._open[-1].subcontext("iteration"))
        self._centers = centers
        return self._end()

    def finish(self) -> None:
        """End the open tasks, once the estimator holds its results."""
        if len(self._open) > 1:
            self._end()
        if self._open:
            self._open.pop().call_on_fit_task_end(**self._task, reconstruction_attributes={})

    def _begin(self, task: Any) -> None:
        self._open.append(task.call_on_fit_task_begin(**self._task))

    def _end(self) -> bool:
        stop = self._open.pop().call_on_fit_task_end(
            **self._task, reconstruction_attributes=self._attributes
        )
        return bool(stop)

    def _attributes(self) -> dict[str, Any] | None:
        """What makes an estimator of the centres so far. An m that is being chosen is not known."""
        m = getattr(self._estimator, "m", None)
        if self._centers is None or m == "auto":
            return None
        centers = self._centers.astype(self._dtype)
        fuzzy = {} if m is None else {"m_": m}
        return {"cluster_centers_": centers, "n_features_in_": centers.shape[1], **fuzzy}
