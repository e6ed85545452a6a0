"""The Earth Mover's distance: the least cost of moving one bag's mass onto the other's.

Each of A's instances has |B| units and each of B's takes |A|, so every flow is a whole number and exact.
POT's network simplex solves a pair, unless the bags are small: a plain search in numba is then faster.
"""

import timeit
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy import uint64
from numpy.typing import DTypeLike

from milviz.bags import Array, Bags
from milviz.distances.lengths import length_table, length_tiles
from milviz.distances.links import Links, Working, finite_pair
from milviz.distances.tiles import BlockPair, distance_seconds, fill_matrix
from milviz.errors import InputError, require_at_most
from milviz.runtime.kernels import kernel
from milviz.runtime.threads import CORES, single_threaded_blas

# For two bags. The solver takes about 45 bytes for each, on every core.
MOST_CELLS = 16_000_000
# In one bag, whose costs are held against a whole block of smaller ones.
MOST_INSTANCES = 100_000

# `_shortest_paths` beats POT up to this many cells, and for bags of one size up to that size.
_FEW_CELLS, _FEW_IF_EQUAL = 1500, 256
_PIVOTS_PER_CELL = 100  # far more than the simplex takes
_OPTIMAL = 1  # POT's result code
_PROBE_SIZE = 100
_GROWTH = 1.1  # the solver's time grows as this power of the cells


def matrices(left: Bags, right: Bags | None, variants: Sequence[str], dtype: DTypeLike) -> list[Array]:
    """The one matrix of this family, between `left` and `right` or else within `left`."""
    other = left if right is None else right
    if right is not None:
        _require_room(left.sizes.max(), right.sizes.max())
    elif len(left) > 1:
        _require_room(*np.sort(left.sizes)[-2:])

    def block(pair: BlockPair, diagonal: bool) -> Array:
        rows, columns = pair.left.offsets, pair.right.offsets
        costs, out = np.empty((rows[-1], columns[-1]), np.float32), np.zeros(pair.shape)
        for row, column, tile in length_tiles(pair, left, other):
            costs[row : row + tile.shape[0], column : column + tile.shape[1]] = tile
        _solve_small(costs, rows, columns, diagonal, out)
        for a, b in np.argwhere(np.isnan(out)):
            part = costs[rows[a] : rows[a + 1], columns[b] : columns[b + 1]]
            out[a, b] = np.vdot(_simplex(part), part) / part.size
        return out * pair.unit

    # One pair of blocks can take seconds, so the progress is reported after each.
    return [fill_matrix(left, right, dtype, block, blocks_per_task=1)]


def working(a: Array, b: Array) -> Working:
    """The links are the moves of the cheapest plan, and their weights the masses moved."""
    _require_room(len(a), len(b))
    pair = finite_pair(a, b)
    with single_threaded_blas():
        costs = length_table(pair[0], pair[1])
    flows = _simplex(costs)
    in_a, in_b = np.nonzero(flows)
    lengths, masses = costs[in_a, in_b], flows[in_a, in_b] / costs.size
    terms = [rf"{mass:.3g} \cdot {length:.4g}" for mass, length in zip(masses[:3], lengths[:3], strict=True)]
    numbers = " + ".join(terms if len(masses) <= 3 else [*terms[:2], r"\dots"])
    links = Links(in_a, in_b, lengths)
    return Working(float(masses @ lengths), links, np.arange(len(masses)), "moves of mass", numbers, masses)


def seconds(bags: Bags) -> float:
    """A rough time for these bags' matrix on this machine."""
    efforts = (bags.sizes / _PROBE_SIZE) ** _GROWTH
    probes = (efforts.sum() ** 2 - (efforts**2).sum()) / 2
    return distance_seconds(bags) + float(probes) * _probe_seconds() / CORES


@cache
def _probe_seconds() -> float:
    costs = length_table(*np.random.default_rng(0).normal(size=(2, _PROBE_SIZE, 8)))
    return min(timeit.repeat(lambda: _simplex(costs), number=1, repeat=3))


def _require_room(one: int, other: int) -> None:
    remedy = "shrink the bags with summarise_bags, or choose another distance"
    what = f"pairs of instances for EMD between bags of {one:,} and {other:,}"
    require_at_most(one * other, MOST_CELLS, what, remedy)
    require_at_most(max(one, other), MOST_INSTANCES, "instances in one bag for EMD", remedy)


