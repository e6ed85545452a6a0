"""The one error that users are meant to read, and the checks of a parameter that raise it."""

import math
from collections.abc import Collection
from numbers import Integral
from typing import Any

LARGEST_SEED = 2**32 - 1  # that scikit-learn takes


class InputError(ValueError):
    """The data or a setting cannot be used. The message says why, and what to change.

    Args:
        args: the message, as for any `ValueError`.

    Example:
        >>> import milviz
        >>> try:
        ...     milviz.Bags.from_arrays([[[1, 2]], [[3]]])
        ... except milviz.InputError as error:
        ...     print(error)
        Bag 1 has 1 features, bag 0 has 2.
    """


def require_option(name: str, value: object, options: Collection[str]) -> None:
    if not isinstance(value, str) or value not in options:
        raise InputError(f"{name} must be one of {', '.join(options)}; got {value!r}.")


def require_number(name: str, value: Any, kind: type, low: float, high: float = math.inf) -> None:
    """Refuse a parameter that is not an `Integral` or a `Real` (the `kind`) from `low` to `high`."""
    is_of_kind = isinstance(value, kind) and not isinstance(value, bool)
    if not (is_of_kind and low <= value <= high and value < math.inf):
        noun = "whole number" if kind is Integral else "number"
        span = f"from {low:g} to {high:.10g}" if high < math.inf else f"from {low:g}"
        raise InputError(f"{name} must be a {noun} {span}; got {value!r}.")


def require_estimator(name: str, value: object) -> None:
    """Refuse what cannot be cloned, fitted and asked to predict, such as a class or a learner's name."""
    if isinstance(value, type) or not all(hasattr(value, each) for each in ("get_params", "fit", "predict")):
        raise InputError(f"{name} must be an estimator object with fit and predict; got {value!r}.")


def require_at_most(count: int, limit: int, what: str, remedy: str) -> None:
    if count > limit:
        raise InputError(f"That is {count:,} {what}, and the limit is {limit:,}: {remedy}.")
