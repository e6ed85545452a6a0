"""From tiles of squared distances to the Hausdorff distances between the bags of two blocks.

The loops use unsigned indices and no array slices: numba checks signed indices and counts references
to slices, and either stops a loop from vectorising. Work arrays come from NumPy, which saves a second
of compiling.
"""

from typing import NamedTuple

import numpy as np
from numpy import uint64

from milviz.bags import Array
from milviz.distances.tiles import TILE, TRUSTED_FROM, BlockPair
from milviz.runtime.kernels import kernel

# A bound on a tile's error, as a share of an instance's squared norm.
_TILE_ERROR = np.float32(2e-5)
_INFINITY_BITS = np.float32(np.inf).view(np.int32)
# If more than one column in this many is doubtful, one pass along the rows beats a walk down each column.
_SWEEP_FROM_ONE_IN = 16


class _Tile(NamedTuple):
    """Squared distances between some instances of the left block (rows) and of the right one (columns)."""

    values: Array
    bits: Array  # the same memory: floats that are not negative sort like integers, whose minima vectorise
    row: int  # where the tile begins within the blocks
    column: int
    left: Array  # the instances, for exact values
    right: Array
    factor: float  # from the instances' units to the tile's
    left_norms: Array  # squared, in the tile's units
    right_norms: Array


class _Nearest(NamedTuple):
    """Each instance's squared distance to the nearest instance so far of each bag on the other side."""

    to_right: Array  # left instances × right bags
    to_left: Array  # left bags × right instances
    left_offsets: Array
    right_offsets: Array
    diagonal: bool  # the two blocks are one, so only pairs with the later bag on the right are needed


class _Scratch(NamedTuple):
    """Work arrays for one left bag within a tile. All but `edges` have an entry per column."""

    edges: Array  # the column at which each right bag begins
    least: Array
    least_bits: Array  # the same memory
    bounds: Array  # no cell above this can be the least one
    first_rows: Array  # the rows between which the cells within that bound lie
    last_rows: Array


def block_distances(
    pair: BlockPair, left: Array, right: Array, diagonal: bool, chamfer: bool
) -> dict[str, Array]:
    """Each variant's distances, and chamfer's if asked; `left` and `right` are the blocks' own instances."""
    names = ["average", "maximal", "minimal", "chamfer"] if chamfer else ["average", "maximal", "minimal"]
    left_count, right_count = pair.shape
    out = np.zeros((len(names), left_count, right_count))
    if not (diagonal and left_count == 1):
        nearest = _Nearest(
            np.full((len(left), right_count), np.inf, np.float32),
            np.full((left_count, len(right)), np.inf, np.float32),
            pair.left.offsets,
            pair.right.offsets,
            diagonal,
        )
        _reduce_tiles(pair, left, right, nearest)
        longest, shortest, lengths = np.empty((3, len(right)), np.float32)
        _summarise(nearest, pair.unit, out, np.empty(right_count), longest, shortest, lengths)
    return dict(zip(names, out, strict=True))


def _reduce_tiles(pair: BlockPair, left: Array, right: Array, nearest: _Nearest) -> None:
    least, bounds = np.empty((2, TILE), np.float32)
    edges, first_rows, last_rows = np.empty((3, TILE + 1), np.int32)
    scratch = _Scratch(edges, least, least.view(np.int32), bounds, first_rows, last_rows)
    left_norms, right_norms = pair.squared_norms()
    for row, column, values in pair.tiles():
        rows, columns = slice(row, row + values.shape[0]), slice(column, column + values.shape[1])
        tile = _Tile(
            values=values,
            bits=values.view(np.int32),
            row=row,
            column=column,
            left=left[rows],
            right=right[columns],
            factor=1 / pair.unit,
            left_norms=left_norms[rows],
            right_norms=right_norms[columns],
        )
        _reduce_tile(tile, nearest, scratch)


