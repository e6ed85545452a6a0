"""The one error that users are meant to read, and the checks of a parameter that raise it."""

import math
from collections.abc import Collection
from numbers import Integral
from typing import Any


class InputError(ValueError):
    """The data or a setting cannot be used. The message says why, and what to change."""


def require_option(name: str, value: object, options: Collection[str]) -> None:
    if not isinstance(value, str) or value not in options:
        raise InputError(f"{name} must be one of {', '.join(options)}; got {value!r}.")


def require_number(name: str, value: Any, kind: type, low: float, high: float = math.inf) -> None:
    """Refuse a parameter that is not an `Integral` or a `Real` (the `kind`) from `low` to `high`."""
    of_kind = isinstance(value, kind)
    if not (of_kind and low <= value <= high and value < math.inf):
        span = f"from {low:g}" + (f" to {high:g}" if high < math.inf else "")
        raise InputError(f"{name} must be a {'whole ' * (kind is Integral)}number {span}; got {value!r}.")


def require_at_most(count: int, limit: int, what: str, remedy: str) -> None:
    if count > limit:
        raise InputError(f"That is {count:,} {what}, and the limit is {limit:,}: {remedy}.")
