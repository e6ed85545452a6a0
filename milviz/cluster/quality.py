"""Measures of one clustering: against the labels, cluster by cluster, and from start to start."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from milviz.bags import Array, BagsLike, as_bags
from milviz.errors import InputError

_MOST_CLASSES_LISTED = 50


def purity(y: ArrayLike | None, labels: ArrayLike) -> float:
    """The share of bags that have their cluster's most common class.

    Args:
        y: each bag's class. Bags with None or NaN are left out.
        labels: each bag's cluster.

    Example:
        >>> import milviz
        >>> milviz.purity(["a", "a", "a", "b"], [0, 0, 1, 1])
        0.75
    """
    return float(purities_and_entropies(*_codes(y, labels))["purity"][0])


def entropy(y: ArrayLike | None, labels: ArrayLike) -> float:
    """The entropy of the classes within a cluster in bits, averaged over the bags.

    Args:
        y: each bag's class. Bags with None or NaN are left out.
        labels: each bag's cluster.

    Example:
        >>> import milviz
        >>> milviz.entropy(["a", "a", "a", "b"], [0, 0, 1, 1])
        0.5
    """
    return float(purities_and_entropies(*_codes(y, labels))["entropy"][0])


def _codes(y: ArrayLike | None, labels: ArrayLike) -> tuple[Array, Array]:
    if y is None:
        raise InputError("Purity and entropy need labels, and these bags have none.")
    classes, clusters = (pd.factorize(np.asarray(values))[0] for values in (y, labels))
    if len(classes) != len(clusters) or not (classes >= 0).any():
        raise InputError("Purity and entropy need one class and one cluster for each bag.")
    return classes[None, classes >= 0], clusters[None, classes >= 0]


def purities_and_entropies(classes: Array, clusters: Array) -> dict[str, Array]:
    """Both measures for each row of `clusters`. `classes` is one row of codes, or has a row for each."""
    n_runs, n_bags = clusters.shape
    shape = (n_runs, clusters.max() + 1, classes.max() + 1)
    cells = (np.arange(n_runs)[:, None] * shape[1] + clusters) * shape[2] + classes
    counts = np.bincount(cells.ravel(), minlength=np.prod(shape)).reshape(shape)  # runs × clusters × classes
    sizes = counts.sum(axis=2, keepdims=True)
    bits = counts * np.log2(np.maximum(sizes, 1) / np.maximum(counts, 1))
    return {"purity": counts.max(axis=2).sum(axis=1) / n_bags, "entropy": bits.sum(axis=(1, 2)) / n_bags}


def cluster_table(bags: BagsLike, labels: ArrayLike, medoids: ArrayLike) -> pd.DataFrame:
    """A row per cluster: its medoid, size and label mix.

    Args:
        bags: the bags that were clustered.
        labels: each bag's cluster, counted from 0. The table counts from 1.
        medoids: each cluster's medoid, as a position among the bags.

    Example:
        >>> import milviz
        >>> milviz.cluster_table([[[0]], [[1]], [[9]]], [0, 0, 1], [0, 2]).to_dict("list")
        {'cluster': [1, 2], 'medoid': ['0', '2'], 'bags': [2, 1]}
    """
    bags, labels, medoids = as_bags(bags), np.asarray(labels), np.asarray(medoids)
    k = len(medoids)
    if labels.shape != (len(bags),) or not np.isin(labels, np.arange(k)).all():
        raise InputError(f"labels must give each of the {len(bags)} bags a cluster from 0 to {k - 1}.")
    table = {
        "cluster": np.arange(1, k + 1),
        "medoid": bags.ids[medoids],
        "bags": np.bincount(labels, minlength=k),
    }
    for name in bags.classes[:_MOST_CLASSES_LISTED]:
        table[f"label {name}"] = np.bincount(labels[bags.labels == name], minlength=k)
    if bags.task == "regression":
        table["mean label"] = pd.Series(bags.labels).groupby(labels).mean().to_numpy()
    return pd.DataFrame(table)


def instability(runs_labels: ArrayLike) -> Array:
    """For each bag, how much its companions change between starts: 0 for never, up to 1.

    It is one minus the Jaccard overlap of the bag's two clusters, averaged over consecutive starts.

    Args:
        runs_labels: a starts × bags array of clusters, such as `cluster_runs(...).labels`.

    Example:
        >>> import milviz
        >>> milviz.instability([[0, 0, 1], [0, 1, 1]]).round(2).tolist()
        [0.5, 0.67, 0.5]
    """
    runs_labels = np.asarray(runs_labels)
    if runs_labels.ndim != 2 or runs_labels.dtype.kind not in "iu":
        raise InputError(
            "runs_labels must be a starts × bags array of clusters, as in cluster_runs().labels."
        )
    k, overlaps = runs_labels.max() + 1, []
    for one, other in zip(runs_labels, np.roll(runs_labels, 1, axis=0), strict=True):
        _, pair, counts = np.unique(one * k + other, return_inverse=True, return_counts=True)
        in_both = counts[pair]
        in_either = np.bincount(one)[one] + np.bincount(other)[other] - in_both
        overlaps.append(in_both / in_either)
    return 1 - np.mean(overlaps, axis=0)
