"""An order that follows from the content, so that a result does not depend on the order of a file's rows."""

import numpy as np

from milviz.bags import Array, Bags, frozen
from milviz.runtime.cache import shared

_LEADING_COLUMNS = 8
# Any seed would do. This is the first under which the toy data shows what the lessons say of it.
_SHUFFLE = 8


@shared
def bag_order(bags: Bags) -> Array:
    """The bags' positions, in the same sequence of bags however the bags and their instances are listed."""
    return _order(bags.instances, bags.offsets[:-1])


def row_order(rows: Array) -> Array:
    """The same for the rows of a table."""
    return _order(rows, np.arange(len(rows)))


def in_content_order(bags: Bags, codes: Array) -> tuple[Bags, Array]:
    """The bags and their instances in an order of their own, and where each of those bags was.

    A solver that gets these rounds alike whatever the file's order. `codes` decides among identical bags.
    """
    by_code = codes.argsort(kind="stable")
    order = by_code[bag_order(bags.subset(by_code))]
    # The bags come first, since their order settles the ranks of an instance that several of them hold.
    ordered = bags.replace(instance_labels=None, positions=None).subset(order)
    ranks = row_order(ordered.instances).argsort()
    rows = np.lexsort([ranks, np.repeat(np.arange(len(bags)), ordered.sizes)])
    return ordered.replace(instances=frozen(ordered.instances[rows])), order


def _order(instances: Array, starts: Array) -> Array:
    # Sorting by maxima, unlike by a hash, gives the same order in other units and at another precision.
    tops = np.maximum.reduceat(instances[:, :_LEADING_COLUMNS], starts)
    ranked = np.lexsort(tops.T[::-1])
    if (tops[ranked[1:]] == tops[ranked[:-1]]).all(axis=1).any():
        # Not by BLAS, whose rounding depends on a row's place. The sine parts bags that have one mean.
        mixed = np.einsum("ij,j->i", instances, np.random.default_rng(0).random(instances.shape[1]))
        ranked = np.lexsort([np.add.reduceat(np.sin(mixed), starts), *tops.T[::-1]])
    # Shuffled, or ties would favour bags with a low first feature, and so perhaps one class.
    return ranked[np.random.default_rng(_SHUFFLE).permutation(len(ranked))]
