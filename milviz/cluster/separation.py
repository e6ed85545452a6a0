"""How well clusters are separated, and whether noise would be separated as well."""

import numpy as np
from scipy.spatial.distance import cdist

from milviz.bags import Array
from milviz.cluster.medoids import Runs, farthest_first, for_kernels, k_medoids
from milviz.embed import mds_map
from milviz.runtime.kernels import kernel

# Kaufman and Rousseeuw's rule of thumb: up to here, there is no substantial structure.
LEAST_SILHOUETTE = 0.25
MOST_COMPARED = 300
_DIMENSIONS = 10
_NOISE_DRAWS = 20
_STARTS_PER_DRAW = 5
# Clusters must beat the noise by this many of its deviations, and by a margin, as the best of many k is
# put to the test. On a dozen points that can ask for more than any clusters give, hence the highest bar.
_DEVIATIONS = 3
_LEAST_MARGIN = 0.12
_HIGHEST_BAR = 0.85


@kernel()
def _summed_by_cluster(matrix: Array, labels: Array, sums: Array) -> None:
    for member in range(len(matrix)):
        for bag in range(len(matrix)):
            sums[labels[member], bag] += matrix[member, bag]


def _silhouettes(matrix: Array, labels: Array) -> Array:
    """Each bag's. scikit-learn's take many times as long, and this runs for every k on a click."""
    sizes, everyone = np.bincount(labels), np.arange(len(labels))
    sums = np.zeros((len(sizes), len(labels)))
    _summed_by_cluster(for_kernels(matrix), labels, sums)
    own = sums[labels, everyone] / np.maximum(sizes[labels] - 1, 1)
    sums[labels, everyone] = np.inf
    other = (sums / sizes[:, None]).min(axis=0)
    larger = np.maximum(own, other)
    is_defined = (larger > 0) & (sizes[labels] > 1)  # by convention, a bag alone in its cluster has 0
    return np.divide(other - own, larger, out=np.zeros(len(labels)), where=is_defined)


def silhouette(matrix: Array, labels: Array) -> float:
    """The mean silhouette."""
    return float(_silhouettes(matrix, labels).mean()) if 0 < labels.max() < len(labels) - 1 else np.nan


def _distinctness(matrix: Array, labels: Array) -> tuple[float, float]:
    """The silhouette as a mean over the bags, and over the clusters that are more than one stray bag.

    A cloud with a thin tail scores high on the first alone, and one with a few tight pairs on the second.
    """
    values, sizes = _silhouettes(matrix, labels), np.bincount(labels)
    by_cluster = (np.bincount(labels, values) / sizes)[sizes > 1]
    return float(values.mean()), float(by_cluster.mean()) if len(by_cluster) > 1 else 0.0


def best_labels(matrix: Array, runs: Runs, order: Array | None = None) -> Array:
    """The cheapest clustering among these runs and one more, as random starts miss one of many groups."""
    k = runs.medoids.shape[1]
    spread = k_medoids(matrix, k, farthest_first(matrix, k, runs.starts[0, 0]), order=order)
    return spread.labels[0] if spread.costs[0] < runs.costs[runs.best] else runs.labels[runs.best]


def like_noise(matrix: Array, labels: Array) -> bool:
    """Whether points spread evenly over the same extent would fall into clusters nearly as distinct.

    Any cloud can be cut into parts with a silhouette of 0.3 to 0.6, so the silhouette alone cannot tell.
    The noise is that of the gap statistic (Tibshirani, Walther and Hastie, 2001): a box on the main axes.
    """
    labels = np.unique(labels, return_inverse=True)[1].astype(np.int32)
    k = int(labels.max()) + 1
    if not 1 < k < len(labels):
        return True
    points = mds_map(matrix, _DIMENSIONS)
    # Boxes of the points' spread, not of their range, which one stray point would set.
    sides = points.std(axis=0)
    random = np.random.default_rng(0)
    noise = []
    for _ in range(_NOISE_DRAWS):
        between = _distances(random.random(points.shape) * sides)
        runs = k_medoids(between, k, n_init=_STARTS_PER_DRAW)
        noise.append(_distinctness(between, best_labels(between, runs)))
    margins = np.maximum(_DEVIATIONS * np.std(noise, axis=0), _LEAST_MARGIN)
    bars = np.clip(np.mean(noise, axis=0) + margins, LEAST_SILHOUETTE, _HIGHEST_BAR)
    return not (_distinctness(_distances(points), labels) > bars).all()


def _distances(points: Array) -> Array:
    return cdist(points, points).astype(np.float32)  # as the kernels are compiled for