def _simplex(costs: Array) -> Array:
    """The cheapest flows, by POT."""
    import ot  # it loads PyTorch, JAX and TensorFlow wherever those are installed

    # A constant added to a row or a column changes no plan, and the simplex then starts nearer to the best.
    levelled = costs - costs.mean(axis=1, keepdims=True, dtype=np.float64)
    levelled -= levelled.mean(axis=0)
    levelled -= levelled.min()
    levelled /= levelled.max() or 1  # its tolerances suit costs of about 1
    n, m = costs.shape
    flows, log = ot.emd(
        np.full(n, float(m)),
        np.full(m, float(n)),
        levelled,
        numItermax=max(int(_PIVOTS_PER_CELL * n * m), 1),
        log=True,
        center_dual=False,
        check_marginals=False,
    )
    if log["result_code"] != _OPTIMAL:
        raise InputError(
            f"EMD's solver stopped short of the cheapest plan for bags of {n:,} and {m:,} instances: "
            "choose another distance."
        )
    return flows


@kernel()
def _solve_small(costs: Array, rows: Array, columns: Array, diagonal: bool, out: Array) -> None:
    """Write the distance of each pair of small bags to `out`, and NaN for the other pairs."""
    side = 1
    for edges in (rows, columns):
        for at in range(len(edges) - 1):
            side = max(side, min(edges[at + 1] - edges[at], _FEW_CELLS))
    narrow = min(side, _FEW_IF_EQUAL)
    part, flows = np.empty((side, narrow)), np.empty((narrow, side), np.int64)
    scratch = np.empty((4, side)), np.empty((3, side), np.int64), np.empty((3, side), np.uint64)
    for a in range(len(rows) - 1):
        for b in range(a + 1 if diagonal else 0, len(columns) - 1):
            n, m = rows[a + 1] - rows[a], columns[b + 1] - columns[b]
            if n * m > _FEW_CELLS and not n == m <= _FEW_IF_EQUAL:
                out[a, b] = np.nan
                continue
            for i in range(n):
                for j in range(m):
                    cost = costs[rows[a] + i, columns[b] + j]
                    if n >= m:  # paths are shorter with the larger bag as the rows
                        part[i, j] = cost
                    else:
                        part[j, i] = cost
            out[a, b] = _shortest_paths(part, uint64(max(n, m)), uint64(min(n, m)), flows, scratch)


@kernel(forceinline=True)
def _shortest_paths(costs: Array, n: int, m: int, flows: Array, scratch: tuple[Array, Array, Array]) -> float:
    """The distance for the first n × m costs, by successive shortest paths. `flows` is scratch too.

    Each row in turn sends its units along the cheapest path to a column with room. A path can pass through
    full columns, by sending elsewhere what other rows had sent there. Prices keep every step's cost from
    being negative, so Dijkstra's search finds it.
    """
    reals, counts, places = scratch
    row_price, column_price, to_row, to_column = reals[0], reals[1], reals[2], reals[3]
    room, settled, is_reached = counts[0], counts[1], counts[2]
    reached, row_before, column_before = places[0], places[1], places[2]
    for j in range(m):
        room[j], column_price[j] = n, np.inf
    for i in range(n):
        row_price[i], is_reached[i] = 0, False
        for j in range(m):
            flows[j, i], column_price[j] = 0, min(column_price[j], costs[i, j])

    for source in range(n):
        units = np.int64(m)
        while units > 0:
            for j in range(m):
                to_column[j], settled[j] = np.inf, False
            reached[0], to_row[source] = source, 0
            searched, count = 0, 1
            while True:
                for at in range(uint64(searched), uint64(count)):
                    i = reached[at]
                    so_far = to_row[i] - row_price[i]
                    for j in range(m):
                        length = so_far + costs[i, j] - column_price[j]
                        if length < to_column[j] and not settled[j]:
                            to_column[j], row_before[j] = length, i
                searched, nearest = count, np.inf
                for j in range(m):
                    if to_column[j] < nearest and not settled[j]:
                        end, nearest = j, to_column[j]
                if room[end] > 0:
                    break
                settled[end] = True
                for i in range(source):
                    if flows[end, i] > 0 and not is_reached[i]:
                        reached[count], to_row[i], column_before[i] = i, nearest, end
                        count, is_reached[i] = count + 1, True

            sent, i = min(units, room[end]), row_before[end]
            while i != source:
                j = column_before[i]
                sent, i = min(sent, flows[j, i]), row_before[j]
            units, room[end], i = units - sent, room[end] - sent, row_before[end]
            flows[end, i] += sent
            while i != source:
                j = column_before[i]
                flows[j, i] -= sent
                i = row_before[j]
                flows[j, i] += sent

            for at in range(uint64(count)):
                i = reached[at]
                row_price[i] += nearest - to_row[i]
                is_reached[i] = False
            for j in range(m):
                if settled[j]:
                    column_price[j] -= nearest - to_column[j]

    total = 0.0
    for i in range(n):
        for j in range(m):
            total += flows[j, i] * costs[i, j]
    return total / (n * m)
