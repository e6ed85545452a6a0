"""The three Hausdorff distances between bags. One pass over the instances yields all of them."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import DTypeLike

from milviz.bags import Array, Bags, BagsLike, as_bags
from milviz.options import DISTANCES, require_option
from milviz.runtime.cache import shared
from milviz.scaling import Scaling
from milviz.tiles import BlockPair, for_each_block_pair

# A tile's error, as a share of an instance's squared norm, and the value below which it would exceed
# 1e-4 of the distance. Such small values are recomputed from the instances themselves.
_TILE_ERROR = 2e-5
_TRUSTED_FROM = 0.01
_INFINITY_BITS = np.int32(0x7F800000)
MOSTLY_ZERO = 0.5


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
        summaries = _summaries(
            pair, left.instances[pair.left.rows], other.instances[pair.right.rows], diagonal
        )
        for variant, summary in zip(DISTANCES, summaries, strict=True):
            if variant in matrices:
                matrices[variant][pair.left.bags, pair.right.bags] = summary
                if right is None and not diagonal:
                    matrices[variant][pair.right.bags, pair.left.bags] = summary.T

    for_each_block_pair(left, None if right is None else other, visit)
    return matrices


def _summaries(pair: BlockPair, left: Array, right: Array, diagonal: bool) -> Array:
    """The average, maximal and minimal distances for one pair of blocks."""
    left_offsets, right_offsets = pair.left.offsets, pair.right.offsets
    out = np.zeros((3, len(left_offsets) - 1, len(right_offsets) - 1))
    if diagonal and len(left_offsets) == 2:
        return out
    to_right = np.full((len(left), len(right_offsets) - 1), np.inf, np.float32)
    to_left = np.full((len(left_offsets) - 1, len(right)), np.inf, np.float32)
    for row, column, tile in pair.tiles():
        rows, columns = slice(row, row + tile.shape[0]), slice(column, column + tile.shape[1])
        _reduce_tile(
            tile, row, column, left_offsets, right_offsets, diagonal,
            left[rows], right[columns], pair.left_packed[rows, -1], pair.right_packed[columns, -2],
            1 / pair.unit, to_right, to_left,
        )  # fmt: skip
    _summarise(to_right, to_left, left_offsets, right_offsets, diagonal, pair.unit, out)
    return out


@njit(nogil=True, cache=True, fastmath={"reassoc", "contract"})
def _recompute(rough: Array, bound: float, instance: Array, candidates: Array, factor: float) -> float:
    """The least exact squared distance to those candidates whose rough value is within `bound`."""
    best = np.inf
    for candidate in range(len(rough)):
        if rough[candidate] <= bound:
            total = 0.0
            for feature in range(len(instance)):
                gap = (np.float64(instance[feature]) - candidates[candidate, feature]) * factor
                total += gap * gap
            if total == 0:
                return 0.0
            best = min(best, total)
    return best


@njit(nogil=True, cache=True)
def _reduce_tile(
    tile: Array, row: int, column: int, left_offsets: Array, right_offsets: Array, diagonal: bool,
    left: Array, right: Array, left_norms: Array, right_norms: Array,
    factor: float, to_right: Array, to_left: Array,
) -> None:  # fmt: skip
    """Lower each instance's squared distance to the nearest instance of each bag on the other side."""
    height, width = tile.shape
    # Non-negative floats sort like their bits, and integer minima vectorise. Negative ones are recomputed.
    bits = tile.view(np.int32)
    least_bits = np.empty(max(width, len(right_offsets)), np.int32)
    least = least_bits.view(np.float32)
    edges = np.empty(len(right_offsets), np.uint64)
    for b in range(len(edges)):
        edges[b] = min(max(right_offsets[b] - column, 0), width)
    for a in range(len(left_offsets) - 1):
        top, bottom = max(left_offsets[a] - row, 0), min(left_offsets[a + 1] - row, height)
        first_bag = a + 1 if diagonal else 0
        for r in range(top, bottom):
            for b in range(first_bag, len(edges) - 1):
                nearest = _INFINITY_BITS
                for c in range(edges[b], edges[b + 1]):
                    nearest = min(nearest, bits[r, c])
                least_bits[np.uint64(b)] = nearest
            trusted = _TRUSTED_FROM * left_norms[r]
            for b in range(first_bag, len(edges) - 1):
                value = least[np.uint64(b)]
                if value <= trusted and value < to_right[row + r, b] + _TILE_ERROR * left_norms[r]:
                    span = slice(np.int64(edges[b]), np.int64(edges[b + 1]))
                    bound = max(value, 0) + _TILE_ERROR * left_norms[r]
                    value = np.float32(_recompute(tile[r, span], bound, left[r], right[span], factor))
                to_right[row + r, np.uint64(b)] = min(to_right[row + r, np.uint64(b)], value)
        for c in range(width):
            least_bits[c] = _INFINITY_BITS
        for r in range(top, bottom):
            for c in range(width):
                least_bits[c] = min(least_bits[c], bits[r, c])
        for c in range(edges[first_bag], np.uint64(width)):
            value = least[c]
            at = np.uint64(column) + c
            if value <= _TRUSTED_FROM * right_norms[c]:
                if value >= to_left[a, at] + _TILE_ERROR * right_norms[c]:
                    continue
                bound = max(value, 0) + _TILE_ERROR * right_norms[c]
                value = np.float32(_recompute(tile[top:bottom, c], bound, right[c], left[top:bottom], factor))
            to_left[a, at] = min(to_left[a, at], value)


@njit(nogil=True, cache=True, fastmath={"nnan", "nsz"}, error_model="numpy")
def _summarise(
    to_right: Array, to_left: Array, left_offsets: Array, right_offsets: Array,
    diagonal: bool, unit: float, out: Array,
) -> None:  # fmt: skip
    count = len(right_offsets) - 1
    total, longest, shortest = np.empty(count), np.empty(count, np.float32), np.empty(count, np.float32)
    lengths = np.empty(to_left.shape[1], np.float32)
    for a in range(len(left_offsets) - 1):
        for b in range(count):
            total[b], longest[b], shortest[b] = 0, 0, np.inf
        for r in range(left_offsets[a], left_offsets[a + 1]):
            for b in range(count):
                length = np.sqrt(to_right[r, b])
                total[b] += length
                longest[b] = max(longest[b], length)
                shortest[b] = min(shortest[b], length)
        for c in range(len(lengths)):
            lengths[c] = np.sqrt(to_left[a, c])
        for b in range(a + 1 if diagonal else 0, count):
            both, most = total[b], longest[b]
            for c in range(np.uint64(right_offsets[b]), np.uint64(right_offsets[b + 1])):
                both += lengths[c]
                most = max(most, lengths[c])
            size = left_offsets[a + 1] - left_offsets[a] + right_offsets[b + 1] - right_offsets[b]
            out[0, a, b], out[1, a, b], out[2, a, b] = both / size * unit, most * unit, shortest[b] * unit
            if diagonal:
                out[0, b, a], out[1, b, a], out[2, b, a] = out[0, a, b], out[1, a, b], out[2, a, b]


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
    corner = matrix[:: 1 + len(matrix) // 300, :: 1 + len(matrix) // 300]
    return 1 - np.count_nonzero(corner) / (len(corner) * (len(corner) - 1)) if len(corner) > 1 else 0.0
