"""Held-out predictions, and the scores that follow from them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from sklearn import metrics

from milviz.bags import Array, Task


@dataclass(frozen=True)
class FoldResult:
    test: Array  # positions among the scored bags
    n_train: int
    predicted: Array
    scores: Array | None  # test bags × classes
    seconds: float
    chosen: dict[str, Any] | None = None  # what an inner search picked


@dataclass(frozen=True)
class Evaluation:
    """One method's predictions on held-out bags. Scores pool the predictions of all folds."""

    ids: Array
    labels: Array
    classes: Array
    positive: Any
    task: Task
    metric: str  # the headline: "accuracy", "balanced accuracy" or "R²"
    usual_label: Any  # the dataset's most common class, or its mean label
    n_folds: int  # planned; `folds` has fewer while a run is under way
    folds: tuple[FoldResult, ...] = ()

    @property
    def complete(self) -> bool:
        return len(self.folds) == self.n_folds

    @property
    def seconds(self) -> float:
        return sum(fold.seconds for fold in self.folds)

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
        return float((np.bincount(self.fold_of, gains * weights) / np.bincount(self.fold_of, weights)).std())

    def scores(self) -> dict[str, float]:
        """Every score that suits the task. With many classes, F1 and AUC are means over the classes."""
        if self.task == "regression":
            errors = self.predicted - self.truth
            squared, absolute = float(np.mean(errors**2)), float(np.abs(errors).mean())
            return {"R²": self.score, "squared error": squared, "absolute error": absolute}
        targets = [self.positive] if self.task == "binary" else self.classes
        f1, auc = [], []
        for name in targets:
            real, claimed = self.truth == name, self.predicted == name
            if real.any():
                f1.append(2 * (real & claimed).sum() / (real.sum() + claimed.sum()))
            if real.any() and not real.all():
                auc.append(metrics.roc_auc_score(real, self.score_for(name)))
        return {name: self._mean(self.predicted, name) for name in ("accuracy", "balanced accuracy")} | {
            "F1": float(np.mean(f1)) if f1 else np.nan,
            "AUC": float(np.mean(auc)) if auc else np.nan,
        }

    def score_for(self, name: Any) -> Array:
        return self.class_scores[:, self.classes.tolist().index(name)]

    def confusion(self) -> Array:
        """Counts, with the true classes as rows."""
        count = len(self.classes)
        true, claimed = (self.classes.searchsorted(values) for values in (self.truth, self.predicted))
        return np.bincount(true * count + claimed, minlength=count**2).reshape(count, count)

    def errors(self) -> Array:
        """For each bag, its share of wrong predictions, or its mean absolute error; NaN if never tested."""
        wrong = (
            np.abs(self.predicted - self.truth) if self.task == "regression" else self.predicted != self.truth
        )
        times = np.bincount(self.tested, minlength=len(self.ids))
        return np.bincount(self.tested, wrong, len(self.ids)) / np.where(times, times, np.nan)

    def predictions(self) -> pd.DataFrame:
        table = {"fold": self.fold_of + 1, "bag": self.ids[self.tested], "label": self.truth}
        table["predicted"] = self.predicted
        return pd.DataFrame(table | {f"score for {name}": self.score_for(name) for name in self.classes})

    def _error(self, terms: Array) -> tuple[float, int]:
        """The standard error of a mean of per-prediction terms, and its degrees of freedom.

        Folds share training bags, so their scores agree more than independent ones would; the variance is
        widened as by Nadeau and Bengio (2003). A single test set has independent bags instead.
        """
        if self.n_folds == 1:
            values, overlap = terms, 0.0
        else:
            values = np.bincount(self.fold_of, terms) / np.bincount(self.fold_of)
            overlap = len(terms) / sum(fold.n_train for fold in self.folds)
        if len(values) < 2:
            return np.nan, 1
        return float(np.sqrt(values.var(ddof=1) * (1 / len(values) + overlap))), len(values) - 1

    @cached_property
    def _terms(self) -> Array:
        gains, weights = self._gains(self.predicted, self.metric)
        return (gains - self.score) * weights + self.score

    def interval(self) -> tuple[float, float]:
        """A 95 % interval for the headline score."""
        error, freedom = self._error(self._terms)
        half = error * stats.t.ppf(0.975, freedom)
        floor = -np.inf if self.task == "regression" else 0
        return float(np.maximum(self.score - half, floor)), float(np.minimum(self.score + half, 1))

    def p_value(self, other: "Evaluation") -> float:
        """The two-sided corrected t-test that this method and another, on the same folds, score alike."""
        if not np.array_equal(self.tested, other.tested):
            return np.nan
        error, freedom = self._error(self._terms - other._terms)
        gap = abs(self.score - other.score)
        return float(gap < 1e-12) if error < 1e-12 else float(2 * stats.t.sf(gap / error, freedom))


def leaderboard(results: dict[str, Evaluation]) -> pd.DataFrame:
    """A row per method, best first, with its interval and its test against the best."""
    ranked = sorted(results.items(), key=lambda item: (not item[1].complete, -item[1].score))
    rows = [
        {"method": name, "score": result.score}
        | dict(zip(("low", "high"), result.interval(), strict=True))
        | {"p against best": result.p_value(ranked[0][1]) if rank else np.nan}
        | result.scores()
        | {"seconds": result.seconds, "folds": len(result.folds)}
        for rank, (name, result) in enumerate(ranked)
    ]
    return pd.DataFrame(rows)


def always_wrong(results: dict[str, Evaluation]) -> Array:
    """Which bags every method gets wrong every time."""
    return np.all([result.errors() == 1 for result in results.values()], axis=0)
