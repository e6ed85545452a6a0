"""Choose a method's settings by cross-validation within the training bags."""

import time
from collections.abc import Callable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone, is_regressor
from sklearn.metrics import accuracy_score, r2_score
from sklearn.model_selection import ParameterGrid
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from milviz.bags import Array, Bags, BagsLike, as_bags, names_features
from milviz.base import MetaEstimator, class_scores, training_labels, training_quantities, with_known_params
from milviz.distances.matrices import expecting, needed_by
from milviz.distances.table import DistanceLike, find_distance
from milviz.errors import InputError, require_estimator, require_number
from milviz.evaluation.planning import Folds, ProtocolLike, plan, settle
from milviz.evaluation.protocols import Protocol
from milviz.evaluation.validation import evaluations, fit_copy
from milviz.predict.bartmip import BARTMIP
from milviz.predict.learners import make_learner
from milviz.predict.methods import METHODS, Method
from milviz.runtime.cache import shared_work
from milviz.runtime.threads import single_threaded_blas

Grid = Mapping[str, Sequence[Any]]
INNER_FOLDS = 5
PRESET_BLEND = 0.2
# An inner fold trains on this share of the outer fold's bags, and is that much quicker.
_INNER_SHARE = 1 - 1 / INNER_FOLDS
# Inner scores that agree to this many decimals are tied, and the earlier cell wins.
_SCORE_DECIMALS = 9


def preset_grid(regression: bool = False) -> Grid:
    """The grid that `TunedBARTMIP` and the Tune page start with: the presets of BARTMIP's record.

    Args:
        regression: whether its learners are to predict quantities rather than classes.

    Example:
        >>> import milviz
        >>> {name: len(values) for name, values in milviz.preset_grid().items()}
        {'distance': 4, 'estimator': 4, 'n_clusters': 3}
    """
    grid: dict[str, Sequence[Any]] = dict(METHODS["bartmip"].grid())
    # Whole learners, so that other kinds of learner can be listed beside them.
    strengths = grid.pop("estimator__C")
    grid["estimator"] = [make_learner(regression=regression, C=strength) for strength in strengths]
    return dict(sorted(grid.items()))


def preset_for(estimator: Any) -> Grid:
    """The presets of the estimator's record in `METHODS`, less those of a learner that it does not use."""
    method, usual = _record_of(estimator)
    grid = method.grid()
    # By their reprs, which show every setting that was changed: estimators have no equality.
    has_own_learner = repr(_learner(estimator)) != repr(_learner(usual))
    if has_own_learner:
        grid = {name: values for name, values in grid.items() if name.split("__")[0] != "estimator"}
    if not grid:
        around = " around a learner of your own" if has_own_learner and method.grid() else ""
        raise InputError(f"{method.title} has no preset to tune{around}: give a grid, or use it as it is.")
    return grid


def _record_of(estimator: Any) -> tuple[Method, Any]:
    """The record whose estimator is most like this one, and that estimator."""
    given, found = estimator.get_params(deep=False), []
    for method in METHODS.values():
        for build in filter(None, (method.classifier, method.regressor)):
            usual = build()
            if isinstance(estimator, type(usual)):
                settings = usual.get_params(deep=False).items()
                changes = sum(repr(given.get(name)) != repr(value) for name, value in settings)
                is_variant = build is not type(usual)  # which loses a tie to the plain method
                found.append(((changes, is_variant), method, usual))
    if not found:
        raise InputError(
            f"There is no preset for {type(estimator).__name__}: "
            "give a grid, with a list of values for each parameter to vary."
        )
    return min(found, key=lambda each: each[0])[1:]


def _learner(estimator: Any) -> Any:
    """The base learner of a method that has one, else None."""
    return estimator._inner() if isinstance(estimator, MetaEstimator) else None


def grid_cells(estimator: Any, grid: Grid) -> dict[int, Any]:
    """An estimator for each cell, numbered in the order of scikit-learn's `ParameterGrid`.

    Args:
        estimator: the estimator of which each cell is a changed copy.
        grid: a list of values for each of the parameters to vary.

    Example:
        >>> import milviz
        >>> milviz.grid_cells(milviz.BARTMIP(), {"n_clusters": [5, 10]})
        {0: BARTMIP(n_clusters=5), 1: BARTMIP(n_clusters=10)}
    """
    require_estimator("estimator", estimator)
    try:
        cells = ParameterGrid(dict(grid))
        return {at: clone(estimator).set_params(**clone(cell, safe=False)) for at, cell in enumerate(cells)}
    except (AttributeError, TypeError, ValueError) as error:
        raise InputError(f"grid must hold a list of values for each parameter to vary. {error}") from error


