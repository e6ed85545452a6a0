"""From bags to the ordinary vectors that RPCL clusters, and from its centres back to bags."""

import numpy as np

from milviz.bags import Array, Bags
from milviz.distances.matrices import bag_distances
from milviz.embed import mds_map
from milviz.prepare.order import row_order
from milviz.prepare.scaling import fit_scaling

MOST_CELLS = 400_000
MOST_POINTS = 3000
BAG_DIMENSIONS = 10


def instance_points(bags: Bags, scaling: str = "auto", seed: int = 0) -> Array:
    """The scaled instances; of many, a random 3,000, or fewer if they have many features."""
    count = min(MOST_POINTS, max(200, MOST_CELLS // bags.n_features))
    rows = np.sort(np.random.default_rng(seed).permutation(row_order(bags.instances))[:count])
    return fit_scaling(bags, scaling).apply(bags.instances[rows])


def bag_points(matrix: Array) -> Array:
    """A point per bag, in up to 10 dimensions, with about the bags' own distances."""
    points = mds_map(matrix, BAG_DIMENSIONS)
    return points[:, : max(1, int(points.any(axis=0).sum()))]


def bags_nearest_to(centres: Array, bags: Bags) -> Array:
    """A different bag for each centre, as long as they last: the one at the least average distance."""
    distances = bag_distances(centres[: len(bags), None], bags)
    chosen = np.empty(len(distances), int)
    for place, row in enumerate(distances):
        row[chosen[:place]] = np.inf
        chosen[place] = row.argmin()
    return chosen
