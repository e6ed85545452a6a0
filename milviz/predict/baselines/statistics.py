"""Bag statistics: forget the instances, and keep each feature's mean, minimum and maximum."""

from typing import Any

import numpy as np

from milviz.bags import Array, BagsLike
from milviz.predict.tabular import TableClassifier, TableLearner, TableRegressor


class _StatisticsLearner(TableLearner):
    def __init__(self, estimator: Any = None, *, scaling: str = "auto", random_state: int | None = 0) -> None:
        self.estimator = estimator
        self.scaling = scaling
        self.random_state = random_state

    def transform(self, X: BagsLike) -> Array:
        """The table that the learner sees: every feature's mean, then the minima, then the maxima."""
        bags = self._matched(X)
        scaled = self.scaling_.transform(bags)
        return np.array([np.hstack([bag.mean(0, np.float64), bag.min(0), bag.max(0)]) for bag in scaled])


class BagStatistics(TableClassifier, _StatisticsLearner):
    """Classify a bag by the mean, minimum and maximum of each feature.

    Args:
        estimator: any scikit-learn classifier; by default the one that `BARTMIP` uses.
        scaling: "auto", "min-max", "z-score" or "none".
        random_state: the seed of a learner that has none.
    """


class BagStatisticsRegressor(TableRegressor, _StatisticsLearner):
    """`BagStatistics` for real-valued labels, which the learner sees standardised."""
