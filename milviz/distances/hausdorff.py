"""The three Hausdorff distances between bags. One pass over the instances yields all of them."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from milviz.bags import Array, Bags, BagsLike, as_bags
from milviz.distances.reduction import block_distances
from milviz.distances.table import DISTANCES
from milviz.distances.tiles import BlockPair, for_each_block_pair
from milviz.errors import require_option
from milviz.prepare.scaling import Scaling
from milviz.runtime.cache import shared

MOSTLY_ZERO = 0.5
MOST_CHECKED = 300


def bag_distances(bags: BagsLike, other: BagsLike | None = None, distance: str = "average") -> Array:
    """The `len(bags)` × `len(other)` distance matrix, or that of `bags` with itself. Nothing is scaled.

    With d(a, B) the Euclidean distance from instance a to the nearest instance of bag B, `"maximal"` is
    the largest d(a, B) or d(b, A), `"minimal"` the smallest, and `"average"` their pooled mean
    (Zhang and Zhou, 2009). Values are within 1e-4, relative, of a float64 computation.
    """
    require_option("distance", distance, DISTANCES)
    return _matrices(as_bags(bags), None if other is None else as_bags(other), [distance], np.float64)[
        distance
    ]


@shared
def scaled_distances(scaling: Scaling, bags: Bags, other: Bags | None = None) -> dict[str, Array]:
    """The float32 matrix of every variant, after scaling."""
    right = None if other is None else scaling.transform(other)
    return _matrices(scaling.transform(bags), right, DISTANCES, np.float32)


def _matrices(
    left: Bags, right: Bags | None, variants: Collection[str], dtype: DTypeLike
) -> dict[str, Array]:
    other = left if right is None else right
    if other.instances.dtype != left.instances.dtype:
        left, other = (bags.replace(instances=bags.instances.astype(np.float64)) for bags in (left, other))
    matrices = {variant: np.empty((len(left), len(other)), dtype) for variant in variants}

    def visit(pair: BlockPair) -> None:
        diagonal = right is None and pair.left is pair.right
        summaries = block_distances(
            pair, left.instances[pair.left.rows], other.instances[pair.right.rows], diagonal
        )
        for variant, summary in zip(DISTANCES, summaries, strict=True):
            if variant in matrices:
                matrices[variant][pair.left.bags, pair.right.bags] = summary
                if right is None and not diagonal:
                    matrices[variant][pair.right.bags, pair.left.bags] = summary.T

    for_each_block_pair(left, None if right is None else other, visit)
    return matrices


@dataclass(frozen=True)
class Links:
    """Every instance's link to its nearest instance in the other bag: first bag A's, then bag B's."""

    in_a: Array
    in_b: Array
    lengths: Array

    def counted(self, distance: str) -> Array:
        """The links that make this variant; its value is their mean length."""
        if distance == "average":
            return np.arange(len(self.lengths))
        return np.array([self.lengths.argmax() if distance == "maximal" else self.lengths.argmin()])

    def value(self, distance: str) -> float:
        return float(self.lengths[self.counted(distance)].mean())


def nearest_links(a: Array, b: Array) -> Links:
    """Which instances make the distance between two bags."""
    from sklearn.metrics import pairwise_distances_argmin  # slow to import, and only explanations need it

    centre = np.median(a, axis=0).astype(np.float64)
    a, b = a - centre, b - centre
    in_a = np.concatenate([np.arange(len(a)), pairwise_distances_argmin(b, a)])
    in_b = np.concatenate([pairwise_distances_argmin(a, b), np.arange(len(b))])
    return Links(in_a, in_b, np.linalg.norm(a[in_a] - b[in_b], axis=1))


def zero_share(matrix: Array) -> float:
    """The share of pairs of different bags at distance 0. Above `MOSTLY_ZERO`, a variant is of no use."""
    step = 1 + (len(matrix) - 1) // MOST_CHECKED
    corner = matrix[::step, ::step]
    return 1 - np.count_nonzero(corner) / (len(corner) * (len(corner) - 1)) if len(corner) > 1 else 0.0
