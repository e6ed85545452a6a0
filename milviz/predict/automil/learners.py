"""The two kinds of member: ridge regression on a kernel between bags, and the instance model.

A member describes the training bags once, without their labels. All its inner folds then use that.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.metrics.pairwise import euclidean_distances

from milviz.bags import Array, Bags, frozen
from milviz.predict.automil.goal import Goal
from milviz.predict.instances.features import instance_features
from milviz.predict.instances.pooling import PENALTIES, PooledScorer, fit_scorer

_RIDGE = 0.1
# How much noise a quantity holds varies far more from one dataset to the next.
_OTHER_RIDGES = (0.01, 1.0)
# The squared loss curves about this much more than the logistic one, and needs a penalty to match.
_SQUARED_LOSS_FACTOR = 10


class Learner:
    """Scores are bags × columns, and for classes 0 is the boundary."""

    def variants(self, goal: Goal) -> tuple[float, ...]:
        """The values of its one setting that are worth trying, the usual one first."""
        raise NotImplementedError

    def learn_inputs(self, scaled: Bags, seed: int) -> Any:
        """Learn what needs no labels, and return the training bags' `inputs`."""
        raise NotImplementedError

    def inputs(self, scaled: Bags) -> Any:
        """What `fit` and `scores` read of these bags. It can be indexed by their positions."""
        raise NotImplementedError

    def fit(self, inputs: Any, train: Array, goal: Goal, variant: float) -> Any:
        """A model of the training bags at the positions `train`, whose labels are `goal`."""
        raise NotImplementedError

    def scores(self, model: Any, inputs: Any) -> Array:
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class Ridge:
    train: Array
    coef: Array
    intercept: Array


class KernelLearner(Learner):
    """Ridge regression on exp(−gap / mean gap). A subclass measures the gaps to the training bags."""

    def learn_gaps(self, scaled: Bags, seed: int) -> Array:
        raise NotImplementedError

    def gaps(self, scaled: Bags) -> Array:
        raise NotImplementedError

    def variants(self, goal: Goal) -> tuple[float, ...]:
        return (_RIDGE, *_OTHER_RIDGES) if goal.codes is None else (_RIDGE,)

    def learn_inputs(self, scaled: Bags, seed: int) -> Array:
        gaps = self.learn_gaps(scaled, seed)
        self.unit = float(gaps.mean()) or 1.0
        return np.exp(-gaps / self.unit)

    def inputs(self, scaled: Bags) -> Array:
        return np.exp(-self.gaps(scaled) / self.unit)

    def fit(self, inputs: Array, train: Array, goal: Goal, variant: float) -> Ridge:
        count = len(train)
        # The last row and column are the intercept's, which has no penalty.
        system = np.ones((count + 1, count + 1))
        system[:count, :count] = inputs[np.ix_(train, train)]
        system[np.diag_indices(count)] += variant / (count * goal.training_shares)
        system[count, count] = 0
        solution = np.linalg.solve(system, np.pad(goal.signed, ((0, 1), (0, 0))))
        return Ridge(train, solution[:count], solution[count])

    def scores(self, model: Ridge, inputs: Array) -> Array:
        return inputs[:, model.train] @ model.coef + model.intercept


class RowLearner(KernelLearner):
    """A subclass turns each bag into a row, and the kernel is the RBF kernel of the rows."""

    def learn_rows(self, scaled: Bags, seed: int) -> Array:
        return self.rows(scaled)

    def rows(self, scaled: Bags) -> Array:
        raise NotImplementedError

    def learn_gaps(self, scaled: Bags, seed: int) -> Array:
        rows = self.learn_rows(scaled, seed)
        self.centre = np.median(rows, axis=0)  # or a large offset would drown the gaps in rounding
        self.training_rows = rows - self.centre
        return euclidean_distances(self.training_rows, squared=True)

    def gaps(self, scaled: Bags) -> Array:
        return euclidean_distances(self.rows(scaled) - self.centre, self.training_rows, squared=True)


@dataclass(frozen=True, eq=False)
class Directed:
    """With the `sign` −1, the instances that decide are those that speak against the target."""

    scorer: PooledScorer
    sign: float


class InstanceLearner(Learner):
    """The instance model. With `summarise`, each bag is first turned into a single row."""

    def __init__(self, kernel: str, summarise: Callable[[Bags], Array] | None = None) -> None:
        self.kernel = kernel
        self.summarise = summarise

    def variants(self, goal: Goal) -> tuple[float, ...]:
        # Labels such as "A" and "B" do not say which of the two single instances reveal.
        return (1, -1) if goal.targets.shape[1] == 1 and self.summarise is None else (1,)

    def learn_inputs(self, scaled: Bags, seed: int) -> Bags:
        self.features = instance_features(self._seen(scaled), self.kernel, seed)
        return self.inputs(scaled)

    def inputs(self, scaled: Bags) -> Bags:
        seen = self._seen(scaled)
        return Bags(frozen(self.features(seen.instances)), seen.offsets, seen.ids, ())

    def _seen(self, scaled: Bags) -> Bags:
        if self.summarise is None:
            return scaled
        return Bags(self.summarise(scaled), np.arange(len(scaled) + 1), scaled.ids, ())

    def fit(self, inputs: Bags, train: Array, goal: Goal, variant: float) -> Directed:
        if variant < 0:
            goal = replace(goal, targets=-goal.targets if goal.codes is None else 1 - goal.targets)
        part = inputs if len(train) == len(inputs) else inputs.subset(train)
        penalty = PENALTIES[self.kernel] * (_SQUARED_LOSS_FACTOR if goal.codes is None else 1)
        scorer = fit_scorer(
            part.instances, part.offsets, goal.targets, goal.training_shares, goal.loss, penalty
        )
        return Directed(scorer, variant)

    def scores(self, model: Directed, inputs: Bags) -> Array:
        return model.sign * model.scorer.bag_scores(inputs.instances, inputs.offsets)
