"""Choose BARTMIP's settings by cross-validation within the training bags."""

import time
from collections.abc import Callable, Mapping, Sequence
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone, is_regressor
from sklearn.metrics import accuracy_score, r2_score
from sklearn.model_selection import ParameterGrid
from sklearn.utils import Tags, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from milviz.bags import Array, Bags, BagsLike, as_bags
from milviz.base import class_scores, training_labels
from milviz.distances.matrices import expecting, needed_by
from milviz.distances.tiles import distance_seconds
from milviz.errors import require_number
from milviz.evaluation.protocols import Protocol
from milviz.evaluation.validation import evaluations, fit_copy, plan
from milviz.predict.bartmip import BARTMIP, PRESET_DISTANCES, PRESET_SHARES
from milviz.predict.learners import LEARNERS, make_learner
from milviz.runtime.cache import shared_work

Grid = Mapping[str, Sequence[Any]]
INNER_FOLDS = 5
PRESET_BLEND = 0.2


def preset_grid(regression: bool = False) -> Grid:
    strengths = LEARNERS["rbf-svm"].parameters["C"].preset
    return {
        "distance": PRESET_DISTANCES,
        "estimator": [make_learner(regression=regression, C=strength) for strength in strengths],
        "n_clusters": PRESET_SHARES,
    }


def grid_cells(estimator: Any, grid: Grid) -> dict[int, Any]:
    """An estimator for each cell, numbered in the order of scikit-learn's `ParameterGrid`."""
    return {
        index: clone(estimator).set_params(**clone(cell, safe=False))
        for index, cell in enumerate(ParameterGrid(dict(grid)))
    }


def estimate_seconds(cells: Mapping[int, Any], bags: Bags, protocol: Protocol | Bags, nested: bool) -> float:
    """How long a grid will take, from fitting a middling cell of each learner on the first fold."""
    splits = plan(bags, protocol)[1]
    training = bags.subset(splits[0][0])
    kinds: dict[type, list[Any]] = {}
    for cell in sorted(cells.values(), key=lambda cell: cell.n_clusters):
        kinds.setdefault(type(getattr(cell.estimator, "_final_estimator", cell.estimator)), []).append(cell)
    per_fold = len({cell.scaling for cell in cells.values()}) * distance_seconds(training)
    for alike in kinds.values():
        middle = alike[len(alike) // 2]
        fit_copy(middle, training)  # the distances and the clustering, which the cells share
        start = time.perf_counter()
        fit_copy(middle, training).predict(training.subset([0]))
        per_fold += (time.perf_counter() - start) * len(alike)
    return per_fold * len(splits) * (1 + nested * INNER_FOLDS * 0.8)


class TunedBARTMIP(BaseEstimator):
    """BARTMIP with its settings chosen by an inner search. Cross-validating it gives the nested score.

    The search goes by accuracy, by balanced accuracy on imbalanced data, or by R².

    Args:
        estimator: `BARTMIP()` by default; give `BARTMIPRegressor()` for real-valued labels.
        grid: lists of values for that estimator's parameters; by default the preset of the Tune page.
        blend: the share of the cells, best first, whose scores are averaged; 0 for the best alone.
            Inner scores are noisy, so a blend usually predicts better than their winner.
        cv: the number of inner folds, or a `Protocol`. Each refits the scaling and the medoids.
        random_state: the seed of the inner folds and of every cell.

    Attributes:
        best_params_, best_estimator_: the winning cell, and it refitted on all the training bags.
        estimators_: the cells in the blend, refitted, best first.
        best_score_: its inner score, which is optimistic.
        cv_results_: each cell's `params` and `mean_test_score`.
    """

    def __init__(
        self,
        estimator: Any = None,
        grid: Grid | None = None,
        *,
        blend: float = PRESET_BLEND,
        cv: int | Protocol = INNER_FOLDS,
        random_state: int = 0,
    ) -> None:
        self.estimator = estimator
        self.grid = grid
        self.blend = blend
        self.cv = cv
        self.random_state = random_state

    def _base(self) -> Any:
        return BARTMIP() if self.estimator is None else self.estimator

    def fit(self, X: BagsLike, y: ArrayLike | None = None, groups: ArrayLike | None = None) -> Self:
        require_number("blend", self.blend, Real, 0, 1)
        bags, regression = as_bags(X), is_regressor(self._base())
        labels = training_labels(bags, y)
        bags = bags.replace(
            labels=labels, quantities=regression, groups=bags.groups if groups is None else groups
        )
        grid = self.grid or preset_grid(regression)
        cells = grid_cells(clone(self._base()).set_params(random_state=self.random_state), grid)
        protocol = self.cv if isinstance(self.cv, Protocol) else Protocol(self.cv, seed=self.random_state)
        with shared_work():
            results = dict(evaluations(cells, bags, protocol, scored=False))
            scores = np.array([results[index].score for index in cells])
            ranked = np.argsort(-scores.round(9), kind="stable")[: max(1, round(self.blend * len(cells)))]
            with expecting(needed_by(cells[index] for index in ranked)):
                self.estimators_ = [cells[index].fit(X, labels) for index in ranked]
        best, self.best_estimator_ = ranked[0], self.estimators_[0]
        self.cautions_ = self.best_estimator_.cautions_
        params = list(ParameterGrid(dict(grid)))
        self.cv_results_ = {"params": params, "mean_test_score": scores}
        self.best_params_, self.best_score_ = params[best], float(scores[best])
        if not regression:
            self.classes_ = self.best_estimator_.classes_
        return self

    def _blended(self, answer: Callable[[Any], Array]) -> Array:
        check_is_fitted(self)
        with shared_work(), expecting(needed_by(self.estimators_)):
            return np.mean([answer(model) for model in self.estimators_], axis=0)

    def predict(self, X: BagsLike) -> Array:
        if is_regressor(self):
            return self._blended(lambda model: model.predict(X))
        best = self._blended(lambda model: class_scores(model, X)).argmax(axis=1)
        return self.classes_[best]

    @available_if(lambda self: not is_regressor(self._base()))
    def decision_function(self, X: BagsLike) -> Array:
        """The mean of the learners' decision values, or of their probabilities where they have none."""
        scores = self._blended(lambda model: class_scores(model, X))
        return (scores[:, 1] - scores[:, 0]) / 2 if scores.shape[1] == 2 else scores

    def score(self, X: BagsLike, y: ArrayLike) -> float:
        return float((r2_score if is_regressor(self) else accuracy_score)(y, self.predict(X)))

    def __sklearn_tags__(self) -> Tags:
        return get_tags(self._base())
