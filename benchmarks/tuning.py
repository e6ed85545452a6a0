"""How long a grid takes, against GridSearchCV over a plain BARTMIP of our own."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC

import milviz
from benchmarks.data import load
from benchmarks.tables import Row, Table, speed_row, speed_table
from benchmarks.timing import seconds
from milviz.bags import Array

_VARIANTS, _SHARES, _STRENGTHS = (
    ("average", "maximal", "minimal"),
    (0.2, 0.4, 0.6, 0.8, 1.0),
    (1, 10, 100, 1000),
)
_GRID = dict(distance=_VARIANTS, n_clusters=_SHARES, estimator=[milviz.make_learner(C=C) for C in _STRENGTHS])


class PlainBARTMIP(ClassifierMixin, BaseEstimator):
    def __init__(self, distance: str = "average", share: float = 0.6, C: float = 1) -> None:
        self.distance, self.share, self.C = distance, share, C

    def _between(self, a: Array, b: Array) -> float:
        table = cdist(a, b)
        nearest = np.concatenate([table.min(axis=0), table.min(axis=1)])
        return float(
            getattr(nearest, {"average": "mean", "maximal": "max", "minimal": "min"}[self.distance])()
        )

    def fit(self, X: list[Array], y: Array) -> Self:
        self.scaler_ = MinMaxScaler().fit(np.vstack(X))
        bags, matrix = self._scaled(X), np.zeros((len(X), len(X)))
        for i, j in zip(*np.triu_indices(len(X), 1), strict=True):
            matrix[i, j] = matrix[j, i] = self._between(bags[i], bags[j])
        medoids: Any = np.random.default_rng(0).permutation(len(X))[: round(self.share * len(X))]
        for _ in range(100):
            labels = matrix[medoids].argmin(axis=0)
            labels[medoids] = range(len(medoids))
            clusters = [np.flatnonzero(labels == cluster) for cluster in range(len(medoids))]
            last, medoids = medoids, [at[matrix[np.ix_(at, at)].sum(axis=0).argmin()] for at in clusters]
            if np.array_equal(last, medoids):
                break
        self.medoids_ = [bags[at] for at in medoids]
        self.learner_ = SVC(C=self.C, class_weight="balanced").fit(matrix[:, medoids], y)
        self.classes_ = self.learner_.classes_
        return self

    def _scaled(self, X: list[Array]) -> list[Array]:
        return [bag * self.scaler_.scale_ + self.scaler_.min_ for bag in X]

    def predict(self, X: list[Array]) -> Array:
        return self.learner_.predict([[self._between(a, b) for b in self.medoids_] for a in self._scaled(X)])


def _rows() -> Iterator[Row]:
    musk1, musk2, cells = load("musk1"), load("musk2"), milviz.grid_cells(milviz.BARTMIP(), _GRID)
    work = f"{len(cells)} cells, 10-fold"
    yield speed_row("tuning", f"{work}, Musk1", seconds(lambda: milviz.compare(cells, musk1)))
    nested = seconds(lambda: milviz.evaluate(milviz.TunedBARTMIP(grid=_GRID), musk1))
    yield speed_row("tuning", "the same, nested", nested)
    ours = seconds(lambda: milviz.compare(cells, musk2))
    grid = dict(distance=_VARIANTS, share=_SHARES, C=_STRENGTHS)
    search = GridSearchCV(PlainBARTMIP(), grid, cv=milviz.Protocol().splits(musk2), n_jobs=2, refit=False)
    theirs = seconds(lambda: search.fit(list(musk2), musk2.labels), budget=0, least=1)
    yield speed_row("tuning", f"{work}, Musk2", ours, "our plain BARTMIP", theirs)


def tables() -> Iterator[Table]:
    yield speed_table(_rows())
