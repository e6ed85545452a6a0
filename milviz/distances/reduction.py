"""From tiles of squared distances to the distances between the bags of two blocks.

The loops use unsigned indices and no array slices: numba checks signed indices and counts references
to slices, and either stops a loop from vectorising. Work arrays come from NumPy, which saves a second
of compiling.
"""

from typing import Any

import numpy as np
from numpy import uint64

from milviz.bags import Array
from milviz.distances.tiles import TILE, BlockPair
from milviz.runtime.kernels import kernel

# As shares of an instance's squared norm: a bound on a tile's error, and the value below which that
# error could pass 1e-4 of the distance. Smaller values are recomputed from the instances themselves.
_TILE_ERROR = np.float32(2e-5)
_TRUSTED_FROM = np.float32(0.01)
_INFINITY_BITS = np.int32(0x7F800000)


def block_distances(pair: BlockPair, left: Array, right: Array, diagonal: bool) -> dict[str, Array]:
    """Each variant's distances; `left` and `right` are the blocks' own instances."""
    left_offsets, right_offsets = pair.left.offsets, pair.right.offsets
    out = np.zeros((3, len(left_offsets) - 1, len(right_offsets) - 1))
    variants = {"average": out[0], "maximal": out[1], "minimal": out[2]}
    if diagonal and len(left_offsets) == 2:
        return variants
    # Each instance's squared distance to the nearest instance of each bag on the other side.
    to_right = np.full((len(left), len(right_offsets) - 1), np.inf, np.float32)
    to_left = np.full((len(left_offsets) - 1, len(right)), np.inf, np.float32)
    whole, real = np.empty((4, TILE + 1), np.int32), np.empty(TILE, np.float32)
    scratch = (*whole, whole[0].view(np.float32), real)
    for row, column, tile in pair.tiles():
        rows, columns = slice(row, row + tile.shape[0]), slice(column, column + tile.shape[1])
        norms = pair.left_packed[rows, -1].copy(), pair.right_packed[columns, -2].copy()
        _reduce_tile(
            tile, row, column, left_offsets, right_offsets, diagonal,
            left[rows], right[columns], *norms,
            1 / pair.unit, to_right, to_left, tile.view(np.int32), *scratch,
        )  # fmt: skip
    sums = np.empty(out.shape[2]), *np.empty((3, len(right)), np.float32)
    _summarise(to_right, to_left, left_offsets, right_offsets, diagonal, pair.unit, out, *sums)
    return variants


@kernel(forceinline=True, fastmath={"reassoc", "contract"})
def _least_exact(
    tile: Array, top: Any, bottom: Any, first: Any, end: Any, bound: float,
    left: Array, right: Array, factor: float,
) -> float:  # fmt: skip
    """The least exact squared distance among a rectangle's cells that are within `bound`."""
    best = np.inf
    for r in range(uint64(top), uint64(bottom)):
        for c in range(uint64(first), uint64(end)):
            if tile[r, c] <= bound and best > 0:
                total = 0.0
                for feature in range(left.shape[1]):
                    gap = (np.float64(left[r, feature]) - right[c, feature]) * factor
                    total += gap * gap
                best = min(best, total)
    return best


