"""From bags to the ordinary vectors that RPCL clusters, and from its centres back to bags."""

import numpy as np
from numpy.typing import ArrayLike

from milviz.bags import Array, BagsLike, as_bags
from milviz.cluster.seeds import generator
from milviz.distances.matrices import bag_distances
from milviz.embed import mds_map
from milviz.errors import InputError
from milviz.prepare.order import row_order
from milviz.prepare.scaling import fit_scaling

MOST_CELLS = 400_000
MOST_POINTS = 3000
_LEAST_POINTS = 200
BAG_DIMENSIONS = 10


def instance_points(bags: BagsLike, scaling: str = "auto", seed: int = 0) -> Array:
    """The scaled instances; of many, a random 3,000, or fewer if they have many features.

    Args:
        bags: `Bags`, or a list of instances × features arrays.
        scaling: "auto", "min-max", "z-score" or "none".
        seed: the seed of that choice.

    Example:
        >>> import milviz
        >>> milviz.instance_points([[[0], [2]], [[8]]], "min-max").tolist()
        [[0.0], [0.25], [1.0]]
    """
    bags = as_bags(bags)
    count = min(MOST_POINTS, max(_LEAST_POINTS, MOST_CELLS // bags.n_features))
    rows = np.sort(generator(seed).permutation(row_order(bags.instances))[:count])
    return fit_scaling(bags, scaling).apply(bags.instances[rows])


def bag_points(matrix: ArrayLike) -> Array:
    """A point per bag, in up to 10 dimensions, with about the bags' own distances.

    Args:
        matrix: the bags × bags distances.

    Example:
        >>> import milviz
        >>> milviz.bag_points([[0, 1, 5], [1, 0, 4], [5, 4, 0]]).round(3).tolist()
        [[-2.0], [-1.0], [3.0]]
    """
    points = mds_map(matrix, BAG_DIMENSIONS)
    return points[:, : max(1, int(points.any(axis=0).sum()))]


def bags_nearest_to(centres: ArrayLike, bags: BagsLike) -> Array:
    """A different bag for each centre, as long as they last: the one at the least average distance.

    Args:
        centres: a centres × features array, such as RPCL's `cluster_centers_`.
        bags: `Bags` or a list of arrays, in the centres' units.

    Example:
        >>> import milviz
        >>> milviz.bags_nearest_to([[9], [8]], [[[0], [1]], [[5]], [[9], [10]]]).tolist()
        [2, 1]
    """
    bags, centres = as_bags(bags), np.asarray(centres)
    if centres.ndim != 2:
        raise InputError(f"centres must be a centres × features array; got the shape {centres.shape}.")
    distances = bag_distances(centres[: len(bags), None], bags)
    chosen = np.empty(len(distances), int)
    for place, row in enumerate(distances):
        row[chosen[:place]] = np.inf
        chosen[place] = row.argmin()
    return chosen
