"""From a distance matrix to coordinates."""

import warnings
from numbers import Integral, Real

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse.linalg import eigsh
from scipy.spatial.distance import cdist

from milviz.bags import Array, Bags
from milviz.errors import InputError, require_number

UMAP_MIN_BAGS = 5
_ROWS_AT_ONCE = 500
_MOST_NEIGHBOURS = 10
_EIGEN_TOLERANCE = 1e-5
# An axis this much weaker than the strongest is rounding, and is set to 0.
_NEGLIGIBLE = 1e-6
_JITTER = 1e-4
_COMPONENT_SAMPLE = 200


def _square(matrix: ArrayLike) -> Array:
    values = np.asarray(matrix)
    if values.dtype.kind not in "iuf" or values.ndim != 2 or not 0 < len(values) == values.shape[1]:
        raise InputError(f"The matrix must be a square array of distances; got the shape {values.shape}.")
    return values if values.dtype.kind == "f" else values.astype(float)


def mds_map(matrix: ArrayLike, n_dims: int = 2) -> Array:
    """Classical MDS: the coordinates whose distances best match the matrix.

    Only the leading eigenvectors are computed; scikit-learn's finds all, which takes seconds at 2,000 bags.

    Args:
        matrix: the bags × bags distances.
        n_dims: the number of coordinates. Those that the distances do not need are 0.

    Example:
        >>> import milviz
        >>> milviz.mds_map([[0, 1, 5], [1, 0, 4], [5, 4, 0]], 1).round(3).tolist()
        [[-2.0], [-1.0], [3.0]]
    """
    require_number("n_dims", n_dims, Integral, 1)
    matrix = _square(matrix)
    count, unit = len(matrix), float(matrix.max())
    if not np.isfinite(unit):
        raise InputError("The matrix has a missing or infinite distance, which no map can show.")
    coordinates = np.zeros((count, n_dims))
    if unit == 0:
        return coordinates
    gram = matrix / unit  # squared and double-centred in place, since the matrix may be large
    gram *= gram
    means = gram.mean(axis=1, dtype=np.float64).astype(gram.dtype)
    gram -= means
    gram -= (means - means.mean())[:, None]
    gram *= -0.5
    if count <= 10 * n_dims + 20:  # an iterative solver needs many more rows than eigenvectors
        values, vectors = np.linalg.eigh(gram)
    else:
        values, vectors = eigsh(gram, n_dims, which="LA", tol=_EIGEN_TOLERANCE, rng=0)
    values, vectors = values[::-1][:n_dims], vectors[:, ::-1][:, :n_dims]
    signs = np.where((vectors**3).sum(axis=0) < 0, -1, 1)  # a fixed way up
    values = np.where(values > _NEGLIGIBLE * values[0], values, 0)
    coordinates[:, : len(values)] = vectors * signs * np.sqrt(values) * unit
    return coordinates


