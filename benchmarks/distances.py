"""Bag distances and BAMIC against their peers."""

from collections.abc import Iterator
from functools import partial
from itertools import combinations, product
from statistics import geometric_mean

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.metrics import pairwise_distances

import milviz
from benchmarks.data import load, title
from benchmarks.tables import Row, Table, speed_row, speed_table
from benchmarks.timing import seconds
from milviz.bags import Array, Bags
from milviz.cluster.medoids import k_medoids, run_from

DATASETS = ("musk2", "elephant", "corel-dogs", "birds", "protein", "breast cancer")
_HEADER = (
    *("distances", "milviz, ms", "scikit-learn, ms", "SciPy, ms", "torch, ms"),
    *("faster of the first two ÷ milviz", "torch ÷ milviz", "milviz ÷ product", "relative error"),
)
_BLOCK_INSTANCES, _CHECKED_BAGS, _PRODUCT_SIDE = 512, 100, 4000
_KS, _STARTS = (5, 20, 35, 50, 65, 80), 100


def average_hausdorff(a: Array, b: Array) -> float:
    table = cdist(a, b)
    return float(table.min(axis=0).sum() + table.min(axis=1).sum()) / (len(a) + len(b))


def scipy_per_pair(arrays: list[Array]) -> Array:
    matrix = np.zeros((len(arrays), len(arrays)))
    for i, j in combinations(range(len(arrays)), 2):
        matrix[i, j] = matrix[j, i] = average_hausdorff(arrays[i], arrays[j])
    return matrix


def _blocks(bags: Bags) -> list[tuple[int, int]]:
    step = max(1, _BLOCK_INSTANCES * len(bags) // len(bags.instances))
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
    """The float32 product for half the instance pairs, timed on some of them."""
    side = instances[:_PRODUCT_SIDE].astype(np.float32)
    other, out = side.T.copy(), np.empty((len(side), len(side)), np.float32)
    return seconds(lambda: np.matmul(side, other, out=out)) * (len(instances) / len(side)) ** 2 / 2


def _relative_error(bags: Bags) -> float:
    some = bags.subset(range(0, len(bags), 1 + len(bags) // _CHECKED_BAGS))
    exact = scipy_per_pair(list(some))
    errors = np.abs(milviz.bag_distances(some) - exact)
    return float((errors / np.maximum(exact, np.finfo(float).tiny)).max())


def _distance_rows() -> Iterator[Row]:
    gains, torch_gains = [], []
    for name in DATASETS:
        bags = load(name)
        ours = seconds(partial(milviz.bag_distances, bags))
        blocks, torch = (seconds(partial(peer, bags)) for peer in (scikit_learn_in_blocks, torch_in_batches))
        pairs = seconds(partial(scipy_per_pair, list(bags)), budget=0, least=1)
        gains.append(min(blocks, pairs) / ours)
        torch_gains.append(torch / ours)
        yield (
            title(name),
            f"{ours * 1e3:.1f}",
            *(f"{taken * 1e3:.0f}" for taken in (blocks, pairs, torch)),
            f"{gains[-1]:.1f}",
            f"{torch_gains[-1]:.1f}",
            f"{ours / half_product_seconds(bags.instances):.2f}",
            f"{_relative_error(bags):.0e}",
        )
    means = (f"{geometric_mean(ratios):.1f}" for ratios in (gains, torch_gains))
    yield "geometric mean", "", "", "", "", *means, "", ""


def _bamic_row(name: str) -> Row:
    import kmedoids

    matrix = milviz.distance_matrix(load(name))
    starts = [k_medoids(matrix, k, n_init=_STARTS).starts for k in _KS]
    ranks = np.arange(len(matrix))
    ours = seconds(lambda: [run_from(matrix, each, ranks) for each in starts])
    theirs = seconds(
        lambda: [
            kmedoids.alternating(matrix, each[at].copy()) for each, at in product(starts, range(_STARTS))
        ]
    )
    work = f"BAMIC, {len(_KS) * _STARTS} runs on {len(matrix):,} bags"
    return speed_row("distances", work, ours, "kmedoids", theirs)


def tables() -> Iterator[Table]:
    yield Table(_HEADER, _distance_rows())
    yield speed_table(map(_bamic_row, ("musk1", "corel-dogs")))
