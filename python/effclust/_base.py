"""What the estimators share."""

import warnings
from collections.abc import Callable
from functools import cache, partial
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils._param_validation import make_constraint
from sklearn.utils.validation import _num_features, check_is_fitted, validate_data

from effclust import _core
from effclust._callbacks import CallbackSupportMixin, Progress
from effclust._frames import as_frame, column_names, computed, feature_names, with_columns_in_order
from effclust._inputs import (
    COUNT,
    RANDOM_STATE,
    THREADS,
    Data,
    Floats,
    Labels,
    RandomState,
    Result,
    as_centers,
    as_count,
    as_random_state,
    as_samples,
    as_seed,
    as_square,
    as_threads,
    call_core,
    empty_table,
    result_dtype,
)

# The form in which estimators are pickled. Raise it when a stored attribute changes, and bring
# older pickles up to date in the class's `_migrate`.
_PICKLE_FORMAT = 2


@cache
def _constraints_of(cls: Any) -> list[tuple[str, list[Any]]]:
    names = [name for name in cls._get_param_names() if name in cls._parameter_constraints]
    return [(name, [*map(make_constraint, cls._parameter_constraints[name])]) for name in names]


class Estimator(BaseEstimator):  # type: ignore[misc]
    """Reads input without touching the fitted attributes, which change only on success."""

    n_threads: int | None
    # The names in a table of pairs. Unlike `feature_names_in_`, they are kept if they are numbers.
    _row_names: list[str] | None = None

    @property
    def _accepts_sparse(self) -> bool:
        return False

    @property
    def _takes_pairs(self) -> bool:
        """Whether X has a column for each training row."""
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
        return self._samples(as_square(X) if self._takes_pairs else X)

    def _new_samples(self, X: Data) -> Data:
        if "n_features_in_" not in vars(self):
            check_is_fitted(self)
        if self._takes_pairs:
            X = with_columns_in_order(X, self._row_names, "X", "the training rows")
        if type(X) is not np.ndarray and (frame := as_frame(computed(X))) is not None:
            X = frame  # Wrapping is slow, so the steps below share it.
        samples = self._samples(X)
        self._check_features(X, samples.shape[1])
        return samples

    def _check_features(self, X: Data, width: int) -> None:
        # scikit-learn's check takes longer than a small prediction, so it only words the mismatch.
        frame, fitted = as_frame(X), vars(self).get("feature_names_in_")
        same_names = feature_names(frame) == (None if fitted is None else list(fitted))
        if not (same_names and width == vars(self).get("n_features_in_")):
            self._report_other_features(X if frame is None else frame.to_native())

    def _report_other_features(self, X: Data) -> None:
        validate_data(self, X, reset=False, skip_check_array=True)

    def _features(self, X: Data) -> dict[str, Any]:
        """The fitted attributes that describe the columns of `X`."""
        frame = as_frame(as_square(X) if self._takes_pairs else X)
        features = {"n_features_in_": _num_features(X if frame is None else frame)}
        if (names := feature_names(frame)) is not None:
            features["feature_names_in_"] = np.array(names, dtype=object)
        if self._takes_pairs:
            features["_row_names"] = column_names(frame)
        return features

    def _store(self, X: Data, **attributes: Any) -> None:
        self._replace_fit(self._features(X) | attributes)

    def _replace_fit(self, attributes: dict[str, Any]) -> None:
        self.__dict__.pop("feature_names_in_", None)
        self.__dict__.update(attributes)

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_format": _PICKLE_FORMAT}

    def __setstate__(self, state: dict[str, Any]) -> None:
        version = state.pop("_format", 1)
        if version > _PICKLE_FORMAT:
            raise ValueError(
                f"This {type(self).__name__} was pickled in format {version}, and effclust "
                f"{_core.version} reads formats up to {_PICKLE_FORMAT}. Upgrade effclust."
            )
        super().__setstate__(state)
        self._migrate(version)

    def _migrate(self, version: int) -> None:
        """Bring attributes loaded in format `version` up to date. An override calls this first."""
        if version < 2 and self._takes_pairs and "feature_names_in_" in vars(self):
            self._row_names = list(self.feature_names_in_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = self._accepts_sparse
        tags.input_tags.pairwise = tags.input_tags.positive_only = self._takes_pairs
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
        features = self._features(X)
        unfinished = partial(self._unfinished_attributes, samples, features)
        progress = Progress(self, X, y, options.get("sample_weight"), unfinished)
        fit = self._call_core(
            X,
            core,
            samples,
            n_clusters=self.n_clusters,
            seed=as_seed(self.random_state),
            n_threads=as_threads(self.n_threads),
            report=progress if progress.wanted else None,
            **options,
        )
        self._warn(fit)
        results = {"labels_": fit["labels"], "n_iter_": fit["iterations"]}
        self._replace_fit(features | results | self._attributes(samples, fit))
        progress.finish()
        return self

    def _call_core(
        self, X: Data, core: Callable[..., Result], *arguments: Any, **options: Any
    ) -> Result:
        """`call_core`, with the columns of each start's centres in the order of those of `X`."""
        if callable(start := options.get("init")):
            options["init"] = lambda number: as_centers(start(number), X, "init")
        return call_core(X, core, *arguments, **options)

    def _unfinished_attributes(
        self, samples: Data, features: dict[str, Any], centers: Floats
    ) -> dict[str, Any] | None:
        """What makes, for a callback, an estimator of the centres so far."""
        # It is a copy of this one, and must not keep the names of an earlier fit.
        stale = dict.fromkeys(vars(self).keys() & {"feature_names_in_"})
        return stale | features | {"cluster_centers_": centers.astype(result_dtype(samples))}

    def _warn(self, fit: dict[str, Any]) -> None:
        if doubt := fit.get("doubt"):
            warnings.warn(
                f"The precomputed matrix does not look like distances: {doubt}", stacklevel=5
            )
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
        return int(np.shape(self.cluster_centers_)[0])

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
        samples, centers = self._new_samples(X), self._centers(X)
        threads = as_threads(self.n_threads)
        return call_core(X, _core.nearest_centers, samples, centers, self._metric, threads)

    def transform(self, X: Data) -> Floats:
        """Give the distance from each row of `X` to each centre, as an n × k array."""
        return self._distances(X)

    def _distances(self, X: Data) -> Floats:
        samples, centers = self._new_samples(X), self._centers(X)
        out = table_for(samples, centers)
        call_core(
            X, _core.distances, samples, centers, self._metric, out, as_threads(self.n_threads)
        )
        return out

    def _centers(self, X: Data) -> Data:
        """``cluster_centers_`` as an array, in whatever form the user has set it."""
        return as_centers(self.cluster_centers_, X, "cluster_centers_")

    def _report_other_features(self, X: Data) -> None:
        # Centres set by hand may come from no fit, or from a fit to other columns. The core then
        # compares X with the centres themselves.
        width = vars(self).get("n_features_in_")
        if self._takes_pairs or np.shape(self.cluster_centers_)[1:] == (width,):
            super()._report_other_features(X)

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
                "init": lambda _: self.init(view, self.n_clusters, random_state=generator),
                "n_init": n_init or self._random_starts,
            }
        if n_init > 1:
            warnings.warn(
                "Explicit initial center position passed: performing only one init in "
                f"{type(self).__name__} instead of n_init={n_init}.",
                RuntimeWarning,
                stacklevel=5,
            )
        return {"init": lambda _: self.init, "n_init": 1}


def table_for(samples: Data, centers: Data) -> Floats:
    """An array with a place for each row and centre."""
    dtype = np.promote_types(result_dtype(samples), result_dtype(centers))
    return empty_table(samples.shape[0], len(centers), dtype)
