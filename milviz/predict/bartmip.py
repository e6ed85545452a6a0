"""BARTMIP: describe each bag by its distances to BAMIC's medoids, then use an ordinary learner."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from milviz.bags import Array, Bags, BagsLike
from milviz.cluster.medoids import require_settings
from milviz.cluster.runs import cluster_runs
from milviz.distances.matrices import distance_cautions, scaled_matrices
from milviz.distances.table import HAUSDORFF, DistanceLike, distance_name, find_distance
from milviz.errors import InputError
from milviz.predict.tabular import TableClassifier, TableLearner, TableRegressor

DEFAULT_MEDOID_SHARE = 0.6
MEDOID_SHARES = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)
PRESET_SHARES = (0.2, 0.5, 1.0)
PRESET_DISTANCES = (*HAUSDORFF, "all")
# From this share of the training bags on, new bags are measured against all of them: it costs little
# more, and in a grid that one matrix then serves every set of medoids.
_MEASURE_ALL_FROM = 0.1


class _MedoidLearner(TableLearner):
    def __init__(
        self,
        estimator: Any = None,
        n_clusters: int | float = DEFAULT_MEDOID_SHARE,
        *,
        distance: DistanceLike = "average",
        scaling: str = "auto",
        random_state: int | None = 0,
    ) -> None:
        self.estimator = estimator
        self.n_clusters = n_clusters
        self.distance = distance
        self.scaling = scaling
        self.random_state = random_state

    def distances_needed(self) -> list[DistanceLike]:
        """So that models which are scored together can share one pass over the instances."""
        is_all = isinstance(self.distance, str) and self.distance == "all"
        return list(HAUSDORFF) if is_all else [self.distance]

    def _learn_table(self, bags: Bags) -> Array:
        k = medoid_count(self.n_clusters, len(bags))
        distances = self.distances_needed()
        find_distance(distances[0], also=["all"])
        require_settings(len(bags), k, "random", 1)  # before the long wait
        matrices = scaled_matrices(self.scaling_, bags, None, distances)
        self.distances_ = {distance_name(distance): distance for distance in distances}
        self.units_ = dict.fromkeys(self.distances_, 1.0)
        if len(distances) > 1:  # side by side, the variant with the largest numbers would drown the others
            for name, matrix in zip(self.distances_, matrices, strict=True):
                self.units_[name] = float(matrix.std() or 1)
        runs = [cluster_runs(bags, k, self.scaling, each, seed=self.random_state) for each in distances]
        self.medoid_indices_ = np.concatenate([run.medoids[0] for run in runs])
        self._medoid_ids = bags.ids[self.medoid_indices_]
        self.medoid_distances_ = np.repeat(list(self.distances_), k)
        # Among all three, one variant of no use does no harm.
        self.cautions_ = distance_cautions(bags, self.scaling, distances[0])
        if len(self.medoid_indices_) >= _MEASURE_ALL_FROM * len(bags):
            self._reference, self._columns = bags, self.medoid_indices_
        else:
            self._reference = bags.subset(self.medoid_indices_)
            self._columns = np.arange(len(self.medoid_indices_))
        return self._table(matrices, self.medoid_indices_)

    def _table(self, matrices: list[Array], columns: Array) -> Array:
        """Each matrix's share of the columns, side by side."""
        parts = zip(matrices, columns.reshape(len(matrices), -1), self.units_.values(), strict=True)
        return np.hstack([matrix.take(own, axis=1).astype(float) / unit for matrix, own, unit in parts])

    def transform(self, X: BagsLike) -> Array:
        """The bags × medoids table that the learner sees."""
        bags = self._matched(X)
        matrices = scaled_matrices(self.scaling_, bags, self._reference, list(self.distances_.values()))
        return self._table(matrices, self._columns)

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> Array:
        """A name for each column of `transform`, such as "average distance to 12", with the bag's id."""
        check_is_fitted(self)
        columns = zip(self.medoid_distances_, self._medoid_ids, strict=True)
        return np.array([f"{distance} distance to {bag}" for distance, bag in columns], dtype=object)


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
        distance: a distance's name, such as "average", "maximal" or "minimal"; "all" for those three side
            by side; or a symmetric function of two scaled bags.
        scaling: "auto", "min-max", "z-score" or "none".
        random_state: the seed of BAMIC's start, and of a learner that has none.

    Attributes:
        medoid_indices_: the training bag behind each column of `transform`.
        medoid_distances_: the name of the distance behind each column.
        distances_, units_: by that name, the distance as it was given, and what its columns are divided by.
        estimator_: the fitted learner. Its classes are positions in `classes_`.
        cautions_: a caution if the distance is 0 for most pairs of bags.

    Example:
        >>> import milviz
        >>> bags = [[[0], [1]], [[1]], [[0], [2]], [[1], [9]], [[0], [10]], [[9]]]
        >>> model = milviz.BARTMIP().fit(bags, ["no", "no", "no", "yes", "yes", "yes"])
        >>> model.predict([[[1], [2]], [[2], [10]]]).tolist()
        ['no', 'yes']
    """


class BARTMIPRegressor(TableRegressor, _MedoidLearner):
    """`BARTMIP` for real-valued labels; by default with an RBF support vector regressor.

    Args:
        estimator: any scikit-learn regressor. It sees standardised labels.
        n_clusters: the number of medoids (an integer) or their share of the training bags (a float).
        distance: a distance's name, "all" for the three Hausdorff variants, or a function of two bags.
        scaling: "auto", "min-max", "z-score" or "none".
        random_state: the seed of BAMIC's start, and of a learner that has none.

    Example:
        >>> import milviz
        >>> bags = [[[x], [x + 1]] for x in range(20)]
        >>> model = milviz.BARTMIPRegressor().fit(bags, range(20))
        >>> round(float(model.predict([[[7], [8]]])[0]))
        7
    """
