"""Nested cross-validation with the preset grid, beside the published figures."""

from collections.abc import Iterator

import numpy as np

import milviz
from benchmarks.accuracy import shuffles
from benchmarks.data import STANDARD, load, title
from benchmarks.tables import Row, Table, percent
from milviz.datasets.published import PUBLISHED

_FURTHER = ("Musk1, 20 label shuffles", "their best cell", "LJ-160, R²", "squared error")
_HEADER = ("nested, 10 × 10-fold", *map(title, STANDARD), "mean", *_FURTHER)
_BEST_PUBLISHED = 2


def _on_shuffled_labels() -> Row:
    """The nested score, and that of the cell which looks best."""
    models = milviz.grid_cells(milviz.BARTMIP(), milviz.preset_grid()) | {-1: milviz.TunedBARTMIP()}
    runs = [milviz.compare(models, bags) for bags in shuffles("musk1")]
    nested = np.mean([run.pop(-1).score for run in runs])
    best = np.mean([max(result.score for result in run.values()) for run in runs])
    return percent(float(nested)), percent(float(best))


def _regression() -> Row:
    result = milviz.evaluate(milviz.TunedBARTMIP(milviz.BARTMIPRegressor()), load("lj-160"))
    return f"{result.score:.3f}", f"{result.scores()['squared error']:.4f}"


def _with_mean(scores: list[float]) -> Row:
    return [percent(score) for score in (*scores, float(np.mean(scores)))]


def _published_row(method: str) -> Row:
    scores = [PUBLISHED[method][name] / 100 for name in STANDARD]
    return f"{method}, published", *_with_mean(scores), *("" for _ in _FURTHER)


def tables() -> Iterator[Table]:
    datasets = [load(name) for name in STANDARD]
    scores = [
        milviz.evaluate(milviz.TunedBARTMIP(), bags, milviz.Protocol(10, 10)).score for bags in datasets
    ]
    ours = ("`TunedBARTMIP()`", *_with_mean(scores), *_on_shuffled_labels(), *_regression())
    ranked = sorted(PUBLISHED, key=lambda method: -round(sum(PUBLISHED[method].values()), 1))
    published = [_published_row(method) for method in ranked]
    yield Table(_HEADER, [ours, *published[:_BEST_PUBLISHED]])
    yield Table(_HEADER, published[_BEST_PUBLISHED:], is_detail=True)
