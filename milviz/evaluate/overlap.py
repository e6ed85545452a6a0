"""What makes a separate test set less of a test than it looks."""

import numpy as np
from scipy import stats

from milviz.bags import Bags
from milviz.cluster.runs import distance_matrix
from milviz.distances import scaled_distances
from milviz.embed import nearest_bags
from milviz.matching import match_features
from milviz.scaling import fit_scaling


def check_test_set(training: Bags, test: Bags) -> list[str]:
    """Sentences on bags that occur on both sides, judged by content, and on a test set of one class."""
    test = match_features(test, training)
    cautions = []
    copies = np.isin(test.contents, training.contents)
    if copies.any():
        cautions.append(f"{_some(test, copies)} also occur in the training set, so the score is too high.")
    if (alike := _look_alikes(training, test, ~copies)).any():
        cautions.append(
            f"{_some(test, alike)} lie closer to a training bag than any other training bag does, far more "
            "than chance explains. The two sets probably share objects, so this is no independent test."
        )
    if len(test.classes) == 1:
        cautions.append(
            f"All the test bags have the label {test.classes[0]}: always answering that would score 100 %."
        )
    return cautions


def _some(bags: Bags, chosen: np.ndarray) -> str:
    return f"{chosen.sum()} of the {len(bags)} test bags (such as {', '.join(bags.ids[chosen][:3])})"


def _look_alikes(training: Bags, test: Bags, considered: np.ndarray) -> np.ndarray:
    """Test bags nearer to a training bag than its own nearest neighbour, if there are too many of them."""
    if len(training) < 10 or not considered.any():
        return np.zeros(len(test), bool)
    within = distance_matrix(training)
    across = scaled_distances(fit_scaling(training), test, training)["average"]
    neighbours = nearest_bags(within, 2)
    gaps = np.take_along_axis(within, neighbours, 1)
    close = considered & (across.min(axis=1) < gaps[across.argmin(axis=1), 0])
    # The rate to expect: each training bag in turn plays the newcomer.
    usual = np.mean(
        gaps[:, 0] < gaps[neighbours[:, 0], (neighbours[neighbours[:, 0], 0] == np.arange(len(gaps))) * 1]
    )
    # Both rates are estimates, so they are compared as two samples.
    counts = [
        [close.sum(), (considered & ~close).sum()],
        np.rint([usual * len(gaps), (1 - usual) * len(gaps)]),
    ]
    return close & (stats.fisher_exact(np.array(counts, int), alternative="greater").pvalue < 0.02)