@single_threaded_blas()
def estimate_seconds(cells: Mapping[int, Any], bags: Bags, protocol: ProtocolLike, nested: bool) -> float:
    """How long a grid will take, from fitting a middling cell of each kind on the first fold."""
    splits = plan(bags, protocol)[1]
    training = bags.subset(splits[0][0])
    kinds: dict[tuple[type, type], list[Any]] = {}
    for cell in sorted(cells.values(), key=_size):
        learner = _learner(cell)
        last_step = learner[-1] if isinstance(learner, Pipeline) else learner
        kinds.setdefault((type(cell), type(last_step)), []).append(cell)
    scalings = {getattr(cell, "scaling", None) for cell in cells.values()}
    per_fold = len(scalings) * _matrix_seconds(needed_by(cells.values()), training)
    with shared_work():
        for alike in kinds.values():
            per_fold += _cell_seconds(alike[len(alike) // 2], training) * len(alike)
    passes = 1 + INNER_FOLDS * _INNER_SHARE if nested else 1
    return per_fold * len(splits) * passes


def _size(cell: Any) -> tuple[float, float]:
    """The settings with which a cell's time grows."""
    return getattr(cell, "n_clusters", 0), getattr(cell, "epochs", 0)


def _cell_seconds(cell: Any, training: Bags) -> float:
    if needed_by([cell]):
        fit_copy(cell, training)  # the distances and the clustering, which the cells share
    start = time.perf_counter()
    fit_copy(cell, training).predict(training.subset([0]))
    return time.perf_counter() - start


def _matrix_seconds(distances: Sequence[DistanceLike], training: Bags) -> float:
    """The time for these distances' matrices. Those of one family share a pass."""
    passes = {record.family or record.between: record for record in map(find_distance, distances)}
    return sum(record.seconds(training) for record in passes.values())


def _members_have_probabilities(search: "Tuned") -> bool:
    members = getattr(search, "estimators_", [search.estimator])
    return all(hasattr(member, "predict_proba") for member in members)


class Tuned(MetaEstimator):
    """A method with its settings chosen by an inner search. Cross-validating it gives the nested score.

    The search goes by accuracy, by balanced accuracy on imbalanced data, or by R².

    Args:
        estimator: any classifier or regressor of bags.
        grid: lists of values for that estimator's parameters; by default the preset of its method.
            The preset leaves a base learner of your own as it is.
        blend: the share of the cells, best first, whose scores are averaged; 0 for the best alone.
            Inner scores are noisy, so a blend usually predicts better than their winner.
        cv: the number of inner folds, a `Protocol`, a scikit-learn splitter or a list of splits.
            Each fold refits everything, the scaling included.
        random_state: the seed of the inner folds and of every cell.

    Attributes:
        best_params_, best_estimator_: the winning cell, and it refitted on all the training bags.
        estimators_: the cells in the blend, refitted, best first.
        best_score_: its inner score, which is optimistic.
        cv_results_: each cell's `params` and `mean_test_score`.

    Example:
        >>> import milviz
        >>> model = milviz.Tuned(milviz.MIGraph(), {"gamma": [0.001, 2]}, cv=3)
        >>> model.fit(milviz.load_sample("musk1")).best_params_
        {'gamma': 2}
    """

    estimators_: list[Any]
    classes_: Array

    def __init__(
        self,
        estimator: Any,
        grid: Grid | None = None,
        *,
        blend: float = PRESET_BLEND,
        cv: Folds = INNER_FOLDS,
        random_state: int = 0,
    ) -> None:
        self.estimator = estimator
        self.grid = grid
        self.blend = blend
        self.cv = cv
        self.random_state = random_state

    def _default_estimator(self) -> Any:
        raise InputError("estimator must be the method to tune, as in Tuned(milviz.MILES()).")

    def _preset(self) -> Grid:
        return preset_for(self._inner())

    @property
    def positive(self) -> Any:
        """The positive class that the estimator was told, so that the search is scored on it too."""
        return getattr(self.estimator, "positive", None)

    def fit(self, X: BagsLike, y: ArrayLike | None = None, groups: ArrayLike | None = None) -> Self:
        """Search, then refit the best cells. `y` and `groups` stand in for the bags' own."""
        require_estimator("estimator", self._inner())
        require_number("blend", self.blend, Real, 0, 1)
        if not isinstance(self.random_state, Integral | None):
            raise InputError(f"random_state must be a whole number or None; got {self.random_state!r}.")
        bags = self._labelled(as_bags(X), y, groups)
        grid = self.grid or self._preset()
        cells = grid_cells(with_known_params(clone(self._inner()), random_state=self.random_state), grid)
        # As a list, so that the cells match the features of later bags by position, as they would alone.
        training = bags if names_features(X, bags) else list(bags)
        with shared_work():
            results = dict(evaluations(cells, bags, self._folds(bags), scored=False))
            scores = np.array([results[index].score for index in cells])
            ranked = np.argsort(-scores.round(_SCORE_DECIMALS), kind="stable")
            blended = [cells[index] for index in ranked[: max(1, round(self.blend * len(cells)))]]
            with expecting(needed_by(blended)):
                self.estimators_ = [cell.fit(training, bags.labels) for cell in blended]
        params = list(ParameterGrid(dict(grid)))
        self.cv_results_ = {"params": params, "mean_test_score": scores}
        self.best_params_, self.best_score_ = params[ranked[0]], float(scores[ranked[0]])
        self.best_estimator_ = self.estimators_[0]
        self.cautions_ = getattr(self.best_estimator_, "cautions_", [])
        self.n_features_in_ = bags.n_features
        if not bags.quantities:
            self.classes_ = self.best_estimator_.classes_
        return self

    def _labelled(self, bags: Bags, y: ArrayLike | None, groups: ArrayLike | None) -> Bags:
        regression = is_regressor(self)
        labels = training_quantities(bags, y) if regression else training_labels(bags, y)
        groups = bags.groups if groups is None else groups
        return bags.replace(labels=labels, quantities=regression, groups=groups)

    def _folds(self, bags: Bags) -> ProtocolLike:
        if self.cv is None or isinstance(self.cv, Bags):
            raise InputError(f"cv must be a number of folds, a Protocol or a splitter; got {self.cv!r}.")
        if isinstance(self.cv, str) and self.cv == "loo":
            return Protocol("loo")
        if isinstance(self.cv, Integral):
            require_number("cv", self.cv, Integral, 2)
            return Protocol(int(self.cv), seed=self.random_state)
        return settle(bags, self.cv, "cv")

    def _blended(self, answer: Callable[[Any], Array]) -> Array:
        check_is_fitted(self)
        with shared_work(), expecting(needed_by(self.estimators_)):
            return np.mean([answer(model) for model in self.estimators_], axis=0)

    def predict(self, X: BagsLike) -> Array:
        if is_regressor(self):
            return self._blended(lambda model: model.predict(X))
        best = self._blended(lambda model: class_scores(model, X)).argmax(axis=1)
        return self.classes_[best]

    @available_if(lambda self: not is_regressor(self))
    def decision_function(self, X: BagsLike) -> Array:
        """The mean of the members' decision values, or of their probabilities where they have none."""
        scores = self._blended(lambda model: class_scores(model, X))
        return (scores[:, 1] - scores[:, 0]) / 2 if scores.shape[1] == 2 else scores

    @available_if(_members_have_probabilities)
    def predict_proba(self, X: BagsLike) -> Array:
        """The mean of the members' probabilities."""
        return self._blended(lambda model: model.predict_proba(X))

    def score(self, X: BagsLike, y: ArrayLike) -> float:
        measure = r2_score if is_regressor(self) else accuracy_score
        return float(measure(y, self.predict(X)))

    def __sklearn_tags__(self) -> Tags:
        return get_tags(self._inner())


class TunedBARTMIP(Tuned):
    """`Tuned` for BARTMIP, with `preset_grid()` as its preset.

    Args:
        estimator: `BARTMIP()` by default; give `BARTMIPRegressor()` for real-valued labels.
        grid: lists of values for that estimator's parameters. The preset lists its own learners;
            `Tuned` keeps the estimator's.
        blend, cv, random_state: as in `Tuned`.

    Example:
        >>> import milviz
        >>> model = milviz.TunedBARTMIP(grid={"n_clusters": [1, 40]}, cv=3)
        >>> model.fit(milviz.load_sample("musk1")).best_params_
        {'n_clusters': 40}
    """

    def __init__(
        self,
        estimator: Any = None,
        grid: Grid | None = None,
        *,
        blend: float = PRESET_BLEND,
        cv: Folds = INNER_FOLDS,
        random_state: int = 0,
    ) -> None:
        super().__init__(estimator, grid, blend=blend, cv=cv, random_state=random_state)

    def _default_estimator(self) -> BARTMIP:
        return BARTMIP()

    def _preset(self) -> Grid:
        return preset_grid(is_regressor(self))
