"""Feature scaling, fitted on training bags."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from milviz.bags import Array, Bags, BagsLike, as_bags, digest, frozen, require_finite
from milviz.errors import InputError, require_option
from milviz.runtime.cache import shared

SCALINGS = {
    "auto": "min-max that resists extreme cells, or none for sparse non-negative data such as text",
    "min-max": "each column spans 0 to 1",
    "z-score": "each column has mean 0 and deviation 1",
    "none": "the values as they are",
}
SPARSE_ZERO_SHARE = 0.7
# A cell is extreme when it lies this many times the width of the column's middle 98 % outside it.
EXTREME_WIDTHS = 10
# Where `auto` clips extreme cells, so that they do not dominate every distance instead.
CLIPPED_RANGE = (-1.0, 2.0)
_CELLS_PER_SORT = 2**21
_VALUES_PER_TAIL = 100  # one value in so many lies on either side of the middle 98 %
_FEWEST_FOR_TAILS = 5
# Widths that are only rounding, relative to the values' size.
_DOUBLE_ROUNDING, _SINGLE_ROUNDING = 1e-14, 5e-7
_MOST_ROUNDED_VALUES = 8
_WIDEST_ROUNDING = 0.5  # counts on a large offset differ by 1 or more, and stay
# What is left of a zero, as of 0.1 + 0.2 - 0.3: relative to the larger columns, and at most.
_RELATIVE_ZERO, _LARGER_COLUMNS_PERCENTILE, _LARGEST_ZERO = 1e-15, 90, 1e-12


@dataclass(frozen=True, eq=False)
class Scaling:
    """A fitted scaling, `(x - shift) * factor`. `method` is the one in use, also after `auto`."""

    method: str
    shift: Array
    factor: Array
    clips_extremes: bool = False

    def apply(self, instances: Array) -> Array:
        if instances.shape[1] != len(self.shift):
            raise InputError(f"These bags have {instances.shape[1]} features; {len(self.shift)} were fitted.")
        if self.method == "none":
            return instances
        scaled = np.subtract(instances, self.shift, dtype=instances.dtype)
        scaled *= self.factor
        return np.clip(scaled, *CLIPPED_RANGE, out=scaled) if self.clips_extremes else scaled

    def transform(self, bags: BagsLike) -> Bags:
        bags = as_bags(bags)
        require_finite(bags)
        return bags.replace(instances=frozen(self.apply(bags.instances)))

    @cached_property
    def _key(self) -> str:
        return digest(self.method, self.shift, self.factor, self.clips_extremes)

    def __hash__(self) -> int:
        return hash(self._key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Scaling) and self._key == other._key


def fit_scaling(bags: BagsLike, scaling: str = "auto") -> Scaling:
    """Learn a scaling from these bags; its `transform` scales any bags. Constant columns get the factor 0.

    Args:
        bags: `Bags`, or a list of instances × features arrays.
        scaling: "min-max", "z-score", "none", or "auto": min-max that resists extreme cells, but none for
            sparse non-negative data such as text.

    Example:
        >>> import milviz
        >>> scaling = milviz.fit_scaling([[[0], [2]], [[8]]], "min-max")
        >>> scaling.transform([[[4], [10]]])[0].tolist()
        [[0.5], [1.25]]
    """
    require_option("scaling", scaling, SCALINGS)
    return _fit(as_bags(bags), scaling)


@shared
def _fit(bags: Bags, scaling: str) -> Scaling:
    require_finite(bags)
    values = bags.instances
    if (auto_method(bags) if scaling == "auto" else scaling) == "none":
        return Scaling("none", np.zeros(bags.n_features), np.ones(bags.n_features))
    step = max(1, _CELLS_PER_SORT // len(values))
    parts = [_describe(values[:, at : at + step], scaling) for at in range(0, bags.n_features, step)]
    shift, unit, low, high, distinct = map(np.concatenate, zip(*parts, strict=True))
    varies = ~_is_rounding_noise(low, high, distinct)
    factor = np.divide(1, unit, out=np.zeros_like(unit), where=varies & (unit > 0))
    return Scaling("min-max" if scaling == "auto" else scaling, shift, factor, scaling == "auto")


@shared
def auto_method(bags: Bags) -> str:
    """What `auto` means for these bags: "none" if they are sparse and non-negative, or else "min-max"."""
    values = bags.instances
    if values.min() < 0:
        return "min-max"
    # Columns that are 0 throughout say nothing about sparsity.
    cells = len(values) * np.count_nonzero(values.max(axis=0))
    return "none" if np.count_nonzero(values) <= (1 - SPARSE_ZERO_SHARE) * cells else "min-max"


def _describe(values: Array, scaling: str) -> tuple[Array, ...]:
    """Each column's shift, unit, lowest and highest value, and number of distinct values."""
    columns = np.array(values.T, dtype=np.float64, order="C")
    columns.sort()
    low, high = columns[:, 0].copy(), columns[:, -1].copy()
    distinct = 1 + np.array([np.count_nonzero(row) for row in columns[:, 1:] != columns[:, :-1]])
    if scaling == "z-score":
        return columns.mean(axis=1), columns.std(axis=1), low, high, distinct
    if scaling == "auto" and len(values) >= _FEWEST_FOR_TAILS:
        tail = max(1, len(values) // _VALUES_PER_TAIL)
        inner_low, inner_high = columns[:, tail], columns[:, -1 - tail]
        reach = EXTREME_WIDTHS * (inner_high - inner_low)
        # With a constant middle, as in a rare indicator, the rare cells are the column's whole signal.
        signal = ~_is_rounding_noise(inner_low, inner_high, distinct)
        floor, ceiling = inner_low - reach, inner_high + reach
        for at in np.flatnonzero(signal & ((low < floor) | (high > ceiling))):
            ordinary = columns[at, (columns[at] >= floor[at]) & (columns[at] <= ceiling[at])]
            low[at], high[at] = ordinary[0], ordinary[-1]
    return low, high - low, low, high, distinct


def _is_rounding_noise(low: Array, high: Array, distinct: Array) -> Array:
    width, size = high - low, np.maximum(np.abs(low), np.abs(high))
    in_double = width <= _DOUBLE_ROUNDING * size
    in_single = (width <= _SINGLE_ROUNDING * size) & (distinct <= _MOST_ROUNDED_VALUES)
    in_single &= width < _WIDEST_ROUNDING
    around_zero = size <= min(_RELATIVE_ZERO * np.percentile(size, _LARGER_COLUMNS_PERCENTILE), _LARGEST_ZERO)
    return in_double | in_single | around_zero
