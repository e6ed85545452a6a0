"""How often RPCL finds the true number of clusters. Run with `python -m benchmarks.rpcl`."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from benchmarks.timing import Row, seconds
from milviz import RPCL, noisy_blobs, rpcl_experiment
from milviz.cluster.rpcl_experiment import EXPERIMENTS, SEEDS, SURPLUS_UNITS, VARIANTS

BLOB_COUNTS = range(2, 7)


def _found(density: str, n_blobs: int, n_dims: int) -> float:
    """Each seed draws its own blobs. The defaults were chosen on seeds from 1000."""
    counts = [
        RPCL(n_blobs + surplus, density, random_state=seed)
        .fit(noisy_blobs(n_blobs, n_dims, seed)[0])
        .n_clusters_
        for surplus, seed in product(SURPLUS_UNITS, range(SEEDS))
    ]
    return 100 * counts.count(n_blobs) / len(counts)


def rows() -> Iterator[Row]:
    for n_dims in (2, 5):
        shares = {density: [_found(density, count, n_dims) for count in BLOB_COUNTS] for density in VARIANTS}
        for density, found in shares.items():
            each = ", ".join(f"{share:.0f}" for share in found)
            judged = density == "auto"
            yield (
                f"RPCL, {VARIANTS[density].lower()}: true count of 2 to 6 noisy blobs in {n_dims}-D",
                f"{np.mean(found):.1f} % ({each})",
                "≥ 90 %, and ≥ the original" if judged else "reported",
                not judged or sum(found) >= max(90 * len(found), sum(shares["none"])),
            )
    for data in ("iris", "wine"):
        for row in rpcl_experiment(data).to_dict("records"):
            figure = (
                f"{row['true count %']:.0f} % ({row['clusters']:.1f} clusters, "
                f"adjusted Rand {row['adjusted Rand']:.2f})"
            )
            yield (
                f"RPCL, {row['variant'].lower()}: true count on {EXPERIMENTS[data]}",
                figure,
                "reported",
                True,
            )
    points = np.random.default_rng(0).normal(size=(5000, 10))
    taken = seconds(lambda: RPCL(10).fit(points))
    yield "RPCL, 10 units on 5,000 points in 10-D", f"{taken:.2f} s", "reported", True
