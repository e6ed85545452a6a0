"""The named choices that the estimators and the pages share, and the checks of a parameter."""

import math
from collections.abc import Collection
from numbers import Integral
from typing import Any

from milviz.errors import InputError

DEFAULT_MEDOID_SHARE = 0.6
MEDOID_SHARES = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)
PRESET_SHARES = (0.2, 0.5, 1.0)
PRESET_BLEND = 0.2

DISTANCES = {
    "average": "the mean distance from each instance to the nearest one in the other bag",
    "maximal": "the longest of those distances",
    "minimal": "the shortest of those distances",
}
BARTMIP_DISTANCES = (*DISTANCES, "all")
SCALINGS = {
    "auto": "min-max that resists extreme cells, or none for sparse non-negative data such as text",
    "min-max": "each column spans 0 to 1",
    "z-score": "each column has mean 0 and deviation 1",
    "none": "the values as they are",
}
STARTS = {
    "random": "k bags drawn at random",
    "partition": "the medoids of k random groups",
    "k-medoids++": "bags drawn to lie far apart",
}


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
