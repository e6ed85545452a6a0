"""BARTMIP: describe each bag by its distances to BAMIC's medoids, then use an ordinary learner."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin, clone
from sklearn.utils.metaestimators import available_if

from milviz.bags import Array, Bags, BagsLike
from milviz.cluster.runs import cluster_runs, distance_matrix
from milviz.distances import scaled_distances
from milviz.errors import InputError
from milviz.estimator import BagClassifier, BagEstimator, training_labels
from milviz.options import DEFAULT_MEDOID_SHARE, DISTANCES
from milviz.predict.learners import make_learner
from milviz.runtime.cache import shared_work

# From this share of the training bags on, new bags are measured against all of them: it costs little
# more, and in a grid that one matrix then serves every set of medoids.
_MEASURE_ALL_FROM = 0.1


class _MedoidLearner(BagEstimator):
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

    def _fit_learner(self, bags: Bags, target: Array, regression: bool) -> Self:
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
        self.medoid_indices_ = np.concatenate(list(self._medoids.values()))
        self.medoid_distances_ = np.repeat(list(self._medoids), k)
        self._measure_all = len(self.medoid_indices_) >= _MEASURE_ALL_FROM * len(bags)
        self._reference = bags if self._measure_all else bags.subset(self.medoid_indices_)
        self.training_features_ = self._table(matrices, self.medoid_indices_)
        self.estimator_ = (
            make_learner(regression=regression) if self.estimator is None else clone(self.estimator)
        )
        _adapt(self.estimator_, len(bags), self.random_state)
        self.estimator_.fit(self.training_features_, target)
        return self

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


def _adapt(learner: Any, n_bags: int, seed: int | None) -> None:
    """Seed a learner that has no seed, and ask for no more neighbours than there are bags."""
    for step in [step for _, step in getattr(learner, "steps", [])] or [learner]:
        if getattr(step, "random_state", 0) is None:
            step.random_state = seed
        if (getattr(step, "n_neighbors", 0) or 0) > n_bags:
            step.n_neighbors = n_bags


def _learner_has(method: str) -> Callable[[Any], bool]:
    def check(model: Any) -> bool:
        learner = getattr(model, "estimator_", model.estimator)
        return hasattr(make_learner() if learner is None else learner, method)

    return check


class BARTMIP(BagClassifier, _MedoidLearner):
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
    """

    def fit(self, X: BagsLike, y: ArrayLike | None = None) -> Self:
        with shared_work():
            bags = self._learn_features(X)
            return self._fit_learner(bags, self._learn_classes(bags, y), regression=False)

    def predict(self, X: BagsLike) -> Array:
        features = self.transform(X)
        return self.classes_[self.estimator_.predict(features)]

    @available_if(_learner_has("decision_function"))
    def decision_function(self, X: BagsLike) -> Array:
        features = self.transform(X)
        return self.estimator_.decision_function(features)

    @available_if(_learner_has("predict_proba"))
    def predict_proba(self, X: BagsLike) -> Array:
        features = self.transform(X)
        return self.estimator_.predict_proba(features)


class BARTMIPRegressor(RegressorMixin, _MedoidLearner):
    """`BARTMIP` for real-valued labels; by default with an RBF support vector regressor.

    The learner sees standardised labels, so the result does not depend on their units.
    """

    def fit(self, X: BagsLike, y: ArrayLike | None = None) -> Self:
        with shared_work():
            bags = self._learn_features(X)
            target = training_labels(bags, y).astype(float)
            self.label_mean_, self.label_unit_ = target.mean(), target.std() or 1.0
            # Rounded, since solvers and trees turn last-digit differences into other models.
            standard = ((target - self.label_mean_) / self.label_unit_).round(8)
            return self._fit_learner(bags, standard, regression=True)

    def predict(self, X: BagsLike) -> Array:
        features = self.transform(X)
        return self.estimator_.predict(features) * self.label_unit_ + self.label_mean_
