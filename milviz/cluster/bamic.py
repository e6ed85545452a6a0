"""BAMIC as a scikit-learn estimator."""

from typing import Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from milviz.bags import Array, BagsLike
from milviz.base import BagEstimator
from milviz.cautions import Caution
from milviz.cluster.medoids import Runs, Start, k_medoids, require_settings, steps_from
from milviz.cluster.runs import cluster_runs
from milviz.distances.matrices import distance_cautions, kept_matrix, scaled_matrices
from milviz.distances.precomputed import new_by_training, square_matrix
from milviz.distances.table import DistanceLike, find_distance
from milviz.prepare.concerns import data_cautions
from milviz.prepare.order import bag_order, row_order
from milviz.runtime.cache import shared_work


class BAMIC(ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin, BagEstimator):
    """k-medoids on the distances between bags (Zhang and Zhou, 2009).

    Args:
        n_clusters: k.
        distance: a distance's name, such as "average", "maximal" or "minimal"; a symmetric function of two
            scaled bags; or "precomputed". Then `fit` takes a square matrix of distances in place of the
            bags, and the other methods a new bags × training bags matrix.
        scaling: "auto", "min-max", "z-score" or "none". A precomputed matrix is not scaled.
        init: "random", "partition", "k-medoids++", or the positions of k bags.
        n_init: how many starts to try; the one with the least cost is kept.
        random_state: the seed of the starts.

    Attributes:
        labels_: each training bag's cluster.
        medoid_indices_: each cluster's medoid, as a position among the training bags.
        medoids_: those bags, unless the distances were precomputed.
        inertia_: the cost, which sums each bag's distance to its medoid.
        history_: every `Step` of the run that was kept.
        cautions_: what is amiss with the bags or with the distance.

    Example:
        >>> import milviz
        >>> bags = [[[0], [1]], [[1]], [[1], [2]], [[10]], [[10], [12]], [[12]]]
        >>> model = milviz.BAMIC(2, init=[0, 1]).fit(bags)
        >>> model.labels_.tolist(), model.predict([[[11]]]).tolist()
        ([0, 0, 0, 1, 1, 1], [1])
        >>> matrix = milviz.bag_distances(bags)
        >>> milviz.BAMIC(2, distance="precomputed", init=[0, 1]).fit(matrix).medoid_indices_.tolist()
        [1, 4]
    """

    def __init__(
        self,
        n_clusters: int = 5,
        *,
        distance: DistanceLike = "average",
        scaling: str = "auto",
        init: Start = "random",
        n_init: int = 1,
        random_state: int | None = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.distance = distance
        self.scaling = scaling
        self.init = init
        self.n_init = n_init
        self.random_state = random_state

    @property
    def _is_precomputed(self) -> bool:
        return isinstance(self.distance, str) and self.distance == "precomputed"

    def fit(self, X: BagsLike, y: object = None) -> Self:
        self._distance = self.distance  # a later `set_params` must not change what was fitted
        if self._is_precomputed:
            self._fit_matrix(square_matrix(X))
        else:
            with shared_work():
                self._fit_bags(X)
        return self

    def _fit_bags(self, X: BagsLike) -> None:
        find_distance(self.distance, also=["precomputed"])
        bags = self._learn_features(X)
        require_settings(len(bags), self.n_clusters, self.init, self.n_init)  # before the long wait
        matrix = kept_matrix(bags, self.scaling, self.distance)
        runs = cluster_runs(
            bags, self.n_clusters, self.scaling, self.distance, self.init, self.n_init, self.random_state
        )
        self._keep_best(runs, matrix, bag_order(bags))
        self.medoids_ = bags.subset(self.medoid_indices_)
        self.cautions_: list[Caution] = [
            *data_cautions(bags),
            *distance_cautions(bags, self.scaling, self.distance),
        ]

    def _fit_matrix(self, matrix: Array) -> None:
        # Two numbers per bag that are the same however the bags are listed.
        order = row_order(np.column_stack([matrix.max(axis=1), matrix.sum(axis=1, dtype=np.float64)]))
        runs = k_medoids(matrix, self.n_clusters, self.init, self.n_init, self.random_state, order)
        self._keep_best(runs, matrix, order)
        self.n_features_in_, self.cautions_ = len(matrix), []

    def _keep_best(self, runs: Runs, matrix: Array, order: Array) -> None:
        self.history_ = steps_from(matrix, runs.starts[runs.best], order)
        last = self.history_[-1]
        self.labels_, self.medoid_indices_, self.inertia_ = last.labels, last.medoids, last.cost

    @property
    def _n_features_out(self) -> int:
        return len(self.medoid_indices_)

    def _to_medoids(self, X: BagsLike) -> Array:
        check_is_fitted(self)
        if self._distance == "precomputed":
            return new_by_training(X, len(self.labels_))[:, self.medoid_indices_].astype(float)
        bags = self._matched(X)
        return scaled_matrices(self.scaling_, bags, self.medoids_, [self._distance])[0].astype(float)

    def transform(self, X: BagsLike) -> Array:
        """Each bag's distance to each medoid."""
        return self._to_medoids(X)

    def predict(self, X: BagsLike) -> Array:
        """Each bag's nearest medoid."""
        return self._to_medoids(X).argmin(axis=1)

    def score(self, X: BagsLike, y: object = None) -> float:
        """Minus the cost of these bags, so that higher is better."""
        return -float(self._to_medoids(X).min(axis=1).sum())

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        # With `pairwise`, cross-validation cuts a matrix by its columns as well as its rows.
        tags.input_tags.pairwise = tags.input_tags.two_d_array = self._is_precomputed
        return tags