def nearest_bags(matrix: ArrayLike, count: int, rows: ArrayLike | None = None) -> Array:
    """For each bag (or each of `rows`), the `count` nearest other bags, nearest first.

    Args:
        matrix: the bags × bags distances.
        count: how many to list; fewer come if there are no more.
        rows: the positions of the bags to look up; by default all.

    Example:
        >>> import milviz
        >>> milviz.nearest_bags([[0, 1, 5], [1, 0, 4], [5, 4, 0]], 2).tolist()
        [[1, 2], [0, 2], [1, 0]]
    """
    require_number("count", count, Integral, 0)
    matrix = _square(matrix)
    rows = np.arange(len(matrix)) if rows is None else np.asarray(rows)
    parts = np.array_split(rows, 1 + len(rows) // _ROWS_AT_ONCE)
    return np.concatenate([_nearest(matrix[part], part, count) for part in parts])


def _nearest(distances: Array, own: Array, count: int) -> Array:
    distances[np.arange(len(own)), own] = np.inf
    count = min(count, distances.shape[1] - 1)
    found = np.sort(np.argpartition(distances, count, axis=1)[:, :count])
    return np.take_along_axis(found, np.take_along_axis(distances, found, 1).argsort(kind="stable"), 1)


def _checked_rows(matrix: Array) -> Array:
    return np.arange(0, len(matrix), 1 + len(matrix) // _ROWS_AT_ONCE)


def neighbour_count(n_bags: int) -> int:
    return max(1, min(_MOST_NEIGHBOURS, n_bags // 4))


def neighbours_kept(matrix: ArrayLike, coordinates: ArrayLike) -> float:
    """The share of a bag's 10 nearest bags (fewer on small sets) that are also its nearest on the map.

    Args:
        matrix: the bags × bags distances.
        coordinates: each bag's place on the map.

    Example:
        >>> import milviz
        >>> matrix = [[0, 1, 5], [1, 0, 4], [5, 4, 0]]
        >>> milviz.neighbours_kept(matrix, milviz.mds_map(matrix))
        1.0
    """
    matrix, coordinates = _square(matrix), np.asarray(coordinates)
    if coordinates.ndim != 2 or len(coordinates) != len(matrix):
        raise InputError(f"coordinates must have a row for each of the {len(matrix)} bags.")
    rows = _checked_rows(matrix)
    on_map = _nearest(cdist(coordinates[rows], coordinates), rows, neighbour_count(len(matrix)))
    return _overlap(matrix, rows, on_map)


def neighbours_shared(matrix: ArrayLike, other: ArrayLike) -> float:
    """The share of a bag's 10 nearest bags (fewer on small sets) on which two matrices agree.

    Args:
        matrix: the bags × bags distances.
        other: those of the same bags under another distance or scaling.

    Example:
        >>> import milviz
        >>> one, other = [[0, 1, 5], [1, 0, 4], [5, 4, 0]], [[0, 1, 4], [1, 0, 5], [4, 5, 0]]
        >>> round(milviz.neighbours_shared(one, other), 2)
        0.67
    """
    matrix, other = _square(matrix), _square(other)
    if len(other) != len(matrix):
        raise InputError(f"The two matrices are of {len(matrix)} and {len(other)} bags.")
    rows = _checked_rows(matrix)
    return _overlap(matrix, rows, nearest_bags(other, neighbour_count(len(matrix)), rows))


def _overlap(matrix: Array, rows: Array, claimed: Array) -> float:
    if claimed.size == 0:
        return 1.0
    true = nearest_bags(matrix, claimed.shape[1], rows)
    return float((true[:, :, None] == claimed[:, None, :]).any(axis=2).mean())


def umap_map(matrix: ArrayLike, n_neighbors: int = 15, min_dist: float = 0.1, seed: int = 0) -> Array:
    """UMAP coordinates. The first call after installing compiles for most of a minute.

    Args:
        matrix: the distances between five bags or more.
        n_neighbors: how many nearest bags, itself included, place a bag.
        min_dist: from 0 to 1, how close bags may come on the map.
        seed: the seed of the layout.

    Example:
        >>> import milviz
        >>> milviz.umap_map(milviz.distance_matrix(milviz.load_sample("musk1"))).shape
        (92, 2)
    """
    require_number("n_neighbors", n_neighbors, Integral, 2)
    require_number("min_dist", min_dist, Real, 0, 1)
    require_number("seed", seed, Integral, 0, np.iinfo(np.uint32).max)
    matrix = _square(matrix)
    return umap_from_neighbours(*umap_inputs(matrix, n_neighbors, mds_map(matrix)), min_dist, seed)


def umap_inputs(matrix: Array, n_neighbors: int, start: Array) -> tuple[Array, Array, Array]:
    """All that UMAP needs of the matrix: each bag with its neighbours, their distances, and a start."""
    if len(matrix) < UMAP_MIN_BAGS or matrix.max() == 0:
        raise InputError(f"UMAP needs {UMAP_MIN_BAGS} bags or more, not all at distance 0.")
    others = nearest_bags(matrix, min(n_neighbors, len(matrix) - 1) - 1)
    neighbours = np.column_stack([np.arange(len(matrix)), others]).astype(np.int32)
    distances = np.take_along_axis(matrix, neighbours, 1) / matrix.max()
    return neighbours, distances.astype(np.float32), start / matrix.max()


def umap_from_neighbours(
    neighbours: Array, distances: Array, start: Array, min_dist: float, seed: int
) -> Array:
    from umap import UMAP  # importing it compiles code

    # Starting from MDS keeps the two maps the same way up. The jitter parts coincident bags.
    start = (start + np.random.default_rng(seed).normal(scale=_JITTER, size=start.shape)).astype(np.float32)
    model = UMAP(
        n_neighbors=neighbours.shape[1],
        min_dist=min_dist,
        precomputed_knn=(neighbours, distances),
        init=start,
        random_state=seed,
        n_jobs=1,
        compatibility_layout=True,
    )
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "precomputed_knn")  # that `transform` will not be available
        return model.fit_transform(start).astype(float)


def project_instances(instances: Array, reference: Array | None = None) -> Array:
    """Instances in 2-D: as they are with up to two features, otherwise on two principal components.

    The components are those of `reference`, by default the instances themselves, estimated on 200 rows.
    """
    points = np.zeros((len(instances), 2))
    if instances.shape[1] <= 2:
        points[:, : instances.shape[1]] = instances
        return points
    reference = instances if reference is None else reference
    sample = reference[:: 1 + len(reference) // _COMPONENT_SAMPLE].astype(np.float64)
    centre = sample.mean(axis=0)
    sample -= centre
    # Not scikit-learn's PCA, which mirrors some pictures and is only approximate on many features.
    weakest_first = np.linalg.eigh(sample @ sample.T).eigenvectors
    axes = weakest_first[:, ::-1][:, :2].T @ sample
    axes /= np.maximum(np.linalg.norm(axes, axis=1, keepdims=True), _NEGLIGIBLE * np.linalg.norm(axes) or 1)
    points[:, : len(axes)] = (instances - centre) @ axes.T
    return points


def projection_axes(bags: Bags) -> tuple[str, str]:
    """What the axes of `project_instances` are."""
    if bags.n_features > 2:
        return "component 1", "component 2"
    return bags.feature_names[0], bags.feature_names[1] if bags.n_features == 2 else ""


def bag_centres(bags: Bags) -> Array:
    """Each bag's mean instance."""
    return np.add.reduceat(bags.instances, bags.offsets[:-1]) / bags.sizes[:, None]