@kernel()
def _reduce_tile(
    tile: Array, row: int, column: int, left_offsets: Array, right_offsets: Array, diagonal: bool,
    left: Array, right: Array, left_norms: Array, right_norms: Array,
    factor: float, to_right: Array, to_left: Array,
    bits: Array, least_bits: Array, edges: Array, firsts: Array, lasts: Array, least: Array, bounds: Array,
) -> None:  # fmt: skip
    height, width = tile.shape
    count = len(right_offsets) - 1
    # Non-negative floats sort like their bits, and integer minima vectorise. Negative ones are recomputed.
    for b in range(count + 1):
        edges[b] = min(max(right_offsets[b] - column, 0), width)
    for a in range(len(left_offsets) - 1):
        top, bottom = uint64(max(left_offsets[a] - row, 0)), uint64(min(left_offsets[a + 1] - row, height))
        first_bag = uint64(a + 1 if diagonal else 0)

        for r in range(top, bottom):
            at, norm = uint64(row) + r, left_norms[r]
            for b in range(first_bag, uint64(count)):
                nearest, start, stop = _INFINITY_BITS, uint64(edges[b]), uint64(edges[b + uint64(1)])
                for c in range(start, stop):
                    nearest = min(nearest, bits[r, c])
                value = np.int32(nearest).view(np.float32)
                if value <= _TRUSTED_FROM * norm and value < to_right[at, b] + _TILE_ERROR * norm:
                    bound = max(value, np.float32(0)) + _TILE_ERROR * norm
                    first, last = np.int32(width), np.int32(0)
                    for c in range(start, stop):
                        first = min(first, np.int32(c) if tile[r, c] <= bound else np.int32(width))
                        last = max(last, np.int32(c) if tile[r, c] <= bound else np.int32(0))
                    exact = _least_exact(
                        tile,
                        np.int64(r),
                        np.int64(r) + 1,
                        np.int64(first),
                        last + 1,
                        bound,
                        left,
                        right,
                        factor,
                    )
                    value = np.float32(exact)
                to_right[at, b] = min(to_right[at, b], value)

        for c in range(width):
            least_bits[c] = _INFINITY_BITS
        for r in range(top, bottom):
            for c in range(width):
                least_bits[c] = min(least_bits[c], bits[r, c])
        doubtful = 0
        for c in range(width):
            doubtful += least[c] <= _TRUSTED_FROM * right_norms[c]
        if doubtful:
            for c in range(width):
                bounds[c] = max(least[c], np.float32(0)) + _TILE_ERROR * right_norms[c]
                firsts[c], lasts[c] = top, bottom - 1
            if doubtful > width // 16:  # one pass along the rows beats that many walks down a column
                for c in range(width):
                    firsts[c], lasts[c] = height, 0
                for r in range(top, bottom):
                    for c in range(width):
                        firsts[c] = min(
                            firsts[c], np.int32(r) if tile[r, c] <= bounds[c] else np.int32(height)
                        )
                        lasts[c] = max(lasts[c], np.int32(r) if tile[r, c] <= bounds[c] else np.int32(0))
            for c in range(np.int64(edges[first_bag]), width):
                norm = right_norms[c]
                if (
                    least[c] <= _TRUSTED_FROM * norm
                    and least[c] < to_left[a, column + c] + _TILE_ERROR * norm
                ):
                    least[c] = _least_exact(
                        tile, np.int64(firsts[c]), lasts[c] + 1, c, c + 1, bounds[c], left, right, factor
                    )
        for c in range(uint64(width)):
            to_left[a, uint64(column) + c] = min(to_left[a, uint64(column) + c], least[c])


@kernel(fastmath={"nnan", "nsz"}, error_model="numpy")
def _summarise(
    to_right: Array, to_left: Array, left_offsets: Array, right_offsets: Array,
    diagonal: bool, unit: float, out: Array, total: Array, longest: Array, shortest: Array, lengths: Array,
) -> None:  # fmt: skip
    count = len(right_offsets) - 1
    for a in range(len(left_offsets) - 1):
        first_bag, size = uint64(a + 1 if diagonal else 0), left_offsets[a + 1] - left_offsets[a]
        for b in range(count):
            total[b], longest[b], shortest[b] = 0, 0, np.inf
        for r in range(uint64(left_offsets[a]), uint64(left_offsets[a + 1])):
            for b in range(first_bag, uint64(count)):
                length = np.sqrt(to_right[r, b])
                total[b] += length
                longest[b] = max(longest[b], length)
                shortest[b] = min(shortest[b], length)
        for c in range(uint64(right_offsets[first_bag]), uint64(len(lengths))):
            lengths[c] = np.sqrt(to_left[a, c])
        for b in range(first_bag, uint64(count)):
            start, stop = uint64(right_offsets[b]), uint64(right_offsets[b + uint64(1)])
            both, most = total[b], longest[b]
            for c in range(start, stop):
                both += lengths[c]
                most = max(most, lengths[c])
            out[0, a, b] = both / (size + np.int64(stop - start)) * unit
            out[1, a, b], out[2, a, b] = most * unit, shortest[b] * unit
            if diagonal:
                out[0, b, a], out[1, b, a], out[2, b, a] = out[0, a, b], out[1, a, b], out[2, a, b]
