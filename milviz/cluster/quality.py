"""How good a clustering is: against labels (purity, entropy) and without (cost, silhouette)."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numba import njit
from numpy.typing import ArrayLike

from milviz.bags import Array, Bags
from milviz.cluster.runs import cluster_runs, distance_matrix
from milviz.errors import InputError
from milviz.runtime.cache import shared, shared_work
from milviz.runtime.progress import report

# Zhang and Zhou (2009), Musk1, average distance, as transcribed at
# https://blog.csdn.net/weixin_56603442/article/details/131828700
MUSK1_BANDS = pd.DataFrame(
    {
        "k": [5, 20, 35, 50, 65, 80],
        "purity": [0.587, 0.812, 0.867, 0.902, 0.942, 0.978],
        "purity_sd": [0.016, 0.050, 0.027, 0.026, 0.015, 0.013],
        "entropy": [0.953, 0.513, 0.369, 0.245, 0.141, 0.050],
        "entropy_sd": [0.034, 0.088, 0.062, 0.056, 0.041, 0.030],
    }
)


def purity(y: ArrayLike | None, labels: ArrayLike) -> float:
    """The share of bags that have their cluster's most common class."""
    return float(_measure(*_codes(y, labels))[0][0])


def entropy(y: ArrayLike | None, labels: ArrayLike) -> float:
    """The entropy of the classes within a cluster in bits, averaged over the bags."""
    return float(_measure(*_codes(y, labels))[1][0])


def _codes(y: ArrayLike | None, labels: ArrayLike) -> tuple[Array, Array]:
    if y is None:
        raise InputError("Purity and entropy need labels, and these bags have none.")
    classes, clusters = (pd.factorize(np.asarray(values))[0] for values in (y, labels))
    if len(classes) != len(clusters) or not (classes >= 0).any():
        raise InputError("Purity and entropy need one class and one cluster for each bag.")
    return classes[None, classes >= 0], clusters[None, classes >= 0]


def _measure(classes: Array, clusters: Array) -> tuple[Array, Array]:
    """Purity and entropy for each row of `clusters`."""
    shape = (len(clusters), clusters.max() + 1, classes.max() + 1)
    cells = (np.arange(shape[0])[:, None] * shape[1] + clusters) * shape[2] + classes
    counts = np.bincount(cells.ravel(), minlength=np.prod(shape)).reshape(shape)
    bits = counts * np.log2(np.maximum(counts.sum(axis=2, keepdims=True), 1) / np.maximum(counts, 1))
    return counts.max(axis=2).sum(axis=1) / clusters.shape[1], bits.sum(axis=(1, 2)) / clusters.shape[1]


@njit(nogil=True, cache=True)
def _summed_by_cluster(matrix: Array, labels: Array, sums: Array) -> None:
    for member in range(len(matrix)):
        for bag in range(len(matrix)):
            sums[labels[member], bag] += matrix[member, bag]


def silhouette(matrix: Array, labels: Array) -> float:
    """The mean silhouette. scikit-learn's takes many times as long, and this runs for every k on a click."""
    sizes, everyone = np.bincount(labels), np.arange(len(labels))
    if not 1 < len(sizes) < len(labels):
        return np.nan
    sums = np.zeros((len(sizes), len(labels)))
    _summed_by_cluster(matrix, labels, sums)
    own = sums[labels, everyone] / np.maximum(sizes[labels] - 1, 1)
    sums[labels, everyone] = np.inf
    other = (sums / sizes[:, None]).min(axis=0)
    larger = np.maximum(own, other)
    return float(((other - own) / np.where(larger > 0, larger, 1) * (sizes[labels] > 1)).mean())


