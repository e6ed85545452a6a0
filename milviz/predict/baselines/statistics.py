"""Bag statistics: forget the instances, and keep each feature's mean, minimum and maximum."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from milviz.bags import Array, Bags, BagsLike
from milviz.errors import InputError
from milviz.predict.tabular import TableClassifier, TableLearner, TableRegressor


def bag_statistics(bags: Bags) -> Array:
    return np.array([np.hstack([bag.mean(0, np.float64), bag.min(0), bag.max(0)]) for bag in bags])


class _StatisticsLearner(TableLearner):
    def __init__(self, estimator: Any = None, *, scaling: str = "auto", random_state: int | None = 0) -> None:
        self.estimator = estimator
        self.scaling = scaling
        self.random_state = random_state

    def transform(self, X: BagsLike) -> Array:
        """The table that the learner sees: every feature's mean, then the minima, then the maxima."""
        bags = self._matched(X)
        return bag_statistics(self.scaling_.transform(bags))

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> Array:
        """The names of `transform`'s columns, such as "mean x", from `input_features` or the bags' own."""
        check_is_fitted(self)
        if input_features is None:
            input_features = self._feature_names or range(1, self.n_features_in_ + 1)
        features = np.ravel(input_features)
        if len(features) != self.n_features_in_:
            raise InputError(f"input_features has {len(features)} names for {self.n_features_in_} features.")
        return np.array([f"{kind} {name}" for kind in ("mean", "min", "max") for name in features], object)


class BagStatistics(TableClassifier, _StatisticsLearner):
    """Classify a bag by the mean, minimum and maximum of each feature.

    Args:
        estimator: any scikit-learn classifier; by default an RBF SVM with C = 10 and balanced classes.
        scaling: "auto", "min-max", "z-score" or "none".
        random_state: the seed of a learner that has none.

    Example:
        >>> import milviz
        >>> bags = [[[1], [2], [6]], [[0]]]
        >>> model = milviz.BagStatistics(scaling="none").fit(bags, ["a", "b"])
        >>> model.transform(bags)[0].tolist(), model.predict(bags).tolist()
        ([3.0, 1.0, 6.0], ['a', 'b'])
    """


class BagStatisticsRegressor(TableRegressor, _StatisticsLearner):
    """Predict a bag's real-valued label from the mean, minimum and maximum of each feature.

    Args:
        estimator: any scikit-learn regressor; by default an RBF support vector regressor with C = 10.
            It sees the labels standardised.
        scaling: "auto", "min-max", "z-score" or "none".
        random_state: the seed of a learner that has none.

    Example:
        >>> import milviz
        >>> bags = [[[0], [1]], [[2], [3]], [[4], [5]]]
        >>> milviz.BagStatisticsRegressor().fit(bags, [10, 20, 30]).predict(bags).round().tolist()
        [10.0, 20.0, 30.0]
    """
