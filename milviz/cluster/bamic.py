"""BAMIC as a scikit-learn estimator."""

from typing import Self

from sklearn.base import ClusterMixin, TransformerMixin

from milviz.bags import Array, BagsLike
from milviz.base import BagEstimator
from milviz.cluster.medoids import Start, steps_from
from milviz.cluster.runs import cluster_runs
from milviz.distances.matrices import distance_cautions, kept_matrix, scaled_matrices
from milviz.prepare.concerns import data_cautions
from milviz.prepare.order import bag_order
from milviz.runtime.cache import shared_work


class BAMIC(ClusterMixin, TransformerMixin, BagEstimator):
    """k-medoids on the distances between bags (Zhang and Zhou, 2009).

    Args:
        n_clusters: k.
        distance: "average", "maximal" or "minimal".
        scaling: "auto", "min-max", "z-score" or "none".
        init: "random", "partition", "k-medoids++", or the positions of k bags.
        n_init: how many starts to try; the one with the least cost is kept.
        random_state: the seed of the starts.

    Attributes:
        labels_: each training bag's cluster.
        medoid_indices_: each cluster's medoid, as a position among the training bags.
        inertia_: the cost, which sums each bag's distance to its medoid.
        history_: every `Step` of the run that was kept.
        cautions_: what is amiss with the bags or with the distance.
    """

    def __init__(
        self,
        n_clusters: int = 5,
        *,
        distance: str = "average",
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

    def fit(self, X: BagsLike, y: object = None) -> Self:
        with shared_work():
            bags = self._learn_features(X)
            matrix = kept_matrix(bags, self.scaling, self.distance)
            runs = cluster_runs(
                bags, self.n_clusters, self.scaling, self.distance, self.init, self.n_init, self.random_state
            )
            self.history_ = steps_from(matrix, runs.starts[runs.best], bag_order(bags))
            self.cautions_ = [*data_cautions(bags), *distance_cautions(bags, self.scaling, self.distance)]
        last = self.history_[-1]
        self.labels_, self.medoid_indices_, self.inertia_ = last.labels, last.medoids, last.cost
        self.medoids_ = bags.subset(last.medoids)
        return self

    def transform(self, X: BagsLike) -> Array:
        """Each bag's distance to each medoid."""
        bags = self._matched(X)
        return scaled_matrices(self.scaling_, bags, self.medoids_, [self.distance])[0].astype(float)

    def predict(self, X: BagsLike) -> Array:
        """Each bag's nearest medoid."""
        return self.transform(X).argmin(axis=1)

    def score(self, X: BagsLike, y: object = None) -> float:
        """Minus the cost of these bags, so that higher is better."""
        return -float(self.transform(X).min(axis=1).sum())
