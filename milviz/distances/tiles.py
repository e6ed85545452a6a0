"""Squared distances between instances, one cache-sized tile at a time.

A tile is a single float32 matrix product, [-2a, 1, |a|²] · [b, |b|², 1], of centred instances.
The instances × instances table is never held.
"""

import timeit
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np
from numpy.typing import DTypeLike

from milviz.bags import Array, Bags, require_finite
from milviz.runtime.kernels import kernel
from milviz.runtime.threads import CORES, run_all, single_threaded_blas

TILE = 512
# As a share of an instance's squared norm, the value below which a tile's error could pass 1e-4 of the
# distance. Smaller values are recomputed from the instances themselves.
TRUSTED_FROM = np.float32(0.01)
_BLOCKS_PER_TASK = 16
_CENTRE_SAMPLE = 32
# Up to this many instances, blocks are half as large: less of the product is spent twice on the diagonal.
_FEW_INSTANCES = 8 * TILE
# In a tile, the widest column spans up to 2 to this power, so that its square is well within float32.
_SPAN_EXPONENT = 40
# For the estimate: what reducing a tile costs, counted in features, and the share of BLAS's peak reached.
_REDUCTION_COST = 40
_EFFICIENCY = 0.85


@dataclass(frozen=True)
class Block:
    """Consecutive bags that fit one side of a tile, or one larger bag."""

    bags: slice
    rows: slice
    offsets: Array  # of the bags, counted from the block's first row


@dataclass(frozen=True)
class BlockPair:
    """The work for one rectangle of a bags × bags matrix."""

    left: Block
    right: Block
    unit: float  # the tiles hold (distance / unit)²
    left_packed: Array
    right_packed: Array
    scratch: Array

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of left and of right bags."""
        return len(self.left.offsets) - 1, len(self.right.offsets) - 1

    def squared_norms(self) -> tuple[Array, Array]:
        """Those of the left and of the right instances, centred and in the tiles' units."""
        return self.left_packed[:, -1].copy(), self.right_packed[:, -2].copy()

    def tiles(self) -> Iterator[tuple[int, int, Array]]:
        """Yield (first row, first column, tile), counted within the blocks. The next tile overwrites it.

        A value is off by up to about 1e-6 of the two squared norms, so it can be slightly negative.
        """
        for row in range(0, len(self.left_packed), TILE):
            for column in range(0, len(self.right_packed), TILE):
                a, b = self.left_packed[row : row + TILE], self.right_packed[column : column + TILE]
                yield row, column, np.matmul(a, b.T, out=self.scratch[: len(a) * len(b)].reshape(len(a), -1))


def for_each_block_pair(
    left: Bags,
    right: Bags | None,
    visit: Callable[[BlockPair], None],
    blocks_per_task: int = _BLOCKS_PER_TASK,
) -> None:
    """Call `visit` from several threads. Without `right`, only pairs on and above the diagonal come."""
    other = left if right is None else right
    left_packed, right_packed, unit = _pack_both(left, other)
    left_blocks = _blocks(left.offsets)
    right_blocks = left_blocks if right is None else _blocks(right.offsets)
    tasks = [
        (block, right_blocks[start : start + blocks_per_task])
        for index, block in enumerate(left_blocks)
        for start in range(index if right is None else 0, len(right_blocks), blocks_per_task)
    ]

    def work(task: tuple[Block, list[Block]]) -> None:
        block, partners = task
        packed = flipped(left_packed[block.rows])
        scratch = np.empty(TILE * TILE, np.float32)
        for partner in partners:
            visit(BlockPair(block, partner, unit, packed, right_packed[partner.rows], scratch))

    run_all(work, tasks, "Measuring distances")


def flipped(packed: Array) -> Array:
    """From [a, |a|², 1] to [-2a, 1, |a|²], the left side of a product."""
    out = packed * -2
    out[:, -2], out[:, -1] = 1, packed[:, -2]
    return out


