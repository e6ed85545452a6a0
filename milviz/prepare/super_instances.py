"""Summarise a bag by a few super-instances: the centres of a k-means run on that bag alone."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

from milviz.bags import Array, Bags, BagsLike, as_bags, require_finite
from milviz.cautions import Caution
from milviz.errors import InputError
from milviz.runtime.threads import run_all

_MOST_ROUNDS = 10
_ROUNDING = 1e-5  # of a squared distance in float32, relative to the two squared norms


@dataclass(frozen=True)
class SuperInstances:
    """One bag's summary: each instance's node, and each node's mean features and mean position."""

    node_of: Array
    features: Array
    positions: Array | None


def summarise_bags(bags: BagsLike, n: int, seed: int | None = 0) -> Bags:
    """Replace each bag by at most `n` super-instances, each the mean of a cluster of its instances.

    A bag's summary depends neither on the other bags nor on the order of its instances. Bags of up to `n`
    instances keep them, reordered. Ids, labels and groups stay, positions are averaged, and instance
    labels are dropped. Features are taken as they are, unscaled.

    Args:
        bags: `Bags`, or a list of instances × features arrays.
        n: the most super-instances that a bag keeps.
        seed: for the starts of k-means.

    Example:
        >>> import milviz
        >>> summary = milviz.summarise_bags([[[0], [1], [10], [11]], [[5]]], n=2)
        >>> [sorted(bag.ravel().tolist()) for bag in summary]
        [[0.5, 10.5], [5.0]]
    """
    bags = as_bags(bags)
    require_finite(bags)
    parts: dict[int, SuperInstances] = {}

    def summarise(index: int) -> None:
        parts[index] = super_instances(bags, index, n, seed)

    run_all(summarise, range(len(bags)), "Summarising bags")
    ordered = [parts[index] for index in range(len(bags))]
    positions = [part.positions for part in ordered if part.positions is not None]
    notes = (*bags.notes, Caution("summary", n=n)) if bags.sizes.max() > n else bags.notes
    return bags.replace(
        instances=np.concatenate([part.features for part in ordered]),
        offsets=np.cumsum([0, *(len(part.features) for part in ordered)]),
        positions=np.concatenate(positions) if positions else None,
        instance_labels=None,
        notes=notes,
    )


def super_instances(bags: Bags, index: int, n: int, seed: int | None) -> SuperInstances:
    """Cluster bag `index`: by local k-means where its instances have positions, else by plain k-means."""
    if not isinstance(n, int | np.integer) or n < 1:
        raise InputError(f"The number of super-instances must be a whole number from 1; got {n!r}.")
    features = bags[index]
    positions = None if bags.positions is None else bags.positions[bags.rows(index)].astype(np.float64)
    order = _canonical_order(features if positions is None else np.hstack([features, positions]))
    features, positions = features[order], None if positions is None else positions[order]
    if len(features) <= n:
        return SuperInstances(order.argsort(), features, positions)
    random = np.random.default_rng(seed)
    if positions is None or not np.isfinite(positions).all() or not np.ptp(positions, axis=0).any():
        nodes = _k_means(_normalised(features), n, random)
    else:
        nodes = _local_k_means(_normalised(features), _normalised(positions), n, random)
    return SuperInstances(
        nodes[order.argsort()],
        _means(features, nodes),
        None if positions is None else _means(positions, nodes),
    )


def _canonical_order(rows: Array) -> Array:
    """An order that depends on the rows' values alone. Comparing bytes is far quicker than `lexsort`."""
    rows = rows + 0.0  # makes -0.0 and 0.0 the same bytes
    return rows.view(f"V{rows.shape[1] * rows.itemsize}").ravel().argsort()


def _normalised(points: Array) -> Array:
    """Centred and within ±1, so that float32 products neither overflow nor lose the differences."""
    centred = points - points.mean(axis=0)
    centred /= max(centred.max(), -centred.min()) or 1
    return centred.astype(np.float32, copy=False)


def _means(points: Array, nodes: Array) -> Array:
    shares = (1 / np.bincount(nodes)).astype(points.dtype)[nodes]
    return csr_array((shares, nodes, np.arange(len(nodes) + 1))).T @ points


def _costs(points: Array, centres: Array) -> Array:
    """Half the squared distance from each point to each centre, less a constant per point."""
    # Not `pairwise_distances_argmin`: it is several times slower on one bag, and has no windows.
    return np.einsum("ij,ij->i", centres, centres) / 2 - points @ centres.T


def _cheapest(costs: Array) -> Array:
    """Each point's node, numbered without the nodes that no point chose."""
    nodes = costs.argmin(axis=1)
    return (np.cumsum(np.bincount(nodes) > 0) - 1)[nodes]


def _k_means(points: Array, n: int, random: np.random.Generator) -> Array:
    nodes = _cheapest(_costs(points, _spread_seeds(points, n, random)))
    for _ in range(_MOST_ROUNDS):
        previous, nodes = nodes, _cheapest(_costs(points, _means(points, nodes)))
        if np.array_equal(previous, nodes):
            break
    return nodes


def _spread_seeds(points: Array, n: int, random: np.random.Generator) -> Array:
    """k-means++; fewer than `n` seeds where there are fewer distinct points."""
    # Not `kmeans_plusplus`: it repeats a seed where the distinct points run out, and would draw other seeds.
    norms = np.einsum("ij,ij->i", points, points)
    chosen = [int(random.integers(len(points)))]
    nearest = np.full(len(points), np.inf)
    while len(chosen) < n:
        both = norms + norms[chosen[-1]]
        squared = both - 2 * (points @ points[chosen[-1]])
        nearest = np.minimum(nearest, np.where(squared > _ROUNDING * both, squared, 0))
        if not nearest.any():
            break
        chosen.append(int(random.choice(len(points), p=nearest / nearest.sum())))
    return points[chosen]


def _local_k_means(points: Array, positions: Array, n: int, random: np.random.Generator) -> Array:
    """k-means on the features, in which a node reaches only the 2S × 2S window around its position."""
    nodes = _k_means(positions, n, random)
    # The starting nodes' spacing is the paper's S = sqrt(instances / n) cells, in the positions' own units.
    places = _means(positions, nodes)
    if len(places) == 1:
        return nodes
    reach = np.median(np.sort(cdist(places, places), axis=1)[:, 1])
    for _ in range(_MOST_ROUNDS):
        away = cdist(positions, _means(positions, nodes), "chebyshev")
        # An instance outside every window goes to the nearest node.
        within = away <= np.maximum(reach, away.min(axis=1, keepdims=True))
        previous, nodes = nodes, _cheapest(np.where(within, _costs(points, _means(points, nodes)), np.inf))
        if np.array_equal(previous, nodes):
            break
    return nodes
