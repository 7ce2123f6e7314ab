"""scikit-learn's decorators, typed so that what they wrap keeps its signature."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from sklearn import callback
from sklearn.utils import _param_validation

Function = TypeVar("Function", bound=Callable[..., Any])


def with_callbacks(method: Function) -> Function:
    return cast(Function, callback.with_callbacks(method))


def validate_params(constraints: dict[str, Any]) -> Callable[[Function], Function]:
    decorator = _param_validation.validate_params(constraints, prefer_skip_nested_validation=True)
    return cast(Callable[[Function], Function], decorator)
