"""Methods that turn each bag into one row of a table, and leave the rest to an ordinary learner."""

from collections.abc import Callable
from typing import Any, Self

from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin, clone
from sklearn.utils.metaestimators import available_if

from milviz.bags import Array, Bags, BagsLike
from milviz.base import BagClassifier, BagEstimator, training_labels
from milviz.predict.learners import make_learner
from milviz.prepare.order import bag_order
from milviz.runtime.cache import shared_work


class TableLearner(BagEstimator):
    """A subclass gives `transform`, and `_learn_table` if the table has something to learn."""

    estimator: Any
    random_state: int | None

    def transform(self, X: BagsLike) -> Array:
        raise NotImplementedError

    def _learn_table(self, bags: Bags) -> Array:
        """Return the training bags' table."""
        return self.transform(bags)

    def _fit_learner(self, bags: Bags, target: Array, regression: bool) -> Self:
        self.training_features_ = self._learn_table(bags)
        learner = make_learner(regression=regression) if self.estimator is None else clone(self.estimator)
        for step in [step for _, step in getattr(learner, "steps", [])] or [learner]:
            if getattr(step, "random_state", 0) is None:
                step.random_state = self.random_state
            if (getattr(step, "n_neighbors", 0) or 0) > len(bags):
                step.n_neighbors = len(bags)
            # By default an SVM settles a tied vote by the classes' order, against its own scores.
            if hasattr(step, "break_ties"):
                step.decision_function_shape, step.break_ties = "ovr", True
        order = bag_order(bags)
        self.estimator_ = learner.fit(self.training_features_[order], target[order])
        return self


def _learner_has(method: str) -> Callable[[Any], bool]:
    def check(model: Any) -> bool:
        learner = getattr(model, "estimator_", model.estimator)
        return hasattr(make_learner() if learner is None else learner, method)

    return check


class TableClassifier(BagClassifier, TableLearner):
    def fit(self, X: BagsLike, y: ArrayLike | None = None) -> Self:
        with shared_work():
            bags = self._learn_features(X)
            return self._fit_learner(bags, self._learn_classes(bags, y), regression=False)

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


class TableRegressor(RegressorMixin, TableLearner):
    """The learner sees standardised labels, so the result does not depend on their units."""

    def fit(self, X: BagsLike, y: ArrayLike | None = None) -> Self:
        with shared_work():
            bags = self._learn_features(X)
            target = training_labels(bags, y).astype(float)
            self.label_mean_, self.label_unit_ = target.mean(), target.std() or 1.0
            # Rounded, since solvers and trees turn last-digit differences into other models.
            standard = ((target - self.label_mean_) / self.label_unit_).round(8)
            return self._fit_learner(bags, standard, regression=True)

    def predict(self, X: BagsLike) -> Array:
        table = self.transform(X)
        return self.estimator_.predict(table) * self.label_unit_ + self.label_mean_
