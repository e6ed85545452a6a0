"""MILES: describe a bag by how near it comes to each training instance, and keep the few that matter."""

import threading
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import block_diag
from sklearn.base import TransformerMixin
from sklearn.linear_model import LogisticRegression
from sklearn.utils.validation import check_is_fitted

from milviz.bags import Array, Bags, BagsLike
from milviz.base import BagClassifier
from milviz.distances.matrices import bag_distances
from milviz.errors import require_at_most, require_number
from milviz.predict.common import guess_cautions, mean_squared_distance, positive_code
from milviz.prepare.order import bag_order
from milviz.runtime.progress import report

MOST_BAGS = 10_000
# The size of the bags × candidates tables, over all classes. Beyond it, the candidates are a random sample.
MOST_CELLS = 2_000_000
# With more bags the penalty grows in step with the summed loss, which keeps the model sparse and quick.
_FULL_C_BAGS = 200
# liblinear shuffles with one process-wide generator, so two fits at once would not be repeatable.
_liblinear = threading.Lock()


def similarities(bags: Bags, prototypes: Array, gamma: float) -> Array:
    """exp(−gamma d(x, bag)²) for each bag and each prototype x."""
    count = len(prototypes)
    if not count:
        return np.empty((len(bags), 0))
    alone = Bags(prototypes, np.arange(count + 1), np.arange(count), bags.feature_names)
    return np.exp(-gamma * bag_distances(bags, alone, "minimal") ** 2)


class MILES(TransformerMixin, BagClassifier):
    """Classify bags by a sparse linear model on their nearness to instances (Chen, Bi and Wang, 2006).

    With two classes the candidates are the instances of the positive bags. With more, each class is set
    against the rest, with its own instances as candidates.

    Args:
        C: the inverse of the L1 penalty; higher keeps more prototypes. Lowered in proportion above 200 bags.
        gamma: the paper's 1 / σ², in units of 1 / the mean squared distance between training instances.
        positive: the class whose instances are candidates; by default as `positive_class` finds it.
        scaling: "auto", "min-max", "z-score" or "none".
        random_state: the seed of the solver, and of the sample of candidates on large data.

    Attributes:
        prototypes_: the scaled training instances that have a weight.
        coef_, intercept_: the linear model on `transform`, with one row for two classes.

    Example:
        >>> import milviz
        >>> bags = [[[0], [1]], [[0], [2]], [[0], [9]], [[1], [9]]]
        >>> model = milviz.MILES(scaling="none").fit(bags, ["no", "no", "yes", "yes"])
        >>> model.prototypes_.tolist(), model.predict([[[2], [8]]]).tolist()
        ([[9.0]], ['yes'])
    """

    def __init__(
        self,
        C: float = 100.0,
        gamma: float = 1.0,
        *,
        positive: Any = None,
        scaling: str = "auto",
        random_state: int | None = 0,
    ) -> None:
        self.C = C
        self.gamma = gamma
        self.positive = positive
        self.scaling = scaling
        self.random_state = random_state

    def fit(self, X: BagsLike, y: ArrayLike | None = None) -> Self:
        require_number("C", self.C, Real, 1e-6)
        require_number("gamma", self.gamma, Real, 1e-6, 1e6)
        bags = self._learn_features(X)
        codes = self._learn_classes(bags, y)
        require_at_most(len(bags), MOST_BAGS, "bags for MILES", "train on a subset")
        positive = positive_code(self.positive, bags, self.classes_, codes)
        self.cautions_ = guess_cautions(self.positive, bags, self.classes_, codes)
        self.positive_ = None if positive is None else self.classes_[positive]
        order = bag_order(bags)
        scaled, codes = self.scaling_.transform(bags.subset(order)), codes[order]
        self.gamma_ = self.gamma / mean_squared_distance(scaled)
        self._choose_prototypes(scaled, codes, positive)
        return self

    def _choose_prototypes(self, scaled: Bags, codes: Array, positive: int | None) -> None:
        """Fit a model on the positive class's instances, or with many classes one on each class's."""
        random = np.random.default_rng(self.random_state)
        sources = range(len(self.classes_)) if positive is None else [positive]
        most_candidates = max(1, MOST_CELLS // len(scaled) // len(sources))
        prototypes, weights, intercepts = [], [], []
        for done, code in enumerate(sources):
            report("Choosing prototypes", done / len(sources))
            # Distinct and sorted, so that the order of a bag's instances does not reach the solver.
            candidates = np.unique(scaled.subset(codes == code).instances, axis=0)
            candidates = random.permutation(candidates)[:most_candidates]
            table = similarities(scaled, candidates, self.gamma_)
            # With two classes, scikit-learn expects the score of the second, whichever is positive.
            scored = code if positive is None else 1
            coef, intercept = self._sparse_model(table, codes == scored, random)
            prototypes.append(candidates[coef != 0])
            weights.append(coef[coef != 0])
            intercepts.append(intercept)
        self.prototypes_ = np.concatenate(prototypes)
        self.coef_, self.intercept_ = block_diag(*weights), np.array(intercepts)

    def _sparse_model(self, table: Array, target: Array, random: np.random.Generator) -> tuple[Array, float]:
        # liblinear penalises the intercept too; on centred columns little of one is needed.
        centre = table.mean(axis=0)
        model = LogisticRegression(
            C=self.C * min(1, _FULL_C_BAGS / len(table)),
            l1_ratio=1,
            solver="liblinear",
            class_weight="balanced",
            tol=1e-3,
            max_iter=1000,
            random_state=int(random.integers(2**31)),
        )
        with _liblinear:
            model.fit(table - centre, target)
        return model.coef_[0], model.intercept_[0] - model.coef_[0] @ centre

    def transform(self, X: BagsLike) -> Array:
        """Each bag's similarity to each of `prototypes_`."""
        bags = self._matched(X)
        return similarities(self.scaling_.transform(bags), self.prototypes_, self.gamma_)

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> Array:
        """The names of `transform`'s columns: the rows of `prototypes_`, by their positions."""
        check_is_fitted(self)
        return np.array([f"prototype {row}" for row in range(len(self.prototypes_))], object)

    def decision_function(self, X: BagsLike) -> Array:
        scores = np.asarray(self.transform(X)) @ self.coef_.T + self.intercept_
        return scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: BagsLike) -> Array:
        scores = self.decision_function(X)
        best = (scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)
        return self.classes_[best]
