"""Citation-kNN: a bag's neighbours vote, and so do the bags that would have it as a neighbour."""

from numbers import Integral
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.class_weight import compute_sample_weight

from milviz.bags import Array, BagsLike
from milviz.base import BagClassifier
from milviz.distances.matrices import distance_cautions, kept_matrix, scaled_matrices
from milviz.errors import require_at_most, require_number
from milviz.runtime.cache import shared_work

MOST_BAGS = 10_000
# Distances within their own error of each other are tied, so that rounding never picks the voters.
_TIED = 1 + 1e-4
_CASTING_VOTE = 1e-6
_VOTE_DECIMALS = 9  # so that a draw is one whatever the order of the sum


def _kth_least(matrix: Array, k: int) -> Array:
    """For each row, the distance up to which a bag is among the k nearest."""
    if k == 0:
        return np.full(len(matrix), -np.inf)
    at = min(k, matrix.shape[1]) - 1
    return np.partition(matrix, at, axis=1)[:, at] * _TIED


class CitationKNN(BagClassifier):
    """Classify a bag by a vote under the minimal distance (Wang and Zucker, 2000).

    Every class has the same total weight, bags tied for the last place all vote, and a drawn vote goes to
    the nearest bag under the average distance.

    Args:
        references: how many of the nearest training bags vote.
        citers: a training bag also votes if the new bag would be among this many of its nearest.
        scaling: "auto", "min-max", "z-score" or "none".

    Example:
        >>> import milviz
        >>> bags = [[[0], [1]], [[1]], [[2]], [[8], [9]], [[10]], [[9]]]
        >>> model = milviz.CitationKNN(references=1, citers=1).fit(bags, ["a", "a", "a", "b", "b", "b"])
        >>> model.predict([[[1.5]], [[11]]]).tolist()
        ['a', 'b']
    """

    def __init__(self, references: int = 3, citers: int = 5, *, scaling: str = "auto") -> None:
        self.references = references
        self.citers = citers
        self.scaling = scaling

    def distances_needed(self) -> list[str]:
        """So that models which are scored together can share one pass over the instances."""
        return ["minimal", "average"]

    def fit(self, X: BagsLike, y: ArrayLike | None = None) -> Self:
        require_number("references", self.references, Integral, 1)
        require_number("citers", self.citers, Integral, 0)
        self._training = bags = self._learn_features(X)
        codes = self._learn_classes(bags, y)
        require_at_most(len(bags), MOST_BAGS, "bags for Citation-kNN", "train on a subset")
        self._ballots = np.eye(len(self.classes_))[codes] * compute_sample_weight("balanced", codes)[:, None]
        with shared_work():
            between = kept_matrix(bags, self.scaling, "minimal").copy()
            self.cautions_ = distance_cautions(bags, self.scaling, "minimal")
        np.fill_diagonal(between, np.inf)
        self._citing_within = _kth_least(between, self.citers)
        return self

    def predict_proba(self, X: BagsLike) -> Array:
        """Each class's share of the vote."""
        bags = self._matched(X)
        minimal, average = scaled_matrices(self.scaling_, bags, self._training, self.distances_needed())
        votes = (
            (minimal <= _kth_least(minimal, self.references)[:, None]) @ self._ballots
            + (minimal <= self._citing_within) @ self._ballots
            + (average <= _kth_least(average, 1)[:, None]) @ self._ballots * _CASTING_VOTE
        ).round(_VOTE_DECIMALS)
        return votes / votes.sum(axis=1, keepdims=True)

    def predict(self, X: BagsLike) -> Array:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]
