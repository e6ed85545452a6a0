"""A support vector machine on a kernel made of any distance between bags."""

from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.svm import SVC, SVR
from sklearn.utils.validation import check_is_fitted

from milviz.bags import Array, Bags, BagsLike
from milviz.distances.matrices import distance_cautions, kept_matrix, scaled_matrices
from milviz.distances.table import DistanceLike
from milviz.errors import require_at_most, require_number
from milviz.predict.tabular import TableClassifier, TableLearner, TableRegressor
from milviz.prepare.order import bag_order

MOST_BAGS = 10_000
# Tighter than the solver's own, or the rounding of the distances would show in the third digit of a score.
_TOLERANCE = 1e-5


class _KernelLearner(TableLearner):
    """Its table is the kernel, with a column for each training bag."""

    # Not parameters here: the learner is always the SVM, and nothing is random.
    estimator = None
    random_state = 0

    def __init__(
        self, distance: DistanceLike = "emd", C: float = 10.0, gamma: float = 1.0, *, scaling: str = "auto"
    ) -> None:
        self.distance = distance
        self.C = C
        self.gamma = gamma
        self.scaling = scaling

    def distances_needed(self) -> list[DistanceLike]:
        """So that models which are scored together can share one pass over the instances."""
        return [self.distance]

    def _learn_table(self, bags: Bags) -> Array:
        require_number("C", self.C, Real, 1e-6)
        require_number("gamma", self.gamma, Real, 1e-6, 1e6)
        require_at_most(len(bags), MOST_BAGS, "bags for a distance SVM", "train on a subset")
        distances = kept_matrix(bags, self.scaling, self.distance)
        self.cautions_ = distance_cautions(bags, self.scaling, self.distance)
        between_bags = distances.sum(dtype=np.float64) - distances.trace(dtype=np.float64)
        self.mean_distance_ = float(between_bags) / max(len(bags) * (len(bags) - 1), 1) or 1.0
        # Kept, so that parameters set after the fit do not change its kernel.
        self._distance, self._rate = self.distance, np.float64(self.gamma / self.mean_distance_)
        self._training, self._order = bags, bag_order(bags)
        return self._kernel(distances)[:, self._order]

    def _kernel(self, distances: Array) -> Array:
        return np.exp(-self._rate * distances)

    def transform(self, X: BagsLike) -> Array:
        """The kernel between these bags and the training bags."""
        bags = self._matched(X)
        return self._kernel(scaled_matrices(self.scaling_, bags, self._training, [self._distance])[0])

    def _learner_input(self, X: BagsLike) -> Array:
        """With the columns in the order in which the SVM saw the training bags."""
        return super()._learner_input(X)[:, self._order]

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> Array:
        """The names of `transform`'s columns: the training bags, by their positions."""
        check_is_fitted(self)
        return np.array([f"bag {position}" for position in range(len(self._order))], object)


class DistanceSVM(TableClassifier, _KernelLearner):
    """Classify bags with an SVM on the kernel exp(−gamma × distance / mean training distance).

    Args:
        distance: a distance's name, or a symmetric function of two scaled instances × features arrays.
        C: the SVM's penalty. Classes count equally.
        gamma: higher counts only closer bags as similar.
        scaling: "auto", "min-max", "z-score" or "none".

    Attributes:
        mean_distance_: the mean distance between two different training bags.
        estimator_: the fitted SVM. Its classes are positions in `classes_`.

    Example:
        >>> import milviz
        >>> bags = [[[0], [1]], [[0], [2]], [[0], [8]], [[1], [9]]]
        >>> milviz.DistanceSVM().fit(bags, ["a", "a", "b", "b"]).predict([[[2], [9]]]).tolist()
        ['b']
    """

    def _default_estimator(self) -> Any:
        return SVC(C=self.C, kernel="precomputed", class_weight="balanced", tol=_TOLERANCE)


class DistanceSVMRegressor(TableRegressor, _KernelLearner):
    """Predict a bag's real-valued label with a support vector regressor on `DistanceSVM`'s kernel.

    Args:
        distance: a distance's name, or a symmetric function of two scaled instances × features arrays.
        C: the regressor's penalty. It sees the labels standardised.
        gamma: higher counts only closer bags as similar.
        scaling: "auto", "min-max", "z-score" or "none".

    Example:
        >>> import milviz
        >>> bags = [[[0], [1]], [[2], [3]], [[4], [5]]]
        >>> milviz.DistanceSVMRegressor().fit(bags, [10, 20, 30]).predict(bags).round().tolist()
        [10.0, 20.0, 30.0]
    """

    def _default_estimator(self) -> Any:
        return SVR(C=self.C, kernel="precomputed", epsilon=0.02, tol=_TOLERANCE)
