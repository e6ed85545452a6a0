"""Bag distances and BAMIC against their peers."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import combinations, product
from statistics import geometric_mean

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.metrics import pairwise_distances

import milviz
from benchmarks.data import generated, load, title
from benchmarks.tables import Row, Table, speed_row, speed_table
from benchmarks.timing import seconds
from milviz.bags import Array, Bags
from milviz.cluster.medoids import k_medoids, run_from
from milviz.datasets.samples import SAMPLES
from milviz.distances.pairwise import Between

DATASETS = ("musk2", "elephant", "corel-dogs", "birds", "protein", "breast cancer")
_HEADER = (
    *("distances", "milviz, ms", "scikit-learn, ms", "SciPy, ms", "torch, ms"),
    *("faster of the first two ÷ milviz", "torch ÷ milviz", "milviz ÷ product", "relative error"),
)
_OTHERS_HEADER = (
    *("chamfer and energy", "average, ms", "chamfer ÷ average", "energy ÷ average"),
    *("chamfer's relative error", "energy's relative error"),
)
_EMD_HEADER = ("EMD", "bags", "milviz, s", "a loop over POT, s", "POT ÷ milviz", "relative error")
_CHECKED_INSTANCES, _MOST_FOR_POT = 7000, 300
_BLOCK_INSTANCES, _CHECKED_BAGS, _PRODUCT_SIDE = 512, 100, 4000
_KS, _STARTS = (5, 20, 35, 50, 65, 80), 100


def average_hausdorff(a: Array, b: Array) -> float:
    table = cdist(a, b)
    return float(table.min(axis=0).sum() + table.min(axis=1).sum()) / (len(a) + len(b))


def plain_chamfer(a: Array, b: Array) -> float:
    table = cdist(a, b)
    return float(table.min(axis=0).mean() + table.min(axis=1).mean()) / 2


def plain_energy(a: Array, b: Array) -> float:
    return float(np.sqrt(max(2 * cdist(a, b).mean() - cdist(a, a).mean() - cdist(b, b).mean(), 0)))


def scipy_per_pair(arrays: list[Array], between: Between = average_hausdorff) -> Array:
    matrix = np.zeros((len(arrays), len(arrays)))
    for i, j in combinations(range(len(arrays)), 2):
        matrix[i, j] = matrix[j, i] = between(arrays[i], arrays[j])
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
            _error(bags, "average", scipy_per_pair),
        )
    means = (f"{geometric_mean(ratios):.1f}" for ratios in (gains, torch_gains))
    yield "geometric mean", "", "", "", "", *means, "", ""


def pot_per_pair(arrays: list[Array]) -> Array:
    import ot

    matrix = np.zeros((len(arrays), len(arrays)))
    masses = [np.full(len(bag), 1 / len(bag)) for bag in arrays]
    for i, j in combinations(range(len(arrays)), 2):
        costs = cdist(arrays[i], arrays[j])
        matrix[i, j] = matrix[j, i] = ot.emd2(masses[i], masses[j], costs, numItermax=10**8)
    return matrix


def _shapes() -> Iterator[tuple[str, Bags]]:
    for name in ("musk2", "elephant", "corel-dogs", "digit-slides"):
        yield SAMPLES[name].title, milviz.fit_scaling(load(name), "auto").transform(load(name))
    yield "300 bags of 30 × 50", generated([30] * 300, 50)
    yield "12 bags of 1,000 × 20", generated([1000] * 12, 20)


def _error(bags: Bags, distance: str, plain: Callable[[list[Array]], Array]) -> str:
    """The largest relative error, among as many bags as a plain loop soon gets through."""
    step = 1 + max(len(bags) // _CHECKED_BAGS, len(bags.instances) // _CHECKED_INSTANCES)
    some = bags.subset(range(0, len(bags), step))
    exact = plain(list(some))
    errors = np.abs(milviz.bag_distances(some, distance=distance) - exact)
    return f"{(errors / np.maximum(exact, np.finfo(float).tiny)).max():.0e}"


def _other_distance_rows() -> Iterator[Row]:
    for name, bags in _shapes():
        average, chamfer, energy = (
            seconds(partial(milviz.bag_distances, bags, distance=distance))
            for distance in ("average", "chamfer", "energy")
        )
        yield (
            name,
            f"{average * 1e3:.1f}",
            f"{chamfer / average:.2f}",
            f"{energy / average:.2f}",
            _error(bags, "chamfer", partial(scipy_per_pair, between=plain_chamfer)),
            _error(bags, "energy", partial(scipy_per_pair, between=plain_energy)),
        )


def _emd_rows() -> Iterator[Row]:
    for name, whole in _shapes():
        bags = whole[:_MOST_FOR_POT]
        ours = seconds(partial(milviz.bag_distances, bags, distance="emd"), least=1)
        theirs = seconds(partial(pot_per_pair, list(bags)), least=1)
        times = f"{ours:.3f}", f"{theirs:.2f}", f"{theirs / ours:.1f}"
        yield name, str(len(bags)), *times, _error(bags, "emd", pot_per_pair)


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
    yield Table(_OTHERS_HEADER, _other_distance_rows())
    yield Table(_EMD_HEADER, _emd_rows())
    yield speed_table(map(_bamic_row, ("musk1", "corel-dogs")))
