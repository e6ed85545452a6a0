"""BARTMIP: describe each bag by its distances to BAMIC's medoids, then use an ordinary learner."""

from typing import Any

import numpy as np

from milviz.bags import Array, Bags, BagsLike
from milviz.cluster.runs import cluster_runs, distance_cautions, distance_matrix
from milviz.distances.hausdorff import scaled_distances
from milviz.distances.table import DISTANCES
from milviz.errors import InputError
from milviz.predict.tabular import TableClassifier, TableLearner, TableRegressor

DEFAULT_MEDOID_SHARE = 0.6
MEDOID_SHARES = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)
PRESET_SHARES = (0.2, 0.5, 1.0)
BARTMIP_DISTANCES = (*DISTANCES, "all")
# From this share of the training bags on, new bags are measured against all of them: it costs little
# more, and in a grid that one matrix then serves every set of medoids.
_MEASURE_ALL_FROM = 0.1


class _MedoidLearner(TableLearner):
    def __init__(
        self,
        estimator: Any = None,
        n_clusters: int | float = DEFAULT_MEDOID_SHARE,
        *,
        distance: str = "average",
        scaling: str = "auto",
        random_state: int | None = 0,
    ) -> None:
        self.estimator = estimator
        self.n_clusters = n_clusters
        self.distance = distance
        self.scaling = scaling
        self.random_state = random_state

    def _learn_table(self, bags: Bags) -> Array:
        k = medoid_count(self.n_clusters, len(bags))
        self._medoids: dict[str, Array] = {}
        self.units_: dict[str, float] = {}
        matrices = {}
        for variant in DISTANCES if self.distance == "all" else [self.distance]:
            matrices[variant] = distance_matrix(bags, self.scaling, variant)
            self._medoids[variant] = cluster_runs(
                bags, k, self.scaling, variant, seed=self.random_state
            ).medoids[0]
            # Side by side, the variant with the largest numbers would drown the others.
            self.units_[variant] = float(matrices[variant].std() or 1) if self.distance == "all" else 1.0
        # Among all three, one variant of no use does no harm.
        self.cautions_ = distance_cautions(bags, self.scaling, next(iter(matrices)))
        self.medoid_indices_ = np.concatenate(list(self._medoids.values()))
        self.medoid_distances_ = np.repeat(list(self._medoids), k)
        self._measure_all = len(self.medoid_indices_) >= _MEASURE_ALL_FROM * len(bags)
        self._reference = bags if self._measure_all else bags.subset(self.medoid_indices_)
        return self._table(matrices, self.medoid_indices_)

    def _table(self, matrices: dict[str, Array], columns: Array) -> Array:
        parts = zip(self.units_.items(), columns.reshape(len(self.units_), -1), strict=True)
        return np.hstack([matrices[name].take(at, axis=1).astype(float) / unit for (name, unit), at in parts])

    def transform(self, X: BagsLike) -> Array:
        """The bags × medoids table that the learner sees."""
        bags = self._matched(X)
        columns = self.medoid_indices_ if self._measure_all else np.arange(len(self.medoid_indices_))
        return self._table(scaled_distances(self.scaling_, bags, self._reference), columns)


def medoid_count(n_clusters: int | float, n_bags: int) -> int:
    if isinstance(n_clusters, int | np.integer):
        return int(n_clusters)
    if not isinstance(n_clusters, float | np.floating) or not 0 < n_clusters <= 1:
        raise InputError(f"n_clusters must be a count, or a share above 0 and up to 1.0; got {n_clusters!r}.")
    return max(1, round(n_clusters * n_bags))


class BARTMIP(TableClassifier, _MedoidLearner):
    """Classify bags by their distances to the training bags' medoids (Zhang and Zhou, 2009).

    Args:
        estimator: any scikit-learn classifier; by default an RBF SVM with C = 10 and balanced classes.
        n_clusters: the number of medoids (an integer) or their share of the training bags (a float).
        distance: "average", "maximal", "minimal", or "all" for the three side by side.
        scaling: "auto", "min-max", "z-score" or "none".
        random_state: the seed of BAMIC's start, and of a learner that has none.

    Attributes:
        medoid_indices_: the training bag behind each column of `transform`.
        medoid_distances_: the variant behind each column.
        estimator_: the fitted learner. Its classes are positions in `classes_`.
        cautions_: a caution if the distance is 0 for most pairs of bags.
    """


class BARTMIPRegressor(TableRegressor, _MedoidLearner):
    """`BARTMIP` for real-valued labels; by default with an RBF support vector regressor."""
