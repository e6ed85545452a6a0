"""Bag statistics: forget the instances, and keep each feature's mean, minimum and maximum."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin, clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.preprocessing import StandardScaler
from sklearn.utils.metaestimators import available_if

from milviz.bags import Array, BagsLike
from milviz.estimator import BagClassifier, BagEstimator, training_labels
from milviz.predict.bartmip import _adapt, _learner_has
from milviz.predict.learners import make_learner


class _StatisticsLearner(BagEstimator):
    def __init__(self, estimator: Any = None, *, scaling: str = "auto", random_state: int | None = 0) -> None:
        self.estimator = estimator
        self.scaling = scaling
        self.random_state = random_state

    def _new_learner(self, n_bags: int, regression: bool) -> Any:
        learner = make_learner(regression=regression) if self.estimator is None else clone(self.estimator)
        _adapt(learner, n_bags, self.random_state)
        return learner

    def transform(self, X: BagsLike) -> Array:
        """The table that the learner sees: every feature's mean, then the minima, then the maxima."""
        bags = self._matched(X)
        scaled = self.scaling_.transform(bags)
        return np.array([np.hstack([bag.mean(0, np.float64), bag.min(0), bag.max(0)]) for bag in scaled])


class BagStatistics(BagClassifier, _StatisticsLearner):
    """Classify a bag by the mean, minimum and maximum of each feature.

    Args:
        estimator: any scikit-learn classifier; by default the one that `BARTMIP` uses.
        scaling: "auto", "min-max", "z-score" or "none".
        random_state: the seed of a learner that has none.
    """

    def fit(self, X: BagsLike, y: ArrayLike | None = None) -> Self:
        bags = self._learn_features(X)
        codes = self._learn_classes(bags, y)
        self.estimator_ = self._new_learner(len(bags), regression=False).fit(self.transform(bags), codes)
        return self

    def predict(self, X: BagsLike) -> Array:
        table = self.transform(X)
        return self.classes_[self.estimator_.predict(table)]

    @available_if(_learner_has("decision_function"))
    def decision_function(self, X: BagsLike) -> Array:
        table = self.transform(X)
        return self.estimator_.decision_function(table)

    @available_if(_learner_has("predict_proba"))
    def predict_proba(self, X: BagsLike) -> Array:
        table = self.transform(X)
        return self.estimator_.predict_proba(table)


class BagStatisticsRegressor(RegressorMixin, _StatisticsLearner):
    """`BagStatistics` for real-valued labels, which the learner sees standardised."""

    def fit(self, X: BagsLike, y: ArrayLike | None = None) -> Self:
        bags = self._learn_features(X)
        learner = self._new_learner(len(bags), regression=True)
        self.estimator_ = TransformedTargetRegressor(learner, transformer=StandardScaler())
        self.estimator_.fit(self.transform(bags), training_labels(bags, y).astype(float))
        return self

    def predict(self, X: BagsLike) -> Array:
        table = self.transform(X)
        return self.estimator_.predict(table)
