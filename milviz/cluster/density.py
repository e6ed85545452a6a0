"""How much each sample counts in RPCL: more where samples lie close together."""

from collections.abc import Iterator
from math import isqrt

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import pdist

from milviz.bags import Array
from milviz.prepare.order import row_order
from milviz.runtime.progress import report

_RADIUS_SAMPLES = 300
_SHARE_WITHIN_RADIUS = 0.1
_CELLS_PER_STRIP = 2**19
# The error of a squared distance between points that span ±1.
_ROUNDING = 1e-12


def typical_radius(X: ArrayLike) -> float:
    """A first radius to try: a tenth of the distances between different samples are shorter."""
    points = np.asarray(X, dtype=np.float64)
    lengths = pdist(points[row_order(points)[:_RADIUS_SAMPLES]])
    return float(np.quantile(lengths[lengths > 0], _SHARE_WITHIN_RADIUS)) if lengths.any() else 1.0


def radius_density(points: Array, references: Array, radius: float) -> Array:
    """The number of references within the radius of each point."""
    counts = [(strip <= radius * radius + _ROUNDING).sum(axis=1) for strip in _strips(points, references)]
    return np.maximum(np.concatenate(counts), 1)  # a sample counts itself, also if it is no reference


def neighbour_density(points: Array, references: Array) -> Array:
    """exp(−(r / median r)²), with r the mean distance to the √n nearest other samples."""
    k = min(isqrt(len(references)), len(references) - 1)
    sums = []
    for strip in _strips(points, references):
        nearest = np.partition(strip, k, axis=1)[:, : k + 1]
        sums.append(np.sqrt(np.where(nearest > _ROUNDING, nearest, 0)).sum(axis=1))
    reach = np.concatenate(sums)
    return np.exp(-((reach / np.median(reach[reach > 0])) ** 2)) if reach.any() else np.ones(len(points))


def _strips(points: Array, references: Array) -> Iterator[Array]:
    """The squared distances from the points to the references, a few rows at a time."""
    step = max(1, _CELLS_PER_STRIP // len(references))
    for start in range(0, len(points), step):
        report("Measuring density", start / len(points))
        some = points[start : start + step]
        squared = some @ (-2 * references.T)
        squared += np.einsum("ij,ij->i", references, references)
        squared += np.einsum("ij,ij->i", some, some)[:, None]
        yield squared
