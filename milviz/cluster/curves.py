"""A clustering's quality for each of several values of k."""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral

import numpy as np
import pandas as pd

from milviz.bags import Array, Bags, BagsLike, as_bags
from milviz.cautions import with_cautions
from milviz.cluster.medoids import Runs, k_medoids, require_settings
from milviz.cluster.quality import purities_and_entropies
from milviz.cluster.runs import cluster_runs
from milviz.cluster.separation import LEAST_SILHOUETTE, MOST_COMPARED, best_labels, like_noise, silhouette
from milviz.datasets.published import MUSK1_BANDS
from milviz.distances.matrices import bag_distances, distance_cautions, kept_matrix
from milviz.distances.table import DistanceLike
from milviz.errors import InputError, require_number
from milviz.prepare.concerns import data_cautions
from milviz.prepare.order import bag_order, row_order
from milviz.prepare.scaling import fit_scaling
from milviz.runtime.cache import shared, shared_work
from milviz.runtime.progress import report

_STRONG = 0.5  # Kaufman and Rousseeuw: from this silhouette on, a structure is reasonable
# A weaker one must lead the best of several deals, in which instances fall at random into the bags.
_DEALS = 8
_LEAD_OVER_DEALS = 0.08
_MOST_INSTANCES_DEALT = 5000
_STARTS_PER_DEAL = 20


@dataclass(frozen=True)
class _Setup:
    """All that decides a clustering but k."""

    bags: Bags
    scaling: str
    distance: DistanceLike
    init: str
    n_init: int
    seed: int

    def matrix(self) -> Array:
        return kept_matrix(self.bags, self.scaling, self.distance)

    def runs(self, k: int) -> Runs:
        return cluster_runs(self.bags, k, self.scaling, self.distance, self.init, self.n_init, self.seed)


def quality_curves(
    bags: BagsLike,
    ks: Iterable[int],
    scaling: str = "auto",
    distance: DistanceLike = "average",
    init: str = "random",
    n_init: int = 200,
    seed: int = 0,
) -> pd.DataFrame:
    """A row per k, with the mean and the deviation (`_sd`) of the cost and the best start's silhouette.

    With classes, purity and entropy come too, and their means with shuffled labels (`_chance`).
    `like_noise` marks the highest silhouette if noise would come near it. Any cautions are in a last column.

    Args:
        bags: `Bags`, or a list of instances × features arrays.
        ks: the numbers of clusters to try.
        scaling: "auto", "min-max", "z-score" or "none".
        distance: a distance's name, or a function of two bags.
        init: "random", "partition" or "k-medoids++".
        n_init: the number of starts for each k.
        seed: the seed of the starts and of the shuffled labels.

    Example:
        >>> import milviz
        >>> bags = [[[0]], [[1]], [[2]], [[10]], [[11]], [[13]]]
        >>> milviz.quality_curves(bags, [1, 2], "none")["cost"].round(2).tolist()
        [31.0, 5.0]
    """
    bags, ks = as_bags(bags), list(ks) if isinstance(ks, Iterable) else []
    if not ks:
        raise InputError("ks must list one value of k or more, as range(2, 10) does.")
    for k in ks:
        require_settings(len(bags), k, init, n_init)
    require_number("seed", seed, Integral, 0)
    setup = _Setup(bags, scaling, distance, init, n_init, seed)
    classes = pd.factorize(np.asarray(bags.labels))[0] if len(bags.classes) else None
    rows = []
    with shared_work():
        _matrix = setup.matrix()  # held, so that even one too large for the cache is computed once
        for done, k in enumerate(ks):
            report("Clustering for each k", done / len(ks))
            rows.append(_quality_at(setup, int(k), classes))
        curves = pd.DataFrame(rows).assign(like_noise=False)
        if curves["silhouette"].max() > LEAST_SILHOUETTE:
            top = int(curves["silhouette"].argmax())
            curves.loc[top, "like_noise"] = _like_noise(setup, int(ks[top]))
        return with_cautions(curves, [*data_cautions(bags), *distance_cautions(bags, scaling, distance)])


