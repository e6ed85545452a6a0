"""When two bags are the same bag: the one rule for folds, test sets and the check-up.

A copy may have been rounded by another program, so close enough counts where chance cannot explain it.
"""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from milviz.bags import Array, Bags

# Of a feature's spread. Bags with fewer cells than the least may be that close by chance, and must be equal.
_TOLERANCE, _LEAST_CELLS = 1e-3, 6
_FLOAT32_ROUNDING = 2e-7
_SAMPLE_ROWS, _AXES, _NEIGHBOURS = 1000, 8, 4


def twin_codes(*sets: Bags) -> Array:
    """A number for each bag of these sets in turn, equal for bags with the same instances in any order."""
    contents = np.concatenate([bags.contents for bags in sets])
    _, firsts, codes = np.unique(contents, return_index=True, return_inverse=True)
    everyone = [(bags, index) for bags in sets for index in range(len(bags))]
    spreads = _spreads(sets[0])
    axes = np.flatnonzero(spreads)[:: max(1, np.count_nonzero(spreads) // _AXES)][:_AXES]
    if len(firsts) < 2 or not len(axes):
        return np.asarray(codes)
    points = np.concatenate([_points(bags, axes, spreads[axes]) for bags in sets])[firsts]
    near = KDTree(points).query(points, _NEIGHBOURS, p=np.inf, distance_upper_bound=2 * _TOLERANCE)[1]
    pairs = [(0, 0)]
    for one, place in np.argwhere((near < len(points)) & (near != np.arange(len(points))[:, None])):
        (bags, index), (others, other) = everyone[firsts[one]], everyone[firsts[near[one, place]]]
        if _are_alike(bags[index], others[other], spreads):
            pairs.append((one, near[one, place]))
    links = coo_array((np.ones(len(pairs)), tuple(np.transpose(pairs))), (len(points), len(points)))
    return np.asarray(connected_components(links, directed=False)[1][codes])


def _spreads(bags: Bags) -> Array:
    """Between the quartiles, which a stray cell cannot stretch; for sparse features, the deviation."""
    sample = bags.instances[:: 1 + len(bags.instances) // _SAMPLE_ROWS]
    rows = np.sort(np.nan_to_num(sample, posinf=0, neginf=0), axis=0)
    lower_quartile, upper_quartile = rows[len(rows) // 4], rows[3 * len(rows) // 4]
    # Rounding can give a constant column a deviation.
    deviation = np.where(rows[0] < rows[-1], rows.std(axis=0), 0)
    return np.where(upper_quartile > lower_quartile, upper_quartile - lower_quartile, deviation)


def _points(bags: Bags, axes: Array, spreads: Array) -> Array:
    """Each bag's size and a few of its means: twins are next to each other there."""
    sums = np.add.reduceat(bags.instances[:, axes].astype(float), bags.offsets[:-1])
    return np.column_stack(
        [bags.sizes, np.nan_to_num(sums / bags.sizes[:, None] / spreads, posinf=0, neginf=0)]
    )


def _are_alike(one: Array, other: Array, spreads: Array) -> bool:
    slack = _TOLERANCE * spreads if len(one) * np.count_nonzero(spreads) >= _LEAST_CELLS else 0
    # Column by column, and then along a mixture of the columns, which tells how they are paired.
    if not np.isclose(np.sort(one, 0), np.sort(other, 0), _FLOAT32_ROUNDING, slack, equal_nan=True).all():
        return False
    mixture = np.random.default_rng(0).dirichlet(np.ones(len(spreads)))
    weights = mixture / np.where(spreads > 0, spreads, np.inf)
    ours, theirs = (np.sort(np.nan_to_num(bag) @ weights) for bag in (one, other))
    return bool(np.isclose(ours, theirs, _FLOAT32_ROUNDING, _TOLERANCE).all())
