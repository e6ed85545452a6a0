"""The links between instances that make the distance between two bags."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from milviz.bags import Array, Bags, require_finite
from milviz.errors import require_option

_COUNTED = {
    "average": lambda lengths: np.arange(len(lengths)),
    "maximal": lambda lengths: np.array([lengths.argmax()]),
    "minimal": lambda lengths: np.array([lengths.argmin()]),
}


@dataclass(frozen=True)
class Links:
    """Link i joins instance `in_a[i]` of bag A to instance `in_b[i]` of bag B, and is `lengths[i]` long."""

    in_a: Array
    in_b: Array
    lengths: Array

    def counted(self, variant: str) -> Array:
        """The positions of the links that make a Hausdorff variant."""
        require_option("variant", variant, _COUNTED)
        return _COUNTED[variant](self.lengths)

    def value(self, variant: str) -> float:
        """A Hausdorff variant, which is the mean length of the links that it counts."""
        return float(self.lengths[self.counted(variant)].mean())


@dataclass(frozen=True)
class Working:
    """How the distance between one pair of bags comes about.

    Attributes:
        value: the distance.
        links: None if this distance is not made of links.
        counted: the positions of the links that make the value.
        caption: what to call those links in a legend.
        numbers: the formula in LaTeX with this pair's numbers in it, or "".
        weights: each counted link's share of the value, such as the mass that EMD moves along it. They sum
            to 1, and the value is the links' mean length under them. None if the links count equally.
    """

    value: float
    links: Links | None
    counted: Array
    caption: str = ""
    numbers: str = ""
    weights: Array | None = None


def finite_pair(a: ArrayLike, b: ArrayLike) -> Bags:
    pair = Bags.from_arrays([a, b])
    require_finite(pair)
    return pair


def nearest_links(a: ArrayLike, b: ArrayLike) -> Links:
    """Every instance's link to its nearest instance in the other bag: first bag A's, then bag B's.

    Args:
        a: bag A, as an instances × features array. Nothing is scaled.
        b: bag B.

    Example:
        >>> import milviz
        >>> links = milviz.nearest_links([[0, 0], [4, 4]], [[1, 0]])
        >>> links.in_a.tolist(), links.in_b.tolist(), links.lengths.tolist()
        ([0, 1, 0], [0, 0, 0], [1.0, 5.0, 1.0])
        >>> links.value("maximal")
        5.0
    """
    # Both are slow to import, and the table of distances is read before the first page is drawn.
    from sklearn.metrics import pairwise_distances_argmin

    from milviz.runtime.threads import single_threaded_blas

    pair = finite_pair(a, b)
    centre = np.median(pair[0], axis=0).astype(np.float64)  # far from the origin, the search loses digits
    first, second = pair[0] - centre, pair[1] - centre
    with single_threaded_blas():
        in_a = np.concatenate([np.arange(len(first)), pairwise_distances_argmin(second, first)])
        in_b = np.concatenate([pairwise_distances_argmin(first, second), np.arange(len(second))])
    return Links(in_a, in_b, np.linalg.norm(first[in_a] - second[in_b], axis=1))
