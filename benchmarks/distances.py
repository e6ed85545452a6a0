"""Bag distances and BAMIC against their peers."""

from collections.abc import Iterator
from functools import partial
from itertools import combinations, product

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.metrics import pairwise_distances

import milviz
from benchmarks.data import load
from benchmarks.timing import Row, seconds
from milviz.bags import Array, Bags
from milviz.cluster.medoids import k_medoids, run_from

DATASETS = ("musk2", "elephant", "corel-dogs", "birds", "protein", "breast cancer")


def average_hausdorff(a: Array, b: Array) -> float:
    table = cdist(a, b)
    return float(table.min(axis=0).sum() + table.min(axis=1).sum()) / (len(a) + len(b))


def scipy_per_pair(arrays: list[Array]) -> Array:
    matrix = np.zeros((len(arrays), len(arrays)))
    for i, j in combinations(range(len(arrays)), 2):
        matrix[i, j] = matrix[j, i] = average_hausdorff(arrays[i], arrays[j])
    return matrix


def _blocks(bags: Bags) -> list[tuple[int, int]]:
    step = max(1, 512 * len(bags) // len(bags.instances))
    return [(first, min(first + step, len(bags))) for first in range(0, len(bags), step)]


def scikit_learn_in_blocks(bags: Bags) -> Array:
    edges, sums = bags.offsets, np.empty((len(bags), len(bags)))
    for first, end in _blocks(bags):
        table = pairwise_distances(bags.instances[edges[first] : edges[end]], bags.instances)
        nearest = np.minimum.reduceat(table, edges[:-1], axis=1)
        sums[first:end] = np.add.reduceat(nearest, edges[first:end] - edges[first])
    return (sums + sums.T) / (bags.sizes + bags.sizes[:, None])


def torch_in_batches(bags: Bags) -> Array:
    import torch

    instances = torch.tensor(bags.instances, dtype=torch.float32)
    owner = torch.tensor(np.repeat(np.arange(len(bags)), bags.sizes))
    sums = torch.zeros(len(bags), len(bags))
    for first, end in _blocks(bags):
        rows = slice(bags.offsets[first], bags.offsets[end])
        table = torch.cdist(instances[rows], instances)
        nearest = torch.full((len(table), len(bags)), torch.inf)
        sums.index_add_(0, owner[rows], nearest.scatter_reduce_(1, owner.expand_as(table), table, "amin"))
    return (sums + sums.T).numpy() / (bags.sizes + bags.sizes[:, None])


def half_product_seconds(instances: Array) -> float:
    """The float32 product for half the instance pairs, timed on up to 4,000 × 4,000 of them."""
    side = instances[:4000].astype(np.float32)
    other, out = side.T.copy(), np.empty((len(side), len(side)), np.float32)
    return seconds(lambda: np.matmul(side, other, out=out)) * (len(instances) / len(side)) ** 2 / 2


def distance_rows() -> Iterator[Row]:
    gains, torch_gains = [], []
    for name in DATASETS:
        bags = load(name)
        ours = seconds(partial(milviz.bag_distances, bags))
        blocks, torch = (seconds(partial(peer, bags)) for peer in (scikit_learn_in_blocks, torch_in_batches))
        pairs = seconds(partial(scipy_per_pair, list(bags)), budget=0, least=1)
        some = bags.subset(range(0, len(bags), 1 + len(bags) // 100))
        exact = scipy_per_pair(list(some))
        error = (np.abs(milviz.bag_distances(some) - exact) / np.maximum(exact, 1e-300)).max()
        gains.append(min(blocks, pairs) / ours)
        torch_gains.append(torch / ours)
        times = f"{ours * 1e3:.1f} ms; scikit-learn {blocks * 1e3:.0f}, "
        times += f"SciPy {pairs * 1e3:.0f}, torch {torch * 1e3:.0f}"
        floor = 5 if name in ("musk2", "corel-dogs") else 3
        measured = f"{gains[-1]:.1f} × ({times}); error {error:.0e}"
        yield f"Distances, {name}", measured, f"≥ {floor} ×; ≤ 1e-4", gains[-1] >= floor and error <= 1e-4
    for what, values, target in (("the faster peer", gains, 12), ("torch.cdist", torch_gains, 4)):
        mean = float(np.exp(np.log(values).mean()))
        yield f"Distances, geometric mean against {what}", f"{mean:.1f} ×", f"≥ {target} ×", mean >= target
    musk2 = load("musk2")
    ratio = seconds(partial(milviz.bag_distances, musk2)) / half_product_seconds(musk2.instances)
    yield (
        "Distances, musk2, against the product for half the pairs",
        f"{ratio:.2f} ×",
        "≤ 1.5 ×",
        ratio <= 1.5,
    )


def _bamic_row(name: str) -> Row:
    import kmedoids

    matrix = milviz.distance_matrix(load(name))
    starts = [k_medoids(matrix, k, n_init=100).starts for k in (5, 20, 35, 50, 65, 80)]
    ranks = np.arange(len(matrix))
    ours = seconds(lambda: [run_from(matrix, each, ranks) for each in starts])
    theirs = seconds(
        lambda: [kmedoids.alternating(matrix, each[at].copy()) for each, at in product(starts, range(100))]
    )
    measured = f"{theirs / ours:.1f} × ({ours * 1e3:.1f} ms against {theirs * 1e3:.0f})"
    return f"BAMIC, 600 runs on {len(matrix):,} bags, against kmedoids", measured, "≥ 5 ×", theirs >= 5 * ours


def rows() -> Iterator[Row]:
    yield from distance_rows()
    yield from map(_bamic_row, ("musk1", "corel-dogs"))
