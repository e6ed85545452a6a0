"""From bags to their distance matrices, each computed once inside `shared_work()`."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from milviz.bags import Array, Bags, BagsLike, as_bags
from milviz.cautions import Caution
from milviz.distances.table import DISTANCES, DistanceLike, distance_name, find_distance
from milviz.errors import InputError
from milviz.prepare.order import bag_order
from milviz.prepare.scaling import Scaling, fit_scaling
from milviz.runtime.cache import is_sharing, read_only, shared

MOSTLY_ZERO = 0.5
_MOST_CHECKED = 300

_expected: ContextVar[frozenset[str]] = ContextVar("expected distances", default=frozenset())


def bag_distances(bags: BagsLike, other: BagsLike | None = None, distance: DistanceLike = "average") -> Array:
    """The `len(bags)` × `len(other)` distance matrix. Nothing is scaled.

    With d(a, B) the Euclidean distance from instance a to the nearest instance of bag B, `"maximal"` is
    the largest d(a, B) or d(b, A), `"minimal"` the smallest, and `"average"` their pooled mean
    (Zhang and Zhou, 2009). `"chamfer"` is the mean of the two bags' own means. `"energy"` and `"emd"`, the
    Earth Mover's distance, compare the bags as distributions in which every instance weighs the same.
    Values are within 1e-4, relative, of a float64 computation.

    Args:
        bags: `Bags`, or a list of instances × features arrays.
        other: the bags of the columns; by default `bags` again.
        distance: a distance's name, or a symmetric function of two instances × features arrays.

    Example:
        >>> import milviz
        >>> bags = [[[0, 0], [4, 4]], [[1, 0]]]
        >>> milviz.bag_distances(bags, distance="maximal").round(3).tolist()
        [[0.0, 5.0], [5.0, 0.0]]
        >>> milviz.bag_distances(bags, distance=lambda a, b: abs(len(a) - len(b))).tolist()
        [[0.0, 1.0], [1.0, 0.0]]
    """
    record = find_distance(distance)
    left, right = as_bags(bags), None if other is None else as_bags(other)
    if right is not None and right.n_features != left.n_features:
        raise InputError(f"The two sets of bags have {left.n_features} and {right.n_features} features.")
    return record.matrix(left, right, np.float64)


def distance_matrix(bags: BagsLike, scaling: str = "auto", distance: DistanceLike = "average") -> Array:
    """The float32 bags × bags matrix, after a scaling fitted on these bags.

    Args:
        bags: `Bags`, or a list of instances × features arrays.
        scaling: "auto", "min-max", "z-score" or "none".
        distance: a distance's name, or a symmetric function of two scaled instances × features arrays.

    Example:
        >>> import milviz
        >>> milviz.distance_matrix([[[0]], [[10]], [[40]]], "min-max")[0].round(3).tolist()
        [0.0, 0.25, 1.0]
    """
    matrix = kept_matrix(bags, scaling, distance)
    if is_sharing():
        return matrix.copy()
    matrix.flags.writeable = True  # nobody else holds it, and a copy would double the memory
    return matrix


def kept_matrix(bags: BagsLike, scaling: str = "auto", distance: DistanceLike = "average") -> Array:
    """`distance_matrix` without the copy: the read-only matrix that `shared_work()` keeps."""
    bags = as_bags(bags)
    return scaled_matrices(fit_scaling(bags, scaling), bags, None, [distance])[0]


def scaled_matrices(
    scaling: Scaling, bags: Bags, other: Bags | None, distances: Sequence[DistanceLike]
) -> list[Array]:
    """A read-only float32 matrix for each distance, after a fitted scaling. A family takes one pass."""
    expected = _expected.get() if is_sharing() else frozenset()
    request = _Request(scaling, bags, other, wanted=expected | _names(distances))
    matrices = [request.matrix(distance) for distance in distances]
    for name in request.measured.keys() - _names(distances):
        request.matrix(name)  # hands the cache one that came with another's pass
    return matrices


@dataclass(frozen=True)
class _Request:
    """The matrices wanted of the same bags. Each is cached by itself, whichever others came with it."""

    scaling: Scaling
    bags: Bags
    other: Bags | None
    wanted: frozenset[str] = field(compare=False)
    measured: dict[str, Array] = field(default_factory=dict, compare=False)

    @shared
    def matrix(self, distance: DistanceLike) -> Array:
        family = find_distance(distance).family
        if callable(distance) or family is None:
            return read_only(find_distance(distance).matrix(*self._scaled(), np.float32))
        if distance not in self.measured:
            names = [
                name for name, each in DISTANCES.items() if name in self.wanted and each.family == family
            ]
            matrices = family(*self._scaled(), [DISTANCES[name].variant for name in names], np.float32)
            self.measured.update(zip(names, matrices, strict=True))
        return read_only(self.measured[distance])

    def _scaled(self) -> tuple[Bags, Bags | None]:
        other = None if self.other is None else self.scaling.transform(self.other)
        return self.scaling.transform(self.bags), other


def _names(distances: Iterable[DistanceLike]) -> frozenset[str]:
    """A function has no family, so no other pass can yield it."""
    return frozenset(distance for distance in distances if isinstance(distance, str))


@contextmanager
def expecting(distances: Iterable[DistanceLike]) -> Iterator[None]:
    """Within this block and `shared_work()`, a pass that can also yield these distances keeps them too.

    Args:
        distances: the distances that will be asked for. Those of an enclosing block stay expected.

    Example:
        >>> import milviz
        >>> bags, variants = [[[0, 0], [4, 4]], [[1, 0]]], ["maximal", "minimal"]
        >>> with milviz.shared_work(), milviz.expecting(variants):  # one pass over the instances, not two
        ...     [round(float(milviz.distance_matrix(bags, "none", name)[0, 1]), 3) for name in variants]
        [5.0, 1.0]
    """
    token = _expected.set(_expected.get() | _names(distances))
    try:
        yield
    finally:
        _expected.reset(token)


def needed_by(estimators: Iterable[Any]) -> list[DistanceLike]:
    """The distances that these estimators will ask for. One that needs any has `distances_needed()`."""
    stating = [estimator for estimator in estimators if hasattr(estimator, "distances_needed")]
    return [distance for estimator in stating for distance in estimator.distances_needed()]


def distance_cautions(
    bags: BagsLike, scaling: str = "auto", distance: DistanceLike = "average"
) -> list[Caution]:
    """A caution if this distance is 0 for most pairs of bags.

    Args:
        bags: `Bags`, or a list of instances × features arrays.
        scaling: "auto", "min-max", "z-score" or "none".
        distance: a distance's name, or a function of two bags.

    Example:
        >>> import milviz
        >>> bags = [[[0], [1]], [[0], [2]], [[0], [3]]]
        >>> [caution.kind for caution in milviz.distance_cautions(bags, distance="minimal")]
        ['zero distance']
    """
    return _cautions(as_bags(bags), scaling, distance)


@shared
def _cautions(bags: Bags, scaling: str, distance: DistanceLike) -> list[Caution]:
    some = bag_order(bags)[:_MOST_CHECKED]
    share = zero_share(kept_matrix(bags, scaling, distance)[np.ix_(some, some)])
    if share <= MOSTLY_ZERO:
        return []
    fitted = fit_scaling(bags, scaling)
    alike = _share_alike(fitted.apply(bags[at]) for at in some) > MOSTLY_ZERO
    kind = "same instances" if alike else "zero distance"
    return [Caution(kind, distance=distance_name(distance), share=share)]


def zero_share(matrix: Array) -> float:
    """The share of pairs of different bags at distance 0. Above `MOSTLY_ZERO`, a distance is of no use."""
    if len(matrix) < 2:
        return 0.0
    step = 1 + (len(matrix) - 1) // _MOST_CHECKED
    some = matrix[::step, ::step]
    apart = np.count_nonzero(some) - np.count_nonzero(some.diagonal())
    return 1 - apart / (len(some) * (len(some) - 1))


def _share_alike(bags: Iterable[Array]) -> float:
    """The share of pairs of bags with the same set of instances, which no distance tells apart."""
    # Adding 0.0 makes -0.0 and 0.0 the same bytes.
    counts = Counter(hash(frozenset(row.tobytes() for row in bag + 0.0)) for bag in bags)
    return sum(count * (count - 1) for count in counts.values()) / (counts.total() * (counts.total() - 1))
