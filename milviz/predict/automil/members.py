"""The table of AutoMIL's members, and the rules on the data's size that leave some of them out."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from milviz.bags import Array, Bags
from milviz.distances.matrices import scaled_matrices
from milviz.predict.automil.learners import InstanceLearner, KernelLearner, Learner, RowLearner
from milviz.predict.baselines.miles import similarities
from milviz.predict.baselines.statistics import bag_statistics
from milviz.predict.common import mean_squared_distance
from milviz.prepare.scaling import fit_scaling

DISTANCES_USED = ("average", "energy")
# A kernel between bags takes memory by the square of their number, and its solution time by the cube.
MOST_KERNEL_BAGS = 3000
# Pairs of instances × (features + overhead): a few seconds on one core.
MOST_PAIR_WORK = 2e11
_PAIR_OVERHEAD = 40
# 600 MB of RBF features.
MOST_RBF_INSTANCES = 500_000
_PROTOTYPES = 2000


class _Statistics(RowLearner):
    def rows(self, scaled: Bags) -> Array:
        return bag_statistics(scaled)


class _Medoids(RowLearner):
    """BARTMIP's table, with every training bag a medoid."""

    def learn_rows(self, scaled: Bags, seed: int) -> Array:
        self.training = scaled
        return _distances(scaled, None, "average")

    def rows(self, scaled: Bags) -> Array:
        return _distances(scaled, self.training, "average")


class _Energy(KernelLearner):
    def learn_gaps(self, scaled: Bags, seed: int) -> Array:
        self.training = scaled
        return _distances(scaled, None, "energy")

    def gaps(self, scaled: Bags) -> Array:
        return _distances(scaled, self.training, "energy")


class _Prototypes(RowLearner):
    """MILES's table, on a draw of the instances of all classes."""

    def learn_rows(self, scaled: Bags, seed: int) -> Array:
        drawn = np.random.default_rng(seed).permutation(len(scaled.instances))[:_PROTOTYPES]
        self.prototypes, self.gamma = scaled.instances[drawn], 2 / mean_squared_distance(scaled)
        return self.rows(scaled)

    def rows(self, scaled: Bags) -> Array:
        return similarities(scaled, self.prototypes, self.gamma)


def _distances(scaled: Bags, other: Bags | None, distance: str) -> Array:
    return scaled_matrices(fit_scaling(scaled, "none"), scaled, other, [distance])[0].astype(float)


@dataclass(frozen=True)
class Size:
    """All that decides which members take part."""

    bags: int
    instances: int
    features: int


@dataclass(frozen=True)
class Limit:
    """A member is left out where `count` of these things exceeds `most`."""

    things: str
    count: float
    most: float

    def __str__(self) -> str:
        return f"Left out: {self.count:,.0f} {self.things} are more than its limit of {self.most:,.0f}."


def _pair_limits(size: Size, partners: int) -> list[Limit]:
    most_pairs = float(f"{MOST_PAIR_WORK / (size.features + _PAIR_OVERHEAD):.2g}")
    return [
        Limit("bags", size.bags, MOST_KERNEL_BAGS),
        Limit("pairs of instances", size.instances * min(partners, size.instances), most_pairs),
    ]


def _distance_limits(size: Size) -> list[Limit]:
    return _pair_limits(size, size.instances)


def _statistics(size: Size) -> Learner:
    # With too many bags for the exact kernel, Nyström's features stand in for it.
    return _Statistics() if size.bags <= MOST_KERNEL_BAGS else InstanceLearner("rbf", bag_statistics)


@dataclass(frozen=True)
class Member:
    """One of the methods that AutoMIL weighs. Those of the family `LOCATING` score instances."""

    family: str
    learner: Callable[[Size], Learner]
    limits: Callable[[Size], list[Limit]] = lambda size: []

    def exceeded(self, size: Size) -> Limit | None:
        return next((limit for limit in self.limits(size) if limit.count > limit.most), None)


LOCATING = "instances"

MEMBERS = {
    "Bag statistics": Member("summary", _statistics),
    "Distances to all bags": Member("distances", lambda size: _Medoids(), _distance_limits),
    "Energy kernel": Member("distances", lambda size: _Energy(), _distance_limits),
    "Nearness to prototypes": Member(
        "prototypes", lambda size: _Prototypes(), partial(_pair_limits, partners=_PROTOTYPES)
    ),
    "Instance model, linear": Member(LOCATING, lambda size: InstanceLearner("linear")),
    "Instance model, RBF": Member(
        LOCATING,
        lambda size: InstanceLearner("rbf"),
        lambda size: [Limit("instances", size.instances, MOST_RBF_INSTANCES)],
    ),
}
