"""The length of every link between two sets of instances, for the distances that need more than the nearest.

The loops follow the rules at the top of `reduction.py`.
"""

from collections.abc import Iterator

import numpy as np
from numpy import uint64

from milviz.bags import Array, Bags
from milviz.distances.tiles import TRUSTED_FROM, BlockPair
from milviz.runtime.kernels import kernel

# What `TRUSTED_FROM` is to a float32 product.
_TRUSTED_IN_FLOAT64 = 1e-4
# A row with a doubtful cell is searched in stretches this long, most of which one vector test clears.
_STRETCH = 32


def length_tiles(pair: BlockPair, left: Bags, right: Bags) -> Iterator[tuple[int, int, Array]]:
    """`pair.tiles()`, holding distance / unit in place of its square, each to within 1e-4."""
    a, b = left.instances[pair.left.rows], right.instances[pair.right.rows]
    limits = TRUSTED_FROM * pair.squared_norms()[0]
    for row, column, tile in pair.tiles():
        _take_roots(tile, limits[row:], a[row:], b[column:], 1 / pair.unit)
        yield row, column, tile


def length_table(a: Array, b: Array) -> Array:
    """The float64 distances from each instance of `a` to each of `b`."""
    centre = a[0].astype(np.float64)  # far from the origin, the product loses digits
    a_centred, b_centred = a - centre, b - centre
    a_norms, b_norms = np.vecdot(a_centred, a_centred), np.vecdot(b_centred, b_centred)
    a_centred *= -2
    table = a_centred @ b_centred.T
    table += a_norms[:, None]
    table += b_norms
    _take_roots(table, _TRUSTED_IN_FLOAT64 * a_norms, a, b, 1.0)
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
