"""What the estimators share."""

import warnings
from collections.abc import Callable
from functools import cache
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.callback import CallbackSupportMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_array
from sklearn.utils._param_validation import make_constraint
from sklearn.utils.validation import check_is_fitted, validate_data

from effclust import _core
from effclust._inputs import (
    COUNT,
    RANDOM_STATE,
    THREADS,
    Data,
    Floats,
    Labels,
    RandomState,
    as_count,
    as_random_state,
    as_samples,
    as_seed,
    as_threads,
    empty_table,
    result_dtype,
)
from effclust._progress import Progress


@cache
def _constraints_of(cls: Any) -> list[tuple[str, list[Any]]]:
    names = [name for name in cls._get_param_names() if name in cls._parameter_constraints]
    return [(name, [*map(make_constraint, cls._parameter_constraints[name])]) for name in names]


class Estimator(BaseEstimator):  # type: ignore[misc]
    """Reads input without touching the fitted attributes, which change only on success."""

    n_threads: int | None

    @property
    def _accepts_sparse(self) -> bool:
        return False

    def _samples(self, X: Data) -> Data:
        return as_samples(X, self, accept_sparse=self._accepts_sparse)

    def _training_samples(self, X: Data) -> Data:
        # scikit-learn's check takes as long as a small fit, so it only words the refusal.
        cls: Any = type(self)
        for name, constraints in _constraints_of(cls):
            value = getattr(self, name)
            if not any(constraint.is_satisfied_by(value) for constraint in constraints):
                self._validate_params()
        return self._samples(X)

    def _new_samples(self, X: Data) -> Data:
        if "n_features_in_" not in vars(self):
            check_is_fitted(self)
        samples = self._samples(X)
        unnamed = type(X) is np.ndarray and "feature_names_in_" not in vars(self)
        if not (unnamed and samples.shape[1] == vars(self).get("n_features_in_")):
            validate_data(self, X, reset=False, skip_check_array=True)
        return samples

    def _store(self, X: Data, **attributes: Any) -> None:
        if type(X) is np.ndarray and "feature_names_in_" not in vars(self):
            self.n_features_in_ = X.shape[1]
        else:
            validate_data(self, X, skip_check_array=True)
        self.__dict__.update(attributes)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = self._accepts_sparse
        if tags.transformer_tags is not None:
            tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


class Clusterer(CallbackSupportMixin, ClusterMixin, Estimator):  # type: ignore[misc]
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "n_clusters": [COUNT],
        "random_state": RANDOM_STATE,
        "n_threads": THREADS,
    }
    n_clusters: int
    random_state: RandomState
    labels_: Labels
    n_iter_: int

    def _run(
        self, X: Data, y: Data, samples: Data, core: Callable[..., dict[str, Any]], **options: Any
    ) -> Self:
        """Fit with the core's function, and keep the attributes that `_attributes` makes of it."""
        progress = Progress(self, X, y, result_dtype(samples))
        fit = core(
            samples,
            n_clusters=self.n_clusters,
            seed=as_seed(self.random_state),
            n_threads=as_threads(self.n_threads),
            report=progress if progress.wanted else None,
            **options,
        )
        self._warn(fit)
        attributes = self._attributes(samples, fit)
        self._store(X, labels_=fit["labels"], n_iter_=fit["iterations"], **attributes)
        progress.finish()
        return self

    def _warn(self, fit: dict[str, Any]) -> None:
        if fit.get("collapsed"):
            warnings.warn(
                f"The clusters have collapsed onto each other: m={fit['m']:g} is too large for "
                "this data, as is common with many features. Use a smaller m.",
                ConvergenceWarning,
                stacklevel=5,
            )
        elif fit["clusters_found"] < self.n_clusters:
            warnings.warn(
                f"Number of distinct clusters ({fit['clusters_found']}) found smaller than "
                f"n_clusters ({self.n_clusters}). Possibly due to duplicate points in X.",
                ConvergenceWarning,
                stacklevel=5,
            )

    def _attributes(self, samples: Data, fit: dict[str, Any]) -> dict[str, Any]:
        raise NotImplementedError


class CenterClusterer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Clusterer):  # type: ignore[misc]
    """A clusterer whose model is ``cluster_centers_``, as it is at the time of each call."""

    _random_starts: ClassVar[int] = 10
    init: Any
    n_init: int | str
    cluster_centers_: Floats

    @property
    def _n_features_out(self) -> int:
        return len(self.cluster_centers_)

    @property
    def _metric(self) -> _core.Metric:
        return _core.Metric.euclidean

    def fit_predict(self, X: Data, y: Data = None, sample_weight: Data = None) -> Labels:
        """Fit, and give ``labels_``."""
        labels: Labels = self.fit(X, y, sample_weight=sample_weight).labels_
        return labels

    def fit_transform(self, X: Data, y: Data = None, sample_weight: Data = None) -> Floats:
        """Fit, and give the distance from each row of `X` to each centre."""
        distances: Floats = self.fit(X, y, sample_weight=sample_weight).transform(X)
        return distances

    def predict(self, X: Data) -> Labels:
        """Give each row of `X` the number of its nearest centre. A tie goes to the lower one."""
        return _core.nearest_centers(
            self._new_samples(X), self.cluster_centers_, self._metric, as_threads(self.n_threads)
        )

    def transform(self, X: Data) -> Floats:
        """Give the distance from each row of `X` to each centre, as an n × k array."""
        return self._distances(self._new_samples(X))

    def _distances(self, samples: Data) -> Floats:
        out = self._table_for(samples)
        _core.distances(
            samples, self.cluster_centers_, self._metric, out, as_threads(self.n_threads)
        )
        return out

    def _table_for(self, samples: Data) -> Floats:
        centers = np.asarray(self.cluster_centers_)
        dtype = np.promote_types(result_dtype(samples), result_dtype(centers))
        return empty_table(samples.shape[0], len(centers), dtype)

    def _start_options(self, samples: Data) -> dict[str, Any]:
        """The core's `init`, a function of the start's number, and its `n_init`."""
        n_init = as_count(self.n_init)
        if isinstance(self.init, str):
            return {"init": None, "n_init": n_init}
        if callable(self.init):
            generator = as_random_state(self.random_state)
            dense = isinstance(samples, np.ndarray)
            view = np.broadcast_to(samples, samples.shape) if dense else samples  # Read-only.
            return {
                "init": lambda _: _as_centers(
                    self.init(view, self.n_clusters, random_state=generator)
                ),
                "n_init": n_init or self._random_starts,
            }
        if n_init > 1:
            warnings.warn(
                "Explicit initial center position passed: performing only one init in "
                f"{type(self).__name__} instead of n_init={n_init}.",
                RuntimeWarning,
                stacklevel=5,
            )
        return {"init": lambda _: _as_centers(self.init), "n_init": 1}


def _as_centers(init: Data) -> Data:
    if type(init) is np.ndarray and init.ndim == 2 and init.dtype.kind == "f":
        return init
    dense = init.toarray() if sparse.issparse(init) else init
    return check_array(dense, dtype=np.float64, input_name="init")
