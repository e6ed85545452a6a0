"""How good a clustering is: against labels (purity, entropy) and without (cost, silhouette)."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from milviz.bags import Array, Bags
from milviz.cautions import with_cautions
from milviz.cluster.medoids import k_medoids
from milviz.cluster.runs import cluster_runs
from milviz.cluster.separation import LEAST_SILHOUETTE, MOST_COMPARED, best_labels, like_noise, silhouette
from milviz.datasets.published import MUSK1_BANDS
from milviz.distances.matrices import bag_distances, distance_cautions, kept_matrix
from milviz.errors import InputError
from milviz.prepare.concerns import data_cautions
from milviz.prepare.order import bag_order, row_order
from milviz.prepare.scaling import fit_scaling
from milviz.runtime.cache import shared, shared_work
from milviz.runtime.progress import report

_STRONG = 0.5  # Kaufman and Rousseeuw: from this silhouette on, a structure is reasonable
_DEALS, _MOST_DEALT, _LEAD_OVER_DEALS = 8, 5000, 0.08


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


def quality_curves(
    bags: Bags,
    ks: Sequence[int],
    scaling: str = "auto",
    distance: str = "average",
    init: str = "random",
    n_init: int = 200,
    seed: int = 0,
) -> pd.DataFrame:
    """A row per k: the mean and deviation (`_sd`) over the starts of the cost, and the best clustering's
    silhouette; with classes also of purity and entropy, and their means with shuffled labels (`_chance`).

    `like_noise` marks the highest silhouette if noise would come near it. Any cautions are in a last column.
    """
    classes = pd.factorize(bags.labels)[0] if bags.labels is not None and len(bags.classes) else None
    rows = []
    with shared_work():
        for done, k in enumerate(ks):
            report("Clustering for each k", done / len(ks))
            rows.append(_quality_at(bags, classes, int(k), scaling, distance, init, n_init, seed))
        curves = pd.DataFrame(rows).assign(like_noise=False)
        if rows and curves["silhouette"].max() > LEAST_SILHOUETTE:
            top = int(curves["silhouette"].argmax())
            curves.loc[top, "like_noise"] = _like_noise(
                bags, int(rows[top]["k"]), scaling, distance, init, n_init, seed
            )
        return with_cautions(curves, [*data_cautions(bags), *distance_cautions(bags, scaling, distance)])


@shared
def _like_noise(bags: Bags, k: int, scaling: str, distance: str, init: str, n_init: int, seed: int) -> bool:
    matrix, order = kept_matrix(bags, scaling, distance), bag_order(bags)
    labels = best_labels(matrix, cluster_runs(bags, k, scaling, distance, init, n_init, seed), order)
    some = order[:MOST_COMPARED]
    between = matrix[np.ix_(some, some)]
    if like_noise(between, labels[some]):
        return True
    # Stray instances and unequal bag sizes make weak clusters by themselves, in whichever bags they fall.
    reached = silhouette(matrix, labels)
    sample = bags.subset(some[: max(k + 2, bags.sizes[some].cumsum().searchsorted(_MOST_DEALT))])
    if reached > _STRONG or len(sample.instances) < 2 * len(sample):
        return False
    scaled = fit_scaling(bags, scaling).transform(sample)
    return reached < max(_dealt_again(scaled, k, distance, draw) for draw in range(_DEALS)) + _LEAD_OVER_DEALS


def _dealt_again(scaled: Bags, k: int, distance: str, seed: int) -> float:
    """The silhouette once the instances are dealt at random into bags of the same sizes."""
    rows = np.random.default_rng(seed).permutation(row_order(scaled.instances))
    matrix = bag_distances(scaled.replace(instances=scaled.instances[rows]), distance=distance)
    return silhouette(matrix, best_labels(matrix, k_medoids(matrix, k, n_init=20)))


@shared
def _quality_at(
    bags: Bags, classes: Array | None, k: int, scaling: str, distance: str, init: str, n_init: int, seed: int
) -> dict[str, float]:
    runs = cluster_runs(bags, k, scaling, distance, init, n_init, seed)
    row = {"k": k, "cost": runs.costs.mean(), "cost_sd": runs.costs.std()}
    matrix, order = kept_matrix(bags, scaling, distance), bag_order(bags)
    row["silhouette"] = silhouette(matrix, best_labels(matrix, runs, order))
    if classes is not None:
        labelled = order[classes[order] >= 0]
        known, clusters = classes[labelled], runs.labels[:, labelled]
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
