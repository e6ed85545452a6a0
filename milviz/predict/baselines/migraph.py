"""miGraph: an SVM on a bag kernel in which a clique of similar instances counts as one."""

from collections.abc import Iterator
from numbers import Real
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import TransformerMixin
from sklearn.svm import SVC
from sklearn.utils.validation import check_is_fitted

from milviz.bags import Array, Bags, BagsLike
from milviz.base import BagClassifier
from milviz.distances.tiles import TILE, Block, BlockPair, for_each_block_pair
from milviz.errors import require_at_most, require_number
from milviz.predict.common import JUST_BELOW, mean_squared_distance
from milviz.prepare.order import bag_order
from milviz.runtime.progress import report

MOST_BAGS = 10_000
MOST_INSTANCES = 100_000
# Lower exponents end as subnormal numbers, which are slow.
_LEAST_EXPONENT = -60


def instance_weights(bag: Array) -> Array:
    """1 / the instances closer to this one than the bag's mean distance, itself included; summing to 1."""
    centred = bag - bag.mean(axis=0, dtype=np.float64)
    norms = np.einsum("ij,ij->i", centred, centred)

    def lengths() -> Iterator[Array]:
        for start in range(0, len(bag), TILE):
            report("Linking instances", start / len(bag))
            rows = slice(start, start + TILE)
            squared = norms[rows, None] + norms - 2 * centred[rows] @ centred.T
            yield np.sqrt(squared.clip(0, out=squared), out=squared)

    mean = sum(strip.sum() for strip in lengths()) / max(len(bag) * (len(bag) - 1), 1)
    links = np.concatenate([(strip < mean * JUST_BELOW).sum(axis=1) for strip in lengths()])
    weights = 1 / np.maximum(links, 1)
    return weights / weights.sum()


def bag_kernel(
    left: Bags, left_weights: Array, right: Bags | None, right_weights: Array, gamma: float
) -> Array:
    """Σ u_a u_b exp(−gamma ‖a − b‖²) for each pair of bags. Without `right`, `left` against itself."""
    kernel = np.empty((len(left), len(left if right is None else right)))

    def visit(pair: BlockPair) -> None:
        total = np.zeros((len(pair.left.offsets) - 1, len(pair.right.offsets) - 1))
        for row, column, tile in pair.tiles():
            tile *= np.float32(-gamma * pair.unit**2)
            np.exp(tile.clip(_LEAST_EXPONENT, 0, out=tile), out=tile)
            by_row = _summing(pair.left, left_weights, row, tile.shape[0])
            total += by_row @ tile @ _summing(pair.right, right_weights, column, tile.shape[1]).T
        kernel[pair.left.bags, pair.right.bags] = total
        if right is None:
            kernel[pair.right.bags, pair.left.bags] = total.T

    for_each_block_pair(left, right, visit)
    return kernel


def _summing(block: Block, weights: Array, first: int, count: int) -> Array:
    """The block's bags × `count` of its rows from `first`, holding each row's weight in its own bag."""
    rows = np.arange(first, first + count)
    matrix = np.zeros((len(block.offsets) - 1, count), np.float32)
    matrix[block.offsets.searchsorted(rows, side="right") - 1, rows - first] = weights[block.rows][rows]
    return matrix


class MIGraph(TransformerMixin, BagClassifier):
    """Classify bags with the miGraph kernel and an SVM (Zhou, Sun and Li, 2009).

    Args:
        C: the SVM's penalty. Classes count equally.
        gamma: the RBF's gamma, in units of 1 / the mean squared distance between training instances.
        scaling: "auto", "min-max", "z-score" or "none".

    Attributes:
        gamma_: the RBF's gamma in the units of the scaled features.
        estimator_: the fitted SVM. Its classes are positions in `classes_`.

    Example:
        >>> import milviz
        >>> bags = [[[0], [1]], [[0], [2]], [[0], [8]], [[1], [9]]]
        >>> milviz.MIGraph().fit(bags, ["a", "a", "b", "b"]).predict([[[2], [9]]]).tolist()
        ['b']
    """

    def __init__(self, C: float = 100.0, gamma: float = 2.0, *, scaling: str = "auto") -> None:
        self.C = C
        self.gamma = gamma
        self.scaling = scaling

    def _weighted(self, bags: Bags) -> tuple[Bags, Array]:
        remedy = "use fewer bags, or shrink them with summarise_bags"
        require_at_most(len(bags.instances), MOST_INSTANCES, "instances for miGraph", remedy)
        scaled = self.scaling_.transform(bags)
        return scaled, np.concatenate([instance_weights(bag) for bag in scaled])

    def fit(self, X: BagsLike, y: ArrayLike | None = None) -> Self:
        require_number("C", self.C, Real, 1e-6)
        require_number("gamma", self.gamma, Real, 1e-6, 1e6)
        bags = self._learn_features(X)
        codes = self._learn_classes(bags, y)
        require_at_most(len(bags), MOST_BAGS, "bags for miGraph", "train on a subset")
        order = bag_order(bags)
        self._training, self._weights = self._weighted(bags.subset(order))
        self._places = order.argsort()
        self.gamma_ = self.gamma / mean_squared_distance(self._training)
        kernel = bag_kernel(self._training, self._weights, None, self._weights, self.gamma_)
        self.estimator_ = SVC(C=self.C, kernel="precomputed", class_weight="balanced", break_ties=True)
        self.estimator_.fit(kernel, codes[order])
        return self

    def transform(self, X: BagsLike) -> Array:
        """The kernel between these bags and the training bags."""
        return self._kernel(X)[:, self._places]

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> Array:
        """The names of `transform`'s columns: the training bags, by their positions."""
        check_is_fitted(self)
        return np.array([f"bag {position}" for position in range(len(self._places))], object)

    def _kernel(self, X: BagsLike) -> Array:
        """With the training bags in the SVM's order."""
        return bag_kernel(*self._weighted(self._matched(X)), self._training, self._weights, self.gamma_)

    def decision_function(self, X: BagsLike) -> Array:
        kernel = self._kernel(X)
        return self.estimator_.decision_function(kernel)

    def predict(self, X: BagsLike) -> Array:
        kernel = self._kernel(X)
        return self.classes_[self.estimator_.predict(kernel)]
