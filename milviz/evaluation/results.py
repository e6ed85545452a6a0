"""Held-out predictions, and the scores that follow from them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from sklearn import metrics

from milviz.bags import Array, Task
from milviz.cautions import Caution, with_cautions
from milviz.predict import uncertainty
from milviz.predict.metrics import format_score

# Fewer fold scores than this say too little about their own spread.
_ENOUGH_FOLDS = 10


@dataclass(frozen=True)
class FoldResult:
    test: Array  # positions among the scored bags
    n_train: int
    predicted: Array
    scores: Array | None  # test bags × classes
    seconds: float
    chosen: dict[str, Any] | None = None  # what an inner search picked
    cautions: tuple[Caution, ...] = ()  # the fitted model's own


@dataclass(frozen=True)
class Evaluation:
    """One method's predictions on held-out bags. Scores pool the predictions of all folds.

    `score`, `interval()`, `scores()`, `cautions` and `predictions()` are what most callers want.

    Attributes:
        ids, labels: those of the bags to be scored.
        classes: the sorted classes; empty for quantities.
        positive: the class that F1 and AUC are about, or None.
        task: "binary", "multiclass" or "regression".
        metric: the headline score's name: "accuracy", "balanced accuracy" or "R²".
        usual_label: the dataset's most common class, or its mean label.
        n_folds: how many folds were planned.
        folds: each fold's predictions. There are fewer than planned while a run is under way.
        units: a number per bag, equal for bags of one group and for identical bags.
        setup_cautions: the cautions about the data, and about how bags were held out.

    Example:
        >>> import milviz
        >>> result = milviz.evaluate(milviz.BARTMIP(), milviz.load_sample("musk1"))
        >>> isinstance(result, milviz.Evaluation)
        True
        >>> list(result.scores())
        ['accuracy', 'balanced accuracy', 'F1', 'AUC']
        >>> result.confusion().sum(axis=1).tolist()  # the bags of each class
        [45, 47]
    """

    ids: Array
    labels: Array
    classes: Array
    positive: Any
    task: Task
    metric: str
    usual_label: Any
    n_folds: int
    folds: tuple[FoldResult, ...] = ()
    units: Array | None = None
    setup_cautions: tuple[Caution, ...] = ()

    def __str__(self) -> str:
        return "\n".join([self.headline, *(f"Caution: {caution}" for caution in self.cautions)])

    @property
    def headline(self) -> str:
        """The headline score in words, with its interval."""
        return f"{self.metric} {format_score(self.score, self.metric)} ({self.described_interval})"

    @property
    def described_interval(self) -> str:
        low, high = self.interval()
        if np.isnan(low):
            return "too few bags for an interval"
        return f"95 % interval {format_score(low, self.metric)} to {format_score(high, self.metric)}"

    @property
    def cautions(self) -> list[Caution]:
        """All that should be said wherever this result is quoted."""
        # The folds' models differ only in their figures, so one of each kind stands for the rest.
        of_models = {caution.kind: caution for fold in self.folds[::-1] for caution in fold.cautions}
        found = [*self.setup_cautions, *of_models.values()]
        if not self.complete:
            found.append(Caution("incomplete", done=len(self.folds), total=self.n_folds))
        return found

    @property
    def complete(self) -> bool:
        return len(self.folds) == self.n_folds

    @property
    def seconds(self) -> float:
        return sum(fold.seconds for fold in self.folds)

    @property
    def repeats(self) -> int:
        """How often a bag has been tested, at most."""
        return int(np.bincount(self.tested).max())

    @cached_property
    def tested(self) -> Array:
        """The bag behind each prediction."""
        return np.concatenate([fold.test for fold in self.folds])

    @cached_property
    def truth(self) -> Array:
        return np.array(self.labels[self.tested].tolist())

    @cached_property
    def predicted(self) -> Array:
        return np.array(np.concatenate([fold.predicted for fold in self.folds]).tolist())

    @cached_property
    def class_scores(self) -> Array:
        return np.concatenate([np.asarray(fold.scores) for fold in self.folds])

    @cached_property
    def fold_of(self) -> Array:
        return np.repeat(np.arange(len(self.folds)), [len(fold.test) for fold in self.folds])

    def _gains(self, predicted: Array, metric: str) -> tuple[Array, Array]:
        """Each prediction's gain and weight; a metric is their weighted mean."""
        weights = np.ones(len(predicted))
        if metric == "R²":
            return 1 - (predicted - self.truth) ** 2 / (self.truth.var() or np.nan), weights
        if metric == "balanced accuracy":
            # Not `compute_sample_weight`, whose checks slow a search that scores hundreds of cells.
            _, codes, counts = np.unique(self.truth, return_inverse=True, return_counts=True)
            weights = len(codes) / len(counts) / counts[codes]
        return (predicted == self.truth).astype(float), weights

    def _mean(self, predicted: Array, metric: str) -> float:
        gains, weights = self._gains(predicted, metric)
        return float(gains @ weights / weights.sum())

    @cached_property
    def score(self) -> float:
        """The headline metric."""
        return self._mean(self.predicted, self.metric)

    def baseline(self, metric: str | None = None) -> float:
        """The score of always predicting the dataset's most common class, or its mean label."""
        return self._mean(np.full(len(self.truth), self.usual_label), metric or self.metric)

    def spread(self, metric: str | None = None) -> float:
        """The standard deviation of a metric over the folds."""
        gains, weights = self._gains(self.predicted, metric or self.metric)
        by_fold = np.bincount(self.fold_of, gains * weights) / np.bincount(self.fold_of, weights)
        return float(by_fold.std())

    def scores(self) -> dict[str, float]:
        """Every score that suits the task. With many classes, F1 and AUC are means over the classes."""
        if self.task == "regression":
            errors = self.predicted - self.truth
            squared, absolute = float(np.mean(errors**2)), float(np.abs(errors).mean())
            return {"R²": self.score, "squared error": squared, "absolute error": absolute}
        targets = [self.positive] if self.task == "binary" else self.classes
        tested = [name for name in targets if (self.truth == name).any()]
        return {
            "accuracy": self._mean(self.predicted, "accuracy"),
            "balanced accuracy": self._mean(self.predicted, "balanced accuracy"),
            "F1": self._f1(tested),
            "AUC": self._auc(tested),
        }

    @cached_property
    def _codes(self) -> tuple[Array, Array]:
        """The true and the predicted classes as positions, since scikit-learn refuses a class such as 0.5."""
        return self.classes.searchsorted(self.truth), self.classes.searchsorted(self.predicted)

    def _f1(self, names: list[Any]) -> float:
        if not names:
            return np.nan
        return float(metrics.f1_score(*self._codes, labels=self.classes.searchsorted(names), average="macro"))

    def _auc(self, names: list[Any]) -> float:
        if not names or len(np.unique(self.truth)) == 1:
            return np.nan
        areas = [metrics.roc_auc_score(self.truth == name, self.score_for(name)) for name in names]
        return float(np.mean(areas))

    def score_for(self, name: Any) -> Array:
        """Each prediction's score for one class."""
        return self.class_scores[:, self.classes.tolist().index(name)]

    def confusion(self) -> Array:
        """Counts, with the true classes as rows."""
        return metrics.confusion_matrix(*self._codes, labels=np.arange(len(self.classes)))

    def errors(self) -> Array:
        """For each bag, its share of wrong predictions, or its mean absolute error; NaN if never tested."""
        if self.task == "regression":
            wrong = np.abs(self.predicted - self.truth)
        else:
            wrong = self.predicted != self.truth
        times = np.bincount(self.tested, minlength=len(self.ids))
        return np.bincount(self.tested, wrong, len(self.ids)) / np.where(times, times, np.nan)

    def predictions(self) -> pd.DataFrame:
        """A row for each prediction, with its fold, its bag, the true label and the scores."""
        table = {"fold": self.fold_of + 1, "bag": self.ids[self.tested], "label": self.truth}
        table["predicted"] = self.predicted
        table |= {f"score for {name}": self.score_for(name) for name in self.classes}
        return with_cautions(pd.DataFrame(table), self.cautions)

    @cached_property
    def _unit_of(self) -> Array:
        units = self.tested if self.units is None else self.units[self.tested]
        # Within a single group, the bags are all that varies.
        return np.unique(units if np.ptp(units) else self.tested, return_inverse=True)[1]

    @property
    def _inflation(self) -> float:
        return 1.0 if self.n_folds == 1 else uncertainty.SHARED_TRAINING

    @property
    def _overlap(self) -> float:
        return len(self.tested) / sum(fold.n_train for fold in self.folds)

    @cached_property
    def _by_unit(self) -> tuple[Array, Array]:
        """Each unit's headline score, and its weight in the pooled one."""
        gains, weights = self._gains(self.predicted, self.metric)
        totals = np.bincount(self._unit_of, weights)
        return np.bincount(self._unit_of, gains * weights) / totals, totals

    @cached_property
    def _by_fold(self) -> Array:
        """Each fold's headline score, in a form that also suits a fold that lacks a class."""
        gains, weights = self._gains(self.predicted, self.metric)
        deviations = np.bincount(self.fold_of, (gains - self.score) * weights)
        return self.score + deviations / np.bincount(self.fold_of)

    def _unit_interval(self) -> tuple[float, float]:
        once = 1 / np.bincount(self.tested)[self.tested]  # a bag counts once, however often it is tested
        sizes = np.bincount(self._unit_of, once)
        if self.task != "regression":
            return uncertainty.share_interval(*self._by_unit, sizes, self._inflation)
        errors = np.bincount(self._unit_of, once * (self.predicted - self.truth) ** 2)
        spreads = np.bincount(self._unit_of, once * (self.truth - self.truth.mean()) ** 2)
        return uncertainty.r2_interval(errors, spreads, sizes, self._inflation)

    def interval(self) -> tuple[float, float]:
        """A 95 % interval for the headline score, wide enough for how both the bags and the folds vary."""
        low, high = self._unit_interval()
        if len(self.folds) >= _ENOUGH_FOLDS:
            fold_low, fold_high = uncertainty.fold_interval(self._by_fold, self._overlap)
            floor = -np.inf if self.task == "regression" else 0.0
            low, high = max(min(low, fold_low), floor), min(max(high, fold_high), 1.0)
        return low, high

    def p_value(self, other: "Evaluation") -> float:
        """The two-sided p-value that this method and another, on the same folds, score alike.

        It is the larger of a test over the bags or groups and the corrected t-test over the folds.
        """
        if not np.array_equal(self.tested, other.tested) or np.isnan(self.score - other.score):
            return np.nan
        scores, weights = self._by_unit
        p = uncertainty.paired_p(scores - other._by_unit[0], weights, self._inflation)
        if len(self.folds) >= _ENOUGH_FOLDS:
            p = max(p, uncertainty.fold_p(self._by_fold - other._by_fold, self._overlap))
        return p