@kernel()
def _reduce_tile(tile: _Tile, nearest: _Nearest, scratch: _Scratch) -> None:
    """Lower `nearest` by one tile, a left bag at a time, while that bag's rows are in the CPU's cache.

    A minimum that is too small to trust, negative ones included, is recomputed. This is one function
    because numba compiles a helper once by itself and once more inside its caller.
    """
    values, bits, row, column, left, right, factor, left_norms, right_norms = tile
    to_right, to_left, left_offsets, right_offsets, diagonal = nearest
    edges, least, least_bits, bounds, first_rows, last_rows = scratch
    height, width = values.shape
    right_count = len(right_offsets) - 1
    for b in range(right_count + 1):
        edges[b] = min(max(right_offsets[b] - column, 0), width)

    for a in range(len(left_offsets) - 1):
        top, bottom = uint64(max(left_offsets[a] - row, 0)), uint64(min(left_offsets[a + 1] - row, height))
        first_bag = uint64(a + 1 if diagonal else 0)

        # From each instance of bag a to each right bag.
        for r in range(top, bottom):
            at, norm = uint64(row) + r, left_norms[r]
            for b in range(first_bag, uint64(right_count)):
                lowest, start, stop = _INFINITY_BITS, uint64(edges[b]), uint64(edges[b + uint64(1)])
                for c in range(start, stop):
                    lowest = min(lowest, bits[r, c])
                value = np.int32(lowest).view(np.float32)
                if value <= TRUSTED_FROM * norm and value < to_right[at, b] + _TILE_ERROR * norm:
                    bound = max(value, np.float32(0)) + _TILE_ERROR * norm
                    first, last = np.int32(width), np.int32(0)
                    for c in range(start, stop):
                        first = min(first, np.int32(c) if values[r, c] <= bound else np.int32(width))
                        last = max(last, np.int32(c) if values[r, c] <= bound else np.int32(0))
                    cells = (np.int64(r), np.int64(r) + 1, np.int64(first), last + 1)
                    value = np.float32(_least_exact(values, cells, bound, left, right, factor))
                to_right[at, b] = min(to_right[at, b], value)

        # From each right instance to bag a.
        for c in range(width):
            least_bits[c] = _INFINITY_BITS
        for r in range(top, bottom):
            for c in range(width):
                least_bits[c] = min(least_bits[c], bits[r, c])
        doubtful = 0
        for c in range(width):
            doubtful += least[c] <= TRUSTED_FROM * right_norms[c]
        if doubtful:
            for c in range(width):
                bounds[c] = max(least[c], np.float32(0)) + _TILE_ERROR * right_norms[c]
                first_rows[c], last_rows[c] = top, bottom - 1
            if doubtful > width // _SWEEP_FROM_ONE_IN:
                for c in range(width):
                    first_rows[c], last_rows[c] = height, 0
                for r in range(top, bottom):
                    for c in range(width):
                        within = values[r, c] <= bounds[c]
                        first_rows[c] = min(first_rows[c], np.int32(r) if within else np.int32(height))
                        last_rows[c] = max(last_rows[c], np.int32(r) if within else np.int32(0))
            for c in range(np.int64(edges[first_bag]), width):
                norm, so_far = right_norms[c], to_left[a, column + c]
                if least[c] <= TRUSTED_FROM * norm and least[c] < so_far + _TILE_ERROR * norm:
                    strip = (np.int64(first_rows[c]), last_rows[c] + 1, c, c + 1)
                    least[c] = _least_exact(values, strip, bounds[c], left, right, factor)
        for c in range(uint64(width)):
            to_left[a, uint64(column) + c] = min(to_left[a, uint64(column) + c], least[c])


@kernel(forceinline=True, fastmath={"reassoc", "contract"})
def _least_exact(
    values: Array, cells: tuple[int, int, int, int], bound: float, left: Array, right: Array, factor: float
) -> float:
    """The least exact squared distance among a rectangle's cells that are within `bound`."""
    top, bottom, start, stop = cells
    best = np.inf
    for r in range(uint64(top), uint64(bottom)):
        for c in range(uint64(start), uint64(stop)):
            if values[r, c] <= bound and best > 0:
                total = 0.0
                for feature in range(left.shape[1]):
                    gap = (np.float64(left[r, feature]) - right[c, feature]) * factor
                    total += gap * gap
                best = min(best, total)
    return best


@kernel(fastmath={"nnan", "nsz"}, error_model="numpy")
def _summarise(
    nearest: _Nearest, unit: float, out: Array, total: Array, longest: Array, shortest: Array, lengths: Array
) -> None:
    """Write each pair of bags' mean, longest and shortest link to `out`, and chamfer if it has room for that.

    The other arrays are scratch.
    """
    to_right, to_left, left_offsets, right_offsets, diagonal = nearest
    right_count = len(right_offsets) - 1
    for a in range(len(left_offsets) - 1):
        first_bag, size = uint64(a + 1 if diagonal else 0), left_offsets[a + 1] - left_offsets[a]
        for b in range(right_count):
            total[b], longest[b], shortest[b] = 0, 0, np.inf
        for r in range(uint64(left_offsets[a]), uint64(left_offsets[a + 1])):
            for b in range(first_bag, uint64(right_count)):
                length = np.sqrt(to_right[r, b])
                total[b] += length
                longest[b] = max(longest[b], length)
                shortest[b] = min(shortest[b], length)
        for c in range(uint64(right_offsets[first_bag]), uint64(len(lengths))):
            lengths[c] = np.sqrt(to_left[a, c])
        for b in range(first_bag, uint64(right_count)):
            start, stop = uint64(right_offsets[b]), uint64(right_offsets[b + uint64(1)])
            both, most = total[b], longest[b]
            for c in range(start, stop):
                both += lengths[c]
                most = max(most, lengths[c])
            out[0, a, b] = both / (size + np.int64(stop - start)) * unit
            out[1, a, b], out[2, a, b] = most * unit, shortest[b] * unit
            if diagonal:
                out[0, b, a], out[1, b, a], out[2, b, a] = out[0, a, b], out[1, a, b], out[2, a, b]
            if len(out) > 3:
                out[3, a, b] = (total[b] / size + (both - total[b]) / np.int64(stop - start)) / 2 * unit
                if diagonal:
                    out[3, b, a] = out[3, a, b]
