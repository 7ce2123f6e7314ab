"""The core's progress reports as scikit-learn's tree of callback tasks.

That interface is experimental. This module alone touches it, and calls it only for an estimator
that has callbacks, so that a change in it leaves every other fit working.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from sklearn import get_config

from effclust._inputs import Data, Floats

try:
    from sklearn.callback import CallbackSupportMixin
except ImportError:

    class CallbackSupportMixin:  # type: ignore[no-redef]
        """Gives no ``set_callbacks``, with a scikit-learn whose interface is not known here."""


__all__ = ["CallbackSupportMixin", "Progress", "with_callbacks"]

Method = TypeVar("Method", bound=Callable[..., Any])


def _callbacks_of(estimator: Any) -> Any:
    return getattr(estimator, "_skl_callbacks", None)


def with_callbacks(fit: Method) -> Method:
    """Tears the estimator's callbacks down when `fit` ends, however it ends."""

    @wraps(fit)
    def managed(estimator: Any, *args: Any, **kwargs: Any) -> Any:
        if not _callbacks_of(estimator):
            return fit(estimator, *args, **kwargs)
        from sklearn import callback

        return callback.with_callbacks(fit)(estimator, *args, **kwargs)

    return cast(Method, managed)


class Progress:
    """One fit's tasks: a subtask for each start, and under it one for each iteration.

    `attributes_of` gives what makes an estimator of the centres so far, or None if nothing does.
    """

    def __init__(
        self,
        estimator: Any,
        X: Data,
        y: Data,
        sample_weight: Data,
        attributes_of: Callable[[Floats], dict[str, Any] | None],
    ) -> None:
        self._estimator = estimator
        self._callbacks = _callbacks_of(estimator)
        self._task = {"estimator": estimator, "X": X, "y": y}
        self._weights = sample_weight
        self._attributes_of = attributes_of
        self._verbose = getattr(estimator, "verbose", False)
        self._open: list[Any] = []
        self._centers: Floats | None = None

    @property
    def wanted(self) -> bool:
        return bool(self._verbose or self._callbacks)

    def __call__(
        self, start: int, n_starts: int, iteration: int, max_iter: int, centers: Floats | None
    ) -> bool:
        if self._verbose and iteration > 0:
            print(f"Start {start + 1} of {n_starts}, iteration {iteration}.")
        if not self._callbacks:
            return False
        if iteration == 0:
            if self._open:
                self._end(self._attributes)
            else:
                self._begin(self._estimator._init_callback_context(max_subtasks=n_starts))
            self._centers = None
            self._begin(self._open[-1].subcontext("start", max_subtasks=max_iter))
            return False
        self._begin(self._open[-1].subcontext("iteration"))
        self._centers = centers
        return self._end(self._attributes)

    def finish(self) -> None:
        """End the open tasks, once the estimator holds its results."""
        if len(self._open) > 1:
            self._end(self._attributes)
        if self._open:
            self._end(dict)

    def _begin(self, task: Any) -> None:
        metadata = self._metadata("on_fit_task_begin")
        self._open.append(task.call_on_fit_task_begin(**self._task, metadata=metadata))

    def _end(self, attributes: Callable[[], dict[str, Any] | None]) -> bool:
        metadata = self._metadata("on_fit_task_end")
        stop = self._open.pop().call_on_fit_task_end(
            **self._task, metadata=metadata, reconstruction_attributes=attributes
        )
        return bool(stop)

    def _attributes(self) -> dict[str, Any] | None:
        return None if self._centers is None else self._attributes_of(self._centers)

    def _metadata(self, hook: str) -> dict[str, Any] | None:
        if self._weights is None:
            return None
        metadata = {"sample_weight": self._weights}
        # From scikit-learn 1.10, routing refuses metadata that no callback has asked for.
        routing = getattr(self._callbacks, "get_metadata_routing", None)
        if routing and get_config()["enable_metadata_routing"]:
            return metadata if routing().consumes(hook, metadata) else None
        return metadata
