"""The energy distance between bags: how much further apart their instances lie than within each bag.

Its square is a difference of means, which cancels when two bags are alike. So the means within the bags are
taken in float64, and the mean across two bags is taken again in float64 where the tiles' error could show.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy import uint64
from numpy.typing import DTypeLike

from milviz.bags import Array, Bags, require_finite
from milviz.distances.lengths import length_tiles, length_total
from milviz.distances.links import Links, Working, finite_pair
from milviz.distances.tiles import TILE, BlockPair, fill_matrix
from milviz.runtime.kernels import kernel
from milviz.runtime.progress import stage
from milviz.runtime.threads import run_all, single_threaded_blas

MOST_LINKS = 200

# A mean across two bags is off by a share of their squared norms over that mean. The square is trusted from
# this share of the same on: for single instances, and at best, when the errors of many have averaged out.
_TRUSTED_FOR_ONE, _TRUSTED_FOR_MANY = 1e-2, 5e-4
# A square up to this share of the mean across is float64's own rounding.
_ROUNDING = 1e-14
# Up to this many differences between two bags, a plain loop beats the call of a matrix product.
_MOST_BY_LOOP = 200_000
# Instances count as copies if they fall on the same of this many steps along a random direction.
_STEPS = 2**20


class _Summary(NamedTuple):
    """What the distance needs of each bag by itself."""

    sizes: Array
    within: Array  # the mean distance between its instances, each with itself included
    trusted: Array  # between `_TRUSTED_FOR_ONE` and `_TRUSTED_FOR_MANY`

    def of(self, bags: slice) -> "_Summary":
        return _Summary(*(values[bags] for values in self))


def matrices(left: Bags, right: Bags | None, variants: Sequence[str], dtype: DTypeLike) -> list[Array]:
    """The one matrix of this family, between `left` and `right` or else within `left`."""
    other = left if right is None else right
    ours = _summarise(left)
    theirs = ours if right is None else _summarise(right)

    def block(pair: BlockPair, diagonal: bool) -> Array:
        a, b = ours.of(pair.left.bags), theirs.of(pair.right.bags)
        out, columns = np.zeros(pair.shape), np.empty(TILE)
        for row, column, tile in length_tiles(pair, left, other):
            _add_tile(tile, pair.left.offsets - row, pair.right.offsets - column, columns, out)
        a_norms, b_norms = (
            np.add.reduceat(norms, side.offsets[:-1], dtype=np.float64) / summary.sizes
            for norms, side, summary in zip(
                pair.squared_norms(), (pair.left, pair.right), (a, b), strict=True
            )
        )
        if _finish(out, a, b, a_norms, b_norms, pair.unit, diagonal):
            rows, partners = np.nonzero(np.isnan(out))
            across = _means(left, rows + pair.left.bags.start, other, partners + pair.right.bags.start)
            out[rows, partners] = _energy(across, a.within[rows], b.within[partners])
        return out

    return [fill_matrix(left, right, dtype, block)]


def working(a: Array, b: Array) -> Working:
    """The links are pairs across the bags: all, or of larger bags an equal number from each instance of A."""
    pair = finite_pair(a, b)
    with single_threaded_blas():
        across, within_a, within_b = _means(pair, np.array([0, 0, 1]), pair, np.array([1, 0, 1]))
    each = min(max(MOST_LINKS // len(a), 1), len(b))
    in_a = np.arange(len(a)).repeat(each)
    in_b = np.arange(len(in_a)) * max(len(b), len(in_a)) // len(in_a) % len(b)
    links = Links(in_a, in_b, np.linalg.norm(pair[0][in_a].astype(np.float64) - pair[1][in_b], axis=1))
    return Working(
        float(_energy(across, within_a, within_b)),
        links,
        np.arange(len(in_a)),
        "pairs across the bags" if each == len(b) else "some of the pairs across the bags",
        rf"\sqrt{{2 \cdot {across:.4g} - {within_a:.4g} - {within_b:.4g}}}",
    )


def _energy(across: Array, within_a: Array, within_b: Array) -> Array:
    square = 2 * across - (within_a + within_b)
    return np.sqrt(np.where(square > _ROUNDING * across, square, 0))


def _summarise(bags: Bags) -> _Summary:
    require_finite(bags)
    within = np.empty(len(bags))

    def measure(some: Array) -> None:
        within[some] = _means(bags, some, bags, some)

    starts = np.flatnonzero(np.diff(np.cumsum(bags.sizes**2) // TILE**2)) + 1
    with stage("Measuring distances", 0, 0):  # a small part of the work, which must not fill the bar
        run_all(measure, np.split(np.arange(len(bags)), starts), "Measuring distances")
    trusted = np.maximum(_TRUSTED_FOR_ONE / np.sqrt(_distinct(bags)), _TRUSTED_FOR_MANY)
    return _Summary(bags.sizes.astype(np.float64), within, trusted)


def _distinct(bags: Bags) -> Array:
    """In effect, how many different instances each bag has. Copies repeat an error, and do not average it."""
    mixed = bags.instances @ (np.random.default_rng(0).random(bags.n_features, np.float32) / bags.n_features)
    steps = ((mixed - mixed.min()) / (np.ptp(mixed) or 1) * (_STEPS - 1)).astype(np.int64)
    keys, copies = np.unique(np.arange(len(bags)).repeat(bags.sizes) * _STEPS + steps, return_counts=True)
    return bags.sizes**2 / np.bincount(keys // _STEPS, copies**2)


def _means(left: Bags, rows: Array, right: Bags, partners: Array) -> Array:
    """The float64 mean distance between the instances of `left[rows[i]]` and of `right[partners[i]]`."""
    cells = left.sizes[rows] * right.sizes[partners]
    small, totals = cells * left.n_features <= _MOST_BY_LOOP, np.zeros(len(rows))
    _loop_totals(left.instances, left.offsets, rows, right.instances, right.offsets, partners, small, totals)
    for at in np.flatnonzero(~small):
        is_one_bag = left is right and rows[at] == partners[at]
        totals[at] = length_total(left[rows[at]], None if is_one_bag else right[partners[at]])
    return totals / cells


@kernel(fastmath={"reassoc", "contract"})
def _loop_totals(
    a: Array,
    a_offsets: Array,
    rows: Array,
    b: Array,
    b_offsets: Array,
    partners: Array,
    chosen: Array,
    out: Array,
) -> None:
    for at in range(len(rows)):
        if not chosen[at]:
            continue
        for r in range(uint64(a_offsets[rows[at]]), uint64(a_offsets[rows[at] + 1])):
            total = 0.0
            for c in range(uint64(b_offsets[partners[at]]), uint64(b_offsets[partners[at] + 1])):
                square = 0.0
                for feature in range(uint64(a.shape[1])):
                    gap = np.float64(a[r, feature]) - b[c, feature]
                    square += gap * gap
                total += np.sqrt(square)
            out[at] += total


@kernel(fastmath={"reassoc"})
def _add_tile(tile: Array, row_edges: Array, column_edges: Array, columns: Array, totals: Array) -> None:
    """Add each cell to its pair of bags. The edges say where the bags begin, and can lie outside the tile."""
    height, width = tile.shape
    for a in range(len(row_edges) - 1):
        for c in range(uint64(width)):
            columns[c] = 0
        for r in range(uint64(max(row_edges[a], 0)), uint64(min(row_edges[a + 1], height))):
            for c in range(uint64(width)):
                columns[c] += tile[r, c]
        for b in range(len(column_edges) - 1):
            total = 0.0
            for c in range(uint64(max(column_edges[b], 0)), uint64(min(column_edges[b + 1], width))):
                total += columns[c]
            totals[a, b] += total


@kernel(error_model="numpy")
def _finish(
    out: Array, a: _Summary, b: _Summary, a_norms: Array, b_norms: Array, unit: float, diagonal: bool
) -> int:
    """Turn the totals into distances. Those that cannot be trusted become NaN; returns their number."""
    doubtful = 0
    for i in range(uint64(out.shape[0])):
        for j in range(uint64(i + 1 if diagonal else 0), uint64(out.shape[1])):
            across = out[i, j] / (a.sizes[i] * b.sizes[j])
            square = 2 * across * unit - (a.within[i] + b.within[j])
            least = max(a.trusted[i], b.trusted[j]) * (a_norms[i] + b_norms[j]) * unit
            is_trusted = square * across > least
            out[i, j] = np.sqrt(square) if is_trusted else np.nan
            doubtful += not is_trusted
    return doubtful
