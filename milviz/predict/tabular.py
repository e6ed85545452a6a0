"""Methods that turn each bag into one row of a table, and leave the rest to an ordinary learner."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin, RegressorMixin, TransformerMixin, clone
from sklearn.pipeline import Pipeline
from sklearn.utils.metaestimators import available_if

from milviz.bags import Array, Bags, BagsLike
from milviz.base import BagClassifier, BagEstimator, MetaEstimator, training_quantities
from milviz.errors import InputError, require_estimator
from milviz.predict.learners import make_learner
from milviz.prepare.order import bag_order
from milviz.runtime.cache import shared_work

# Labels are rounded to this, since solvers and trees turn last-digit differences into other models.
_LABEL_DECIMALS = 8


class TableLearner(TransformerMixin, MetaEstimator, BagEstimator):
    """A subclass gives `transform` and `get_feature_names_out`, and perhaps `_learn_table`."""

    random_state: int | None

    def transform(self, X: BagsLike) -> Array:
        raise NotImplementedError

    def _learner_input(self, X: BagsLike) -> Array:
        return np.asarray(self.transform(X))  # which `set_output` can turn into a data frame

    def _learn_table(self, bags: Bags) -> Array:
        """Return the training bags' table."""
        return self._learner_input(bags)

    def _default_estimator(self) -> Any:
        return make_learner(regression=isinstance(self, RegressorMixin))

    def _new_learner(self, n_bags: int) -> Any:
        if self.estimator is None:
            learner = self._default_estimator()
        else:
            require_estimator("estimator", self.estimator)
            learner = clone(self.estimator)
        steps = [step for _, step in learner.steps] if isinstance(learner, Pipeline) else [learner]
        other_kind = ClassifierMixin if isinstance(self, RegressorMixin) else RegressorMixin
        if isinstance(steps[-1], other_kind):
            raise InputError(
                f"estimator cannot be {type(steps[-1]).__name__} in {type(self).__name__}: "
                "one predicts classes and the other quantities."
            )
        for step in steps:
            if hasattr(step, "random_state") and step.random_state is None:
                step.random_state = self.random_state
            if isinstance(getattr(step, "n_neighbors", None), int | np.integer):
                step.n_neighbors = min(step.n_neighbors, n_bags)
            # By default an SVM settles a tied vote by the classes' order, against its own scores.
            if hasattr(step, "break_ties"):
                step.decision_function_shape, step.break_ties = "ovr", True
        return learner

    def _fit_learner(self, bags: Bags, target: Array) -> Self:
        learner = self._new_learner(len(bags))
        self.training_features_ = self._learn_table(bags)
        order = bag_order(bags)
        try:
            self.estimator_ = learner.fit(self.training_features_[order], target[order])
        except ValueError as error:
            raise InputError(f"The estimator could not be fitted: {error}") from error
        return self


def _learner_has(method: str) -> Callable[[Any], bool]:
    def check(model: Any) -> bool:
        return hasattr(model.estimator_ if hasattr(model, "estimator_") else model._inner(), method)

    return check


class TableClassifier(BagClassifier, TableLearner):
    def fit(self, X: BagsLike, y: ArrayLike | None = None) -> Self:
        with shared_work():
            bags = self._learn_features(X)
            return self._fit_learner(bags, self._learn_classes(bags, y))

    def predict(self, X: BagsLike) -> Array:
        table = self._learner_input(X)
        return self.classes_[self.estimator_.predict(table)]

    @available_if(_learner_has("decision_function"))
    def decision_function(self, X: BagsLike) -> Array:
        table = self._learner_input(X)
        return self.estimator_.decision_function(table)

    @available_if(_learner_has("predict_proba"))
    def predict_proba(self, X: BagsLike) -> Array:
        table = self._learner_input(X)
        return self.estimator_.predict_proba(table)


class TableRegressor(RegressorMixin, TableLearner):
    """The learner sees standardised labels, so the result does not depend on their units."""

    def fit(self, X: BagsLike, y: ArrayLike | None = None) -> Self:
        with shared_work():
            bags = self._learn_features(X)
            target = training_quantities(bags, y)
            self.label_mean_, self.label_unit_ = target.mean(), target.std() or 1.0
            standard = (target - self.label_mean_) / self.label_unit_
            return self._fit_learner(bags, standard.round(_LABEL_DECIMALS))

    def predict(self, X: BagsLike) -> Array:
        table = self._learner_input(X)
        return self.estimator_.predict(table) * self.label_unit_ + self.label_mean_
