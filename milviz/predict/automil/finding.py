"""What the members' inner scores show, allowing for their uncertainty."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from milviz.bags import Array
from milviz.predict.automil.goal import Goal
from milviz.predict.losses import per_class
from milviz.predict.metrics import format_score
from milviz.predict.uncertainty import SHARED_TRAINING, TAIL, paired_p, share_interval

# The best of several members clears a bar by luck more often than one does. This widens the variance so
# that the best of four independent ones would on one noise dataset in twenty.
_BEST_OF_SEVERAL = 1.3 * SHARED_TRAINING
# A family "does not work" if it has less than this share of the other's lead over chance.
_FAILING_SHARE = 1 / 3

_BOTH = "inner {metric} {instances} for the best instance model, {whole} for whole bags"
_WORDS = {
    "too few": "There are too few different bags or groups to test the members, so all count the same.",
    "nothing": "No member is clearly better than chance (best inner {metric} {best}, chance {chance}).",
    "single instances": "Every bag is a single instance (best inner {metric} {best}, chance {chance}).",
    "instances only": f"A few instances decide; comparing whole bags does not work here ({_BOTH}).",
    "instances ahead": f"Looking for a few instances works better than comparing whole bags ({_BOTH}).",
    "whole only": f"The bag as a whole decides; looking for a few instances does not work here ({_BOTH}).",
    "whole ahead": f"Comparing whole bags works better than looking for a few instances ({_BOTH}).",
    "level": f"The labels can be predicted; neither instances nor whole bags are clearly ahead ({_BOTH}).",
}


@dataclass(frozen=True, eq=False)
class Standing:
    """How one member did. `by_unit` is its share of right answers, or minus its mean squared error."""

    score: float
    chance: float
    beats_chance: bool
    by_unit: Array
    unit_shares: Array


@dataclass(frozen=True)
class Finding:
    """`instances` and `whole` are the best inner scores of the members that locate and of the others."""

    kind: str
    metric: str
    instances: float = np.nan
    whole: float = np.nan
    chance: float = np.nan

    def __str__(self) -> str:
        scores = {"instances": self.instances, "whole": self.whole, "chance": self.chance}
        scores["best"] = max(self.instances, self.whole)
        written = {name: format_score(score, self.metric) for name, score in scores.items()}
        return _WORDS[self.kind].format(metric=self.metric, **written)


def standing(scores: Array, goal: Goal, units: Array) -> Standing:
    """Judge a member's inner scores by the headline metric, with the interval and the test of `evaluate`."""
    units, shares = pd.factorize(units)[0], goal.metric_shares
    sizes, unit_shares = np.bincount(units), np.bincount(units, shares)
    if goal.codes is None:
        errors = np.bincount(units, (scores - goal.targets)[:, 0] ** 2)
        spreads = np.bincount(units, (goal.targets[:, 0] - goal.targets.mean()) ** 2)
        score = 1 - errors.sum() / spreads.sum() if spreads.any() else 0.0
        p = paired_p((spreads - errors) / sizes, unit_shares, _BEST_OF_SEVERAL)
        return Standing(float(score), 0.0, bool(score > 0 and p < 2 * TAIL), -errors / sizes, unit_shares)
    right = per_class(scores, goal.positive).argmax(axis=1) == goal.codes
    by_unit = np.bincount(units, shares * right) / unit_shares
    low = share_interval(by_unit, unit_shares, sizes, _BEST_OF_SEVERAL)[0]
    chance = float(np.bincount(goal.codes, shares).max())
    return Standing(float(np.average(right, weights=shares)), chance, low > chance, by_unit, unit_shares)


def best_of(standings: list[Standing]) -> Standing:
    """The highest score, where one that is clearly above chance goes before one that is not."""
    return max(standings, key=lambda each: (each.beats_chance, each.score))


def _fails(loser: Standing, beside: Standing) -> bool:
    is_slight = loser.score - loser.chance < _FAILING_SHARE * (beside.score - beside.chance)
    return is_slight and not loser.beats_chance


def find(instances: Standing, whole: Standing, metric: str, single_instances: bool) -> Finding:
    """Set the best member that locates against the best of the others."""
    p = paired_p(instances.by_unit - whole.by_unit, whole.unit_shares, SHARED_TRAINING)
    if not (instances.beats_chance or whole.beats_chance):
        kind = "nothing"
    elif single_instances:
        kind = "single instances"
    elif p >= 2 * TAIL:
        kind = "level"
    elif instances.score > whole.score:
        kind = "instances only" if _fails(whole, beside=instances) else "instances ahead"
    else:
        kind = "whole only" if _fails(instances, beside=whole) else "whole ahead"
    return Finding(kind, metric, instances.score, whole.score, whole.chance)
