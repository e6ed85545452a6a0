"""How often RPCL finds the true number of clusters."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from benchmarks.tables import Table, percent, speed_row, speed_table
from benchmarks.timing import seconds
from milviz import RPCL, noisy_blobs, rpcl_experiment
from milviz.cluster.rpcl_experiment import EXPERIMENTS, SEEDS, SURPLUS_UNITS, VARIANTS

BLOB_COUNTS = range(2, 7)
_DIMENSIONS, _REAL = (2, 5), ("iris", "wine")


def _found(density: str, n_blobs: int, n_dims: int) -> float:
    """Each seed draws its own blobs. The defaults were chosen on seeds from 1000."""
    counts = [
        RPCL(n_blobs + surplus, density, random_state=seed)
        .fit(noisy_blobs(n_blobs, n_dims, seed)[0])
        .n_clusters_
        for surplus, seed in product(SURPLUS_UNITS, range(SEEDS))
    ]
    return counts.count(n_blobs) / len(counts)


def tables() -> Iterator[Table]:
    real = [rpcl_experiment(data).set_index("variant") for data in _REAL]
    rows, details = [], []
    for density, variant in VARIANTS.items():
        row = [variant]
        for n_dims in _DIMENSIONS:
            found = [_found(density, count, n_dims) for count in BLOB_COUNTS]
            row.append(percent(float(np.mean(found))))
            details.append([variant, str(n_dims), *map(percent, found)])
        for results in real:
            count, clusters, rand = results.loc[variant, ["true count %", "clusters", "adjusted Rand"]]
            row += [f"{count:.0f}", f"{clusters:.1f}", f"{rand:.2f}"]
        rows.append(row)
    header = ["RPCL finds the count", *(f"{n_dims}-D blobs" for n_dims in _DIMENSIONS)]
    for data in _REAL:
        header += [EXPERIMENTS[data], "its clusters", "its adjusted Rand"]
    yield Table(header, rows)
    yield Table(["RPCL", "dimensions", *(f"{count} blobs" for count in BLOB_COUNTS)], details, is_detail=True)
    points = np.random.default_rng(0).normal(size=(5000, 10))
    taken = seconds(lambda: RPCL(10).fit(points))
    yield speed_table([speed_row("rpcl", "RPCL, 10 units on 5,000 × 10", taken)])
