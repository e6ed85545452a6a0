"""Nested cross-validation with the preset grid, beside the published figures."""

from collections.abc import Iterator

import numpy as np

import milviz
from benchmarks.accuracy import shuffles
from benchmarks.data import load
from benchmarks.timing import Row, at_least
from milviz.datasets.published import PUBLISHED


def rows() -> Iterator[Row]:
    models = milviz.grid_cells(milviz.BARTMIP(), milviz.preset_grid()) | {-1: milviz.TunedBARTMIP()}
    runs = [milviz.compare(models, bags) for bags in shuffles("musk1")]
    nested = 100 * np.mean([run.pop(-1).score for run in runs])
    best = 100 * np.mean([max(result.score for result in run.values()) for run in runs])
    measured, met = (
        f"nested {nested:.1f} %, best cell {best:.1f} %",
        bool(abs(nested - 50) <= 4 and best > 54),
    )
    yield "Musk1, 20 label shuffles", measured, "46 to 54 %; above", met

    result = milviz.evaluate(milviz.TunedBARTMIP(milviz.BARTMIPRegressor()), load("lj-160"))
    error = result.scores()["squared error"]
    yield (
        "LJ-160.166.1, nested squared error",
        f"{error:.4f} (R² {result.score:.3f})",
        "≤ 0.006",
        error <= 0.006,
    )

    scores = []
    for name in ("musk1", "musk2", "elephant", "fox", "tiger"):
        scores.append(100 * milviz.evaluate(milviz.TunedBARTMIP(), load(name), milviz.Protocol(10, 10)).score)
        published = ", ".join(f"{method} {figures[name]}" for method, figures in PUBLISHED.items())
        yield (
            f"{name}, nested 10 × 10-fold",
            f"**{scores[-1]:.1f} %** (published: {published})",
            "reported",
            True,
        )
    yield at_least("Mean of the five, against the best published mean", float(np.mean(scores)), 82.9, "%")
    yield at_least("Mean of the five, against our goal", float(np.mean(scores)), 86, "%")
