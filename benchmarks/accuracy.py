"""BARTMIP as it comes, and the paper's bands."""

from collections.abc import Iterator

import numpy as np

import milviz
from benchmarks.data import load
from benchmarks.timing import Row, at_least
from milviz.datasets.published import MUSK1_BANDS

_FLOORS = {"musk1": 89, "musk2": 88, "elephant": 81, "corel-dogs": 78, "trec": 92, "hockey": 80}


def shuffles(name: str) -> list[milviz.Bags]:
    bags = load(name)
    labels = np.asarray(bags.labels)
    return [bags.replace(labels=np.random.default_rng(seed).permutation(labels)) for seed in range(20)]


def rows() -> Iterator[Row]:
    curves = milviz.quality_curves(load("musk1"), MUSK1_BANDS["k"], "min-max", "average", "partition", 200)
    inside = milviz.against_bands(curves)["inside"].sum()
    yield "Musk1, partition start, points inside the paper's bands", f"{inside} of 12", "12", inside == 12
    for name in ("musk1", "musk2", "elephant", "corel-dogs"):
        results = [milviz.evaluate(milviz.BARTMIP(), bags) for bags in shuffles(name)]
        mean = 100 * np.mean([result.scores()["balanced accuracy"] for result in results])
        yield (
            f"`BARTMIP()`, {name}, 20 label shuffles",
            f"{mean:.1f} %",
            "46 to 54 %",
            bool(abs(mean - 50) <= 4),
        )
    model, folds = milviz.BARTMIP(), milviz.Protocol(10, 3)
    exact = milviz.evaluate(model, load("musk2"), folds).score
    rough = {
        n: milviz.evaluate(model, milviz.summarise_bags(load("musk2"), n), folds).score for n in (5, 20, 50)
    }
    measured = (
        "; ".join(f"{n}: {100 * score:.1f} %" for n, score in rough.items()) + f"; exact: {100 * exact:.1f} %"
    )
    yield "Musk2 summarised by super-instances, 3 × 10-fold", measured, "reported", True
    for name, floor in _FLOORS.items():
        result = milviz.evaluate(model, load(name), milviz.Protocol(10, 10))
        yield at_least(f"`BARTMIP()`, {name}, {result.metric}, 10 × 10-fold", 100 * result.score, floor, "%")
