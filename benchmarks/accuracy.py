"""BARTMIP as it comes, and the paper's bands."""

from collections.abc import Iterator

import numpy as np

import milviz
from benchmarks.data import load, title
from benchmarks.tables import Row, Table, one_row, percent
from milviz.datasets.published import MUSK1_BANDS
from milviz.datasets.samples import SAMPLES

DATASETS = ("musk1", "musk2", "elephant", "corel-dogs", "trec", "hockey")
SHUFFLES = 20


def shuffles(name: str) -> list[milviz.Bags]:
    bags = load(name)
    labels = np.asarray(bags.labels)
    return [bags.replace(labels=np.random.default_rng(seed).permutation(labels)) for seed in range(SHUFFLES)]


def _on_shuffled_labels(name: str) -> str:
    results = [milviz.evaluate(milviz.BARTMIP(), bags) for bags in shuffles(name)]
    return percent(float(np.mean([result.scores()["balanced accuracy"] for result in results])))


def _score(bags: milviz.Bags, repeats: int) -> str:
    return percent(milviz.evaluate(milviz.BARTMIP(), bags, milviz.Protocol(10, repeats)).score)


def _bartmip_rows() -> Iterator[Row]:
    yield "true labels, 10 × 10-fold", *(_score(load(name), 10) for name in DATASETS)
    yield (
        f"{SHUFFLES} label shuffles",
        *(_on_shuffled_labels(name) if name in SAMPLES else "" for name in DATASETS),
    )


def tables() -> Iterator[Table]:
    musk2 = load("musk2")
    curves = milviz.quality_curves(load("musk1"), MUSK1_BANDS["k"], "min-max", "average", "partition", 200)
    yield one_row(
        {
            "BAMIC on Musk1, of the paper's 12 bands": str(milviz.against_bands(curves)["inside"].sum()),
            "BARTMIP on Musk2, 3 × 10-fold": _score(musk2, 3),
            **{f"on {n} super-instances": _score(milviz.summarise_bags(musk2, n), 3) for n in (50, 20, 5)},
        }
    )
    yield Table(("`BARTMIP()`", *map(title, DATASETS)), _bartmip_rows())
