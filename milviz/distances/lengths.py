"""The length of every link between two sets of instances, for the distances that need more than the nearest.

The loops follow the rules at the top of `reduction.py`.
"""

from collections.abc import Iterator

import numpy as np
from numpy import uint64

from milviz.bags import Array, Bags
from milviz.distances.tiles import TRUSTED_FROM, BlockPair, flipped
from milviz.runtime.kernels import kernel

# What `TRUSTED_FROM` is to a float32 product.
_TRUSTED_IN_FLOAT64 = 1e-4
# A row with a doubtful cell is searched in stretches this long, most of which one vector test clears.
_STRETCH = 32
_SIDE = 128  # of a float64 tile


def length_tiles(pair: BlockPair, left: Bags, right: Bags) -> Iterator[tuple[int, int, Array]]:
    """`pair.tiles()`, holding distance / unit in place of its square, each to within 1e-4."""
    a, b = left.instances[pair.left.rows], right.instances[pair.right.rows]
    limits = TRUSTED_FROM * pair.squared_norms()[0]
    for row, column, tile in pair.tiles():
        _take_roots(tile, limits[row:], a[row:], b[column:], 1 / pair.unit)
        yield row, column, tile


def length_table(a: Array, b: Array) -> Array:
    """The float64 distances from each instance of `a` to each of `b`."""
    left, right = _packed(a, b)
    return _lengths(left, right, a, b)


def length_total(a: Array, b: Array | None) -> float:
    """The sum of `length_table(a, b)`, which is never held. Without `b`, of `a` with itself."""
    other = a if b is None else b
    (left, right), total = _packed(a, other), 0.0
    for row in range(0, len(a), _SIDE):
        for column in range(row if b is None else 0, len(other), _SIDE):
            rows, columns = slice(row, row + _SIDE), slice(column, column + _SIDE)
            part = _lengths(left[rows], right[columns], a[rows], other[columns]).sum()
            total += 2 * part if b is None and column > row else part  # one half mirrors the other
    return total


def _packed(a: Array, b: Array) -> tuple[Array, Array]:
    """As for the tiles but in float64: [-2a, 1, |a|²] and [b, |b|², 1], of centred instances."""
    centre = a[0].astype(np.float64)

    def pack(instances: Array) -> Array:
        out = np.ones((len(instances), len(centre) + 2))
        centred = np.subtract(instances, centre, out=out[:, :-2])
        out[:, -2] = np.vecdot(centred, centred)
        return out

    ours = pack(a)
    return flipped(ours), ours if b is a else pack(b)


def _lengths(left: Array, right: Array, a: Array, b: Array) -> Array:
    table = left @ right.T
    _take_roots(table, _TRUSTED_IN_FLOAT64 * left[:, -1], a, b, 1.0)
    return table


@kernel(fastmath={"reassoc", "contract"})
def _take_roots(table: Array, limits: Array, a: Array, b: Array, factor: float) -> None:
    """Replace squares by their roots. One up to its row's limit is first recomputed from the instances."""
    width = uint64(table.shape[1])
    for r in range(uint64(table.shape[0])):
        limit, doubtful = limits[r], False
        for c in range(width):
            doubtful |= table[r, c] <= limit
        for start in range(uint64(0), width if doubtful else uint64(0), uint64(_STRETCH)):
            stop, found = min(start + uint64(_STRETCH), width), False
            for c in range(uint64(start), stop):
                found |= table[r, c] <= limit
            for c in range(uint64(start), stop if found else uint64(start)):
                if table[r, c] <= limit:
                    total = 0.0
                    for feature in range(uint64(a.shape[1])):
                        gap = (np.float64(a[r, feature]) - b[c, feature]) * factor
                        total += gap * gap
                    table[r, c] = total
        for c in range(width):
            table[r, c] = np.sqrt(table[r, c])
