"""The three Hausdorff distances and the chamfer distance. One pass over the instances yields them all."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import DTypeLike

from milviz.bags import Array, Bags
from milviz.distances.links import Working, nearest_links


def matrices(left: Bags, right: Bags | None, variants: Sequence[str], dtype: DTypeLike) -> list[Array]:
    """A matrix for each of `variants`, between `left` and `right` or else within `left`."""
    # numba is slow to import, and the table of distances is read before the first page is drawn.
    from milviz.distances.reduction import block_distances
    from milviz.distances.tiles import BlockPair, for_each_block_pair

    other = left if right is None else right
    if other.instances.dtype != left.instances.dtype:
        left, other = (bags.replace(instances=bags.instances.astype(np.float64)) for bags in (left, other))
    results = [np.empty((len(left), len(other)), dtype) for _ in variants]

    def visit(pair: BlockPair) -> None:
        diagonal = right is None and pair.left is pair.right
        a, b = left.instances[pair.left.rows], other.instances[pair.right.rows]
        blocks = block_distances(pair, a, b, diagonal, chamfer="chamfer" in variants)
        for variant, matrix in zip(variants, results, strict=True):
            matrix[pair.left.bags, pair.right.bags] = blocks[variant]
            if right is None and not diagonal:
                matrix[pair.right.bags, pair.left.bags] = blocks[variant].T

    for_each_block_pair(left, None if right is None else other, visit)
    return results


def average_working(a: Array, b: Array) -> Working:
    links = nearest_links(a, b)
    from_a, from_b = np.split(links.lengths, [len(a)])
    numbers = rf"\dfrac{{{from_a.sum():.4g} + {from_b.sum():.4g}}}{{{len(a)} + {len(b)}}}"
    return Working(links.value("average"), links, links.counted("average"), "links, all counted", numbers)


def maximal_working(a: Array, b: Array) -> Working:
    links = nearest_links(a, b)
    from_a, from_b = np.split(links.lengths, [len(a)])
    numbers = rf"\max({from_a.max():.4g},\ {from_b.max():.4g})"
    return Working(links.value("maximal"), links, links.counted("maximal"), "longest link", numbers)


def minimal_working(a: Array, b: Array) -> Working:
    links = nearest_links(a, b)
    return Working(links.value("minimal"), links, links.counted("minimal"), "shortest link")


def chamfer_working(a: Array, b: Array) -> Working:
    links = nearest_links(a, b)
    from_a, from_b = np.split(links.lengths, [len(a)])
    weights = np.repeat([0.5 / len(a), 0.5 / len(b)], [len(a), len(b)])
    numbers = rf"\dfrac{{{from_a.mean():.4g} + {from_b.mean():.4g}}}{{2}}"
    value, counted = float(weights @ links.lengths), np.arange(len(weights))
    return Working(value, links, counted, "links, each bag's counting half", numbers, weights)
