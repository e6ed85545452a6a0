"""What every estimator has in common."""

from collections.abc import Callable
from functools import cache, wraps
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from milviz.bags import Array, Bags, BagsLike, as_bags, encode_labels, names_features
from milviz.errors import LARGEST_SEED, InputError, require_number
from milviz.prepare.matching import align_features
from milviz.prepare.scaling import fit_scaling


class Estimator(BaseEstimator):
    """In every subclass, `fit` checks `random_state`, and leaves the estimator unfitted if it fails."""

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if "fit" in vars(cls):
            cls.fit = _guarded(cls.fit)

    @classmethod
    @cache
    def _get_param_names(cls) -> list[str]:
        # scikit-learn parses the signature anew for every clone, and a search makes thousands.
        return super()._get_param_names()


def _guarded(fit: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(fit)
    def guarded_fit(self: Estimator, *args: Any, **kwargs: Any) -> Any:
        try:
            seed = getattr(self, "random_state", None)
            if not isinstance(seed, np.random.RandomState | np.random.Generator | None):
                require_number("random_state", seed, Integral, 0, LARGEST_SEED)
            return fit(self, *args, **kwargs)
        except BaseException:
            # An earlier model goes too: the parameters that it reads may have been changed for this fit.
            for name in [name for name in vars(self) if name.endswith("_")]:
                delattr(self, name)
            raise

    return guarded_fit


class MetaEstimator(Estimator):
    """Has a parameter `estimator`, where None stands for `_default_estimator()`."""

    estimator: Any

    def _default_estimator(self) -> Any:
        raise NotImplementedError

    def _inner(self) -> Any:
        return self._default_estimator() if self.estimator is None else self.estimator

    def set_params(self, **params: Any) -> Self:
        """As in scikit-learn. A name such as `estimator__C` also reaches the default estimator."""
        is_default = params.get("estimator", self.estimator) is None
        if is_default and any(name.startswith("estimator__") for name in params):
            params["estimator"] = self._default_estimator()
        return super().set_params(**params)


class BagEstimator(Estimator):
    """Takes `Bags` or a list of arrays. `fit` learns `scaling_`; later bags are matched by feature name."""

    scaling: str

    def _learn_features(self, X: BagsLike) -> Bags:
        """Start `fit`: returns the training bags, unscaled."""
        bags = as_bags(X)
        self.scaling_ = fit_scaling(bags, self.scaling)
        self.n_features_in_ = bags.n_features
        self._feature_names = bags.feature_names if names_features(X, bags) else None
        return bags

    def _matched(self, X: BagsLike) -> Bags:
        """Start `predict`: returns the bags with the training features, unscaled."""
        check_is_fitted(self)
        bags = as_bags(X)
        if self._feature_names and names_features(X, bags):
            return align_features(bags, self._feature_names)
        return bags

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        return tags


class BagClassifier(ClassifierMixin, BagEstimator):
    def _learn_classes(self, bags: Bags, y: ArrayLike | None) -> Array:
        """Set `classes_`, and return each bag's position in it."""
        self.classes_, codes = encode_labels(training_labels(bags, y))
        if len(self.classes_) < 2:
            raise InputError("All the training bags have one class; a classifier needs two or more.")
        if has_fractions(self.classes_) and len(self.classes_) > len(bags) / 2:
            raise InputError(
                "These labels are quantities, not classes: use a regressor, such as AutoMILRegressor."
            )
        return codes


def with_known_params(estimator: Any, **params: Any) -> Any:
    """Set those of the parameters that the estimator has."""
    known = estimator.get_params(deep=False)
    return estimator.set_params(**{name: value for name, value in params.items() if name in known})


def has_fractions(labels: Array) -> bool:
    return labels.dtype.kind == "f" and bool((labels % 1).any())


def training_labels(bags: Bags, y: ArrayLike | None) -> Array:
    """`y`, or else the bags' own labels; every bag must have one."""
    known = bags if y is None or y is bags.labels else bags.replace(labels=y)
    if known.labels is None:
        raise InputError("These bags have no labels to learn from.")
    if not known.labelled.all():
        raise InputError(f"{(~known.labelled).sum()} bags have no label: use bags.subset(bags.labelled).")
    return known.labels


def training_quantities(bags: Bags, y: ArrayLike | None) -> Array:
    """`training_labels` for a regressor, as finite numbers."""
    labels = training_labels(bags, y)
    try:
        return np.asarray_chkfinite(labels, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"A regressor needs labels that are finite numbers: {error}") from error


def class_scores(model: Any, X: Any) -> Array:
    """A classifier's score for each of its classes, one column each; higher means more likely."""
    if not hasattr(model, "decision_function"):
        return model.predict_proba(X)
    scores = model.decision_function(X)
    return np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
