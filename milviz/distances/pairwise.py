"""The matrix of a distance that is given as a function of two bags."""

from collections.abc import Callable
from numbers import Real
from time import perf_counter
from typing import TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from milviz.bags import Array, Bags, require_finite
from milviz.errors import InputError
from milviz.runtime.progress import report

Between: TypeAlias = Callable[[Array, Array], float]

# How far the two directions may differ, as a share of the largest distance, and still be rounding.
SYMMETRY_TOLERANCE = 1e-4
_ROUNDED_ZERO = 1e-6  # as 1 − cosine can be just below 0
_LARGEST = 1e38  # that float32 holds
# An estimate times this many pairs, or as many as fit these seconds.
_TIMED_PAIRS, _TIMING_SECONDS = 20, 0.2


def pairwise_matrix(between: Between, left: Bags, right: Bags | None, dtype: DTypeLike) -> Array:
    """Call `between` on every pair. Within one set of bags, one half of the matrix mirrors the other."""
    other = left if right is None else right
    require_finite(left)
    require_finite(other)
    matrix = np.empty((len(left), len(other)), dtype)
    partners = list(other)
    for row, bag in enumerate(left):
        report("Measuring distances", row / len(left))
        for column in range(row if right is None else 0, len(other)):
            matrix[row, column] = _checked(between(bag, partners[column]), left.ids[row], other.ids[column])
        if right is None:
            matrix[row:, row] = matrix[row, row:]
            if row == 0:
                _require_symmetry(between, left, matrix[0])
    return matrix


def pairwise_seconds(between: Between, bags: Bags) -> float:
    """A rough time for `pairwise_matrix`, from a few pairs."""
    between(bags[0], bags[0])  # a first call may import or compile
    start, timed = perf_counter(), 0
    for one, other in np.random.default_rng(0).integers(len(bags), size=(_TIMED_PAIRS, 2)):
        between(bags[one], bags[other])
        timed += 1
        if perf_counter() - start > _TIMING_SECONDS:
            break
    return (perf_counter() - start) / timed * len(bags) * (len(bags) + 1) / 2


def _checked(value: object, one: str, other: str) -> float:
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value.item()
    if not isinstance(value, Real) or not -_ROUNDED_ZERO <= float(value) < _LARGEST:
        shown = value if isinstance(value, Real) else f"a value of type {type(value).__name__}"
        raise InputError(
            f"The distance function gave {shown} for bags {one} and {other}. "
            "It must give one finite number that is not negative, below 1e38."
        )
    return max(float(value), 0.0)


def _require_symmetry(between: Between, bags: Bags, from_first: Array) -> None:
    """Only the first bag's distances are measured both ways: all of them would double the time."""
    tolerance = SYMMETRY_TOLERANCE * from_first.max()
    for at in range(1, len(bags)):
        back = _checked(between(bags[at], bags[0]), bags.ids[at], bags.ids[0])
        if abs(back - from_first[at]) > tolerance:
            raise InputError(
                f"The distance function gave {from_first[at]:g} from bag {bags.ids[0]} to bag "
                f"{bags.ids[at]}, but {back:g} the other way. Make it symmetric, as by the mean of the two."
            )