def fill_matrix(
    left: Bags,
    right: Bags | None,
    dtype: DTypeLike,
    block: Callable[[BlockPair, bool], Array],
    blocks_per_task: int = _BLOCKS_PER_TASK,
) -> Array:
    """A distance's matrix from its rectangles, `block(pair, diagonal)`.

    Of a rectangle on the diagonal of `left` with itself, only the cells above the diagonal are read.
    """
    matrix = np.zeros((len(left), len(left if right is None else right)), dtype)

    def visit(pair: BlockPair) -> None:
        diagonal = right is None and pair.left is pair.right
        if diagonal and pair.shape == (1, 1):
            return
        values = block(pair, diagonal)
        if diagonal:
            above = np.triu(values, 1)
            values = above + above.T
        matrix[pair.left.bags, pair.right.bags] = values
        if right is None:
            matrix[pair.right.bags, pair.left.bags] = values.T

    for_each_block_pair(left, right, visit, blocks_per_task)
    return matrix


def distance_seconds(bags: Bags) -> float:
    """A rough time for these bags' distance matrix on this machine."""
    return len(bags.instances) ** 2 * (bags.n_features + _REDUCTION_COST) / _operations_per_second()


@cache
def _operations_per_second() -> float:
    square = np.ones((TILE, TILE), np.float32)
    with single_threaded_blas():
        seconds = min(timeit.repeat(lambda: square @ square, number=1, repeat=3))
    return _EFFICIENCY * CORES * 2 * TILE**3 / seconds


def _blocks(offsets: Array) -> list[Block]:
    side = TILE if offsets[-1] > _FEW_INSTANCES else TILE // 2
    edges = [0]
    while edges[-1] < len(offsets) - 1:
        fitting = int(offsets.searchsorted(offsets[edges[-1]] + side, side="right")) - 1
        edges.append(max(fitting, edges[-1] + 1))
    return [
        Block(
            slice(first, end), slice(offsets[first], offsets[end]), offsets[first : end + 1] - offsets[first]
        )
        for first, end in pairwise(edges)
    ]


def _pack_both(left: Bags, right: Bags) -> tuple[Array, Array, float]:
    sides = [left] if left is right else [left, right]
    low, high = np.full(left.n_features, np.inf), np.full(left.n_features, -np.inf)
    for bags in sides:
        if not _widen(bags.instances, low, high):
            require_finite(bags)
    columns = np.flatnonzero(high > low)
    # A median, so that an extreme cell does not drag the centre away from everything else.
    sample = np.sort(right.instances[:: 1 + len(right.instances) // _CENTRE_SAMPLE], axis=0)
    centre = sample[len(sample) // 2, columns].astype(np.float64)
    # A power of two: exact, and it keeps the squares within float32's range whatever the data's units.
    unit = 2.0 ** (np.frexp((high - low).max())[1] - _SPAN_EXPONENT)
    packed = [np.empty((len(bags.instances), len(columns) + 2), np.float32) for bags in sides]
    for bags, out in zip(sides, packed, strict=True):
        _pack(bags.instances, columns, centre, 1 / unit, out)
    return packed[0], packed[-1], float(unit)


@kernel()
def _widen(instances: Array, low: Array, high: Array) -> bool:
    """Extend each column's range; returns whether all cells are finite."""
    faults = 0
    for row in range(instances.shape[0]):
        for column in range(instances.shape[1]):
            value = instances[row, column]
            low[column] = value if value < low[column] else low[column]
            high[column] = value if value > high[column] else high[column]
            faults += value - value != 0  # true of NaN and infinity, and it vectorises
    return faults == 0


@kernel(fastmath={"reassoc", "contract"})
def _pack(instances: Array, columns: Array, centre: Array, factor: float, out: Array) -> None:
    """Write each instance as [b, |b|², 1], with b its varying columns, centred and in the tiles' units."""
    width = len(columns)
    for row in range(instances.shape[0]):
        norm = 0.0
        for column in range(width):
            value = (instances[row, np.uint64(columns[column])] - centre[column]) * factor
            out[row, column] = value
            norm += value * value
        out[row, width] = norm
        out[row, width + 1] = 1