@shared
def _quality_at(setup: _Setup, k: int, classes: Array | None) -> dict[str, float]:
    runs, matrix, order = setup.runs(k), setup.matrix(), bag_order(setup.bags)
    row = {"k": k, "cost": runs.costs.mean(), "cost_sd": runs.costs.std()}
    row["silhouette"] = silhouette(matrix, best_labels(matrix, runs, order))
    if classes is None:
        return row
    labelled = order[classes[order] >= 0]
    known, clusters = classes[labelled], runs.labels[:, labelled]
    shuffled = np.random.default_rng([setup.seed, 1]).permuted(np.tile(known, (setup.n_init, 1)), axis=1)
    by_chance = purities_and_entropies(shuffled, clusters)
    for name, values in purities_and_entropies(known, clusters).items():
        row |= {name: values.mean(), f"{name}_sd": values.std(), f"{name}_chance": by_chance[name].mean()}
    return row


@shared
def _like_noise(setup: _Setup, k: int) -> bool:
    bags, matrix, order = setup.bags, setup.matrix(), bag_order(setup.bags)
    labels = best_labels(matrix, setup.runs(k), order)
    some = order[:MOST_COMPARED]
    if like_noise(matrix[np.ix_(some, some)], labels[some]):
        return True
    # Stray instances and unequal bag sizes make weak clusters by themselves, in whichever bags they fall.
    reached = silhouette(matrix, labels)
    fitting = bags.sizes[some].cumsum().searchsorted(_MOST_INSTANCES_DEALT)
    sample = bags.subset(some[: max(k + 2, fitting)])
    # Dealing out bags of one instance would give the same bags again.
    if reached > _STRONG or sample.sizes.mean() < 2:
        return False
    scaled = fit_scaling(bags, setup.scaling).transform(sample)
    dealt = max(_dealt_again(scaled, k, setup.distance, seed) for seed in range(_DEALS))
    return reached < dealt + _LEAD_OVER_DEALS


def _dealt_again(scaled: Bags, k: int, distance: DistanceLike, seed: int) -> float:
    """The silhouette once the instances are dealt at random into bags of the same sizes."""
    rows = np.random.default_rng(seed).permutation(row_order(scaled.instances))
    matrix = bag_distances(scaled.replace(instances=scaled.instances[rows]), distance=distance)
    return silhouette(matrix, best_labels(matrix, k_medoids(matrix, k, n_init=_STARTS_PER_DEAL)))


def against_bands(curves: pd.DataFrame, bands: pd.DataFrame = MUSK1_BANDS) -> pd.DataFrame:
    """A row per reference point that the curves cover: our mean, the band, and whether it is inside.

    Args:
        curves: from `quality_curves`, for bags with classes.
        bands: columns `k`, `purity`, `purity_sd`, `entropy` and `entropy_sd`; by default Zhang and Zhou's
            (2009) for Musk1.

    Example:
        >>> import milviz
        >>> curves = milviz.quality_curves(milviz.load_sample("musk1"), [5], "min-max", init="partition")
        >>> milviz.against_bands(curves)[["measure", "inside"]].to_dict("list")
        {'measure': ['purity', 'entropy'], 'inside': [True, True]}
    """
    if "purity" not in curves:
        raise InputError(
            "The bands are for purity and entropy, and these curves come from bags without classes."
        )
    ours = {row["k"]: row for row in curves.to_dict("records")}
    rows = [
        (name, int(band["k"]), ours[band["k"]][name], band[name], band[f"{name}_sd"])
        for name in ("purity", "entropy")
        for band in bands.to_dict("records")
        if band["k"] in ours and pd.notna(band[name])
    ]
    table = pd.DataFrame(rows, columns=["measure", "k", "ours", "reference", "deviation"])
    return table.assign(inside=(table["ours"] - table["reference"]).abs() <= table["deviation"])