def quality_curves(
    bags: Bags,
    ks: Sequence[int],
    scaling: str = "auto",
    distance: str = "average",
    init: str = "random",
    n_init: int = 200,
    seed: int = 0,
) -> pd.DataFrame:
    """A row per k: the mean and deviation (`_sd`) over the starts of the cost, and the best start's
    silhouette; with classes also of purity and entropy, and their means with shuffled labels (`_chance`).
    """
    classes = pd.factorize(bags.labels)[0] if bags.labels is not None and len(bags.classes) else None
    rows = []
    with shared_work():
        for done, k in enumerate(ks):
            report("Clustering for each k", done / len(ks))
            rows.append(_quality_at(bags, classes, int(k), scaling, distance, init, n_init, seed))
    return pd.DataFrame(rows)


@shared
def _quality_at(
    bags: Bags, classes: Array | None, k: int, scaling: str, distance: str, init: str, n_init: int, seed: int
) -> dict[str, float]:
    runs = cluster_runs(bags, k, scaling, distance, init, n_init, seed)
    row = {"k": k, "cost": runs.costs.mean(), "cost_sd": runs.costs.std()}
    row["silhouette"] = silhouette(distance_matrix(bags, scaling, distance), runs.labels[runs.best])
    if classes is not None:
        known, clusters = classes[classes >= 0], runs.labels[:, classes >= 0]
        shuffled = np.random.default_rng([seed, 1]).permuted(np.tile(known, (n_init, 1)), axis=1)
        measures = zip(
            ("purity", "entropy"), _measure(known, clusters), _measure(shuffled, clusters), strict=True
        )
        for name, real, chance in measures:
            row |= {name: real.mean(), f"{name}_sd": real.std(), f"{name}_chance": chance.mean()}
    return row


def against_bands(curves: pd.DataFrame, bands: pd.DataFrame = MUSK1_BANDS) -> pd.DataFrame:
    """A row per reference point that the curves cover: our mean, the band, and whether it is inside."""
    ours = {row["k"]: row for row in curves.to_dict("records")}
    rows = [
        (name, int(band["k"]), ours[band["k"]][name], band[name], band[f"{name}_sd"])
        for name in ("purity", "entropy")
        for band in bands.to_dict("records")
        if band["k"] in ours and pd.notna(band[name])
    ]
    table = pd.DataFrame(rows, columns=["measure", "k", "ours", "reference", "deviation"])
    return table.assign(inside=(table["ours"] - table["reference"]).abs() <= table["deviation"])


def suggest_k(curves: pd.DataFrame) -> int | None:
    """The k with the highest silhouette, if any is above 0."""
    values = curves["silhouette"].fillna(0)
    return int(curves["k"][values.idxmax()]) if values.max() > 0 else None


def cluster_table(bags: Bags, labels: Array, medoids: Array) -> pd.DataFrame:
    """A row per cluster: its medoid, size and label mix."""
    k = len(medoids)
    table = {
        "cluster": np.arange(1, k + 1),
        "medoid": bags.ids[medoids],
        "bags": np.bincount(labels, minlength=k),
    }
    for name in bags.classes[:50]:
        table[f"label {name}"] = np.bincount(labels[bags.labels == name], minlength=k)
    if bags.task == "regression":
        table["mean label"] = pd.Series(bags.labels).groupby(labels).mean().to_numpy()
    return pd.DataFrame(table)


def instability(runs_labels: Array) -> Array:
    """For each bag, how much its companions change between starts: 0 for never, up to 1.

    It is one minus the Jaccard overlap of the bag's two clusters, averaged over consecutive starts.
    """
    k, overlaps = runs_labels.max() + 1, []
    for one, other in zip(runs_labels, np.roll(runs_labels, 1, axis=0), strict=True):
        _, pair, counts = np.unique(one * k + other, return_inverse=True, return_counts=True)
        overlaps.append(counts[pair] / (np.bincount(one)[one] + np.bincount(other)[other] - counts[pair]))
    return 1 - np.mean(overlaps, axis=0)


def usual_ks(n_bags: int) -> list[int]:
    """Values of k that span a dataset, closer together where they are small."""
    return [k for k in (2, 3, 4, 5, 6, 8, 10, 14, 20, 35, 50, 80) if k < n_bags] or [1]
