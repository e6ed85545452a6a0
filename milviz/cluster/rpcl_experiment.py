"""The experiment of Xie, Guo, Xie and Gao (2012): how often each RPCL variant finds the true count."""

import time
from itertools import product
from numbers import Integral

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from sklearn.datasets import load_iris, load_wine
from sklearn.metrics import adjusted_rand_score, pair_confusion_matrix
from sklearn.preprocessing import minmax_scale

from milviz.bags import Array
from milviz.cluster.rpcl import DENSITIES, RPCL
from milviz.cluster.seeds import generator
from milviz.errors import require_number, require_option
from milviz.runtime.progress import stage
from milviz.runtime.threads import single_threaded_blas

EXPERIMENTS = {"blobs": "Four noisy blobs", "iris": "Iris", "wine": "Wine"}
VARIANTS = dict(zip(DENSITIES, ("Original", "Radius density", "Parameter-free density"), strict=True))
SURPLUS_UNITS = range(1, 6)
SEEDS = 20
_BLOB_POINTS = 120
_NOISE_SHARE = 0.15
_LEAST_GAP = 8
_ROOM_PER_BLOB = 1.5 * _LEAST_GAP  # along each axis of the cube in which the centres are drawn
_CUBE_GROWTH = 1.001
_MOST_BLOBS = 1000
_MOST_DIMENSIONS = 1000


def noisy_blobs(n_blobs: int, n_dims: int = 2, seed: int | None = 0) -> tuple[Array, Array]:
    """Points and labels: unit-variance Gaussian blobs of 120 points, their centres at least 8 apart.

    Another 15 % of points, labelled −1, are uniform over the box that holds the blobs.

    Args:
        n_blobs: the number of blobs.
        n_dims: the number of dimensions.
        seed: the seed of the centres and the points.

    Example:
        >>> import milviz
        >>> points, labels = milviz.noisy_blobs(2)
        >>> points.shape, int((labels == -1).sum())
        ((276, 2), 36)
    """
    require_number("n_blobs", n_blobs, Integral, 1, _MOST_BLOBS)
    require_number("n_dims", n_dims, Integral, 1, _MOST_DIMENSIONS)
    random = generator(seed)
    side = _ROOM_PER_BLOB * n_blobs ** (1 / n_dims)
    centres = random.uniform(0, side, (1, n_dims))
    while len(centres) < n_blobs:
        drawn = random.uniform(0, side, (1, n_dims))
        if cdist(drawn, centres).min() >= _LEAST_GAP:
            centres = np.vstack([centres, drawn])
        else:
            side *= _CUBE_GROWTH  # a crowded cube grows, so the loop always ends
    labels = np.repeat(np.arange(n_blobs), _BLOB_POINTS)
    points = centres[labels] + random.normal(size=(len(labels), n_dims))
    noise = random.uniform(points.min(0), points.max(0), (round(_NOISE_SHARE * len(labels)), n_dims))
    return np.vstack([points, noise]), np.concatenate([labels, np.full(len(noise), -1)])


def measure_run(model: RPCL, X: Array, y: Array) -> dict[str, float]:
    """Fit `model` and score it. Noise points are fitted, and left out of the error and the indices."""
    start = time.perf_counter()
    model.fit(X)
    seconds = time.perf_counter() - start
    truth, found = y[y >= 0], model.labels_[y >= 0]
    pairs = pair_confusion_matrix(truth, found)
    return {
        "true count %": 100.0 if model.n_clusters_ == len(np.unique(truth)) else 0.0,
        "clusters": model.n_clusters_,
        "squared error": np.square(X[y >= 0] - model.cluster_centers_[found]).sum(),
        "seconds": seconds,
        "Rand": pairs.trace() / pairs.sum(),
        "Jaccard": pairs[1, 1] / (pairs.sum() - pairs[0, 0]),
        "adjusted Rand": adjusted_rand_score(truth, found),
    }


def rpcl_experiment(data: str = "blobs", seed: int = 0) -> pd.DataFrame:
    """One row per variant, with each measure's mean over 100 runs: 1 to 5 surplus units × 20 seeds.

    Args:
        data: "blobs" (`noisy_blobs(4, seed=seed)`), or "iris" or "wine", which are min-max scaled.
        seed: decides the blobs, and which 20 seeds the runs have.

    Example:
        >>> import milviz
        >>> milviz.rpcl_experiment("iris")["variant"].tolist()
        ['Original', 'Radius density', 'Parameter-free density']
    """
    require_option("data", data, EXPERIMENTS)
    require_number("seed", seed, Integral, 0)
    if data == "blobs":
        X, y = noisy_blobs(4, seed=seed)
    else:
        X, y = (load_iris if data == "iris" else load_wine)(return_X_y=True)
        X = minmax_scale(X)
    runs = list(product(VARIANTS, SURPLUS_UNITS, range(seed * SEEDS, (seed + 1) * SEEDS)))
    rows = []
    with single_threaded_blas():
        RPCL(epochs=1).fit(X)  # so that the first variant's time holds no compilation
        for done, (density, surplus, run_seed) in enumerate(runs):
            model = RPCL(int(y.max()) + 1 + surplus, density, random_state=run_seed)
            with stage("Running the experiment", done / len(runs), 1 / len(runs)):
                rows.append({"variant": VARIANTS[density], **measure_run(model, X, y)})
    return pd.DataFrame(rows).groupby("variant", sort=False, as_index=False).mean()
