"""The decorators of public functions and methods, typed so that these keep their signatures."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from sklearn.utils import _param_validation

from effclust._callbacks import with_callbacks

__all__ = ["validate_params", "with_callbacks"]

Function = TypeVar("Function", bound=Callable[..., Any])


def validate_params(constraints: dict[str, Any]) -> Callable[[Function], Function]:
    decorator = _param_validation.validate_params(constraints, prefer_skip_nested_validation=True)
    return cast(Callable[[Function], Function], decorator)
