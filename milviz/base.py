"""What every estimator on bags has in common."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from milviz.bags import Array, Bags, BagsLike, as_bags
from milviz.errors import InputError
from milviz.prepare.matching import align_features
from milviz.prepare.scaling import fit_scaling


class BagEstimator(BaseEstimator):
    """Takes `Bags` or a list of arrays. `fit` learns `scaling_`; later bags are matched by feature name."""

    scaling: str

    def _learn_features(self, X: BagsLike) -> Bags:
        """Start `fit`: returns the training bags, unscaled."""
        bags = as_bags(X)
        self.scaling_ = fit_scaling(bags, self.scaling)
        self.n_features_in_ = bags.n_features
        self._feature_names = bags.feature_names if isinstance(X, Bags) else None
        return bags

    def _matched(self, X: BagsLike) -> Bags:
        """Start `predict`: returns the bags with the training features, unscaled."""
        check_is_fitted(self)
        if isinstance(X, Bags) and self._feature_names:
            return align_features(X, self._feature_names)
        return as_bags(X)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        return tags


class BagClassifier(ClassifierMixin, BagEstimator):
    def _learn_classes(self, bags: Bags, y: ArrayLike | None) -> Array:
        """Set `classes_`, and return each bag's position in it."""
        self.classes_, codes = np.unique(training_labels(bags, y), return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("All the training bags have one class; a classifier needs two or more.")
        if (
            self.classes_.dtype.kind == "f"
            and (self.classes_ % 1).any()
            and len(self.classes_) > len(bags) / 2
        ):
            raise InputError("These labels are quantities, not classes: use BARTMIPRegressor.")
        return codes


def training_labels(bags: Bags, y: ArrayLike | None) -> Array:
    """`y`, or else the bags' own labels; every bag must have one."""
    known = bags if y is None else bags.replace(labels=np.asarray(y))
    if known.labels is None:
        raise InputError("These bags have no labels to learn from.")
    if not known.labelled.all():
        raise InputError(f"{(~known.labelled).sum()} bags have no label: use bags.subset(bags.labelled).")
    return known.labels


def class_scores(model: Any, X: Any) -> Array:
    """A classifier's score for each of its classes, one column each; higher means more likely."""
    if not hasattr(model, "decision_function"):
        return model.predict_proba(X)
    scores = model.decision_function(X)
    return np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
