"""Weigh the members by their inner scores. Fitting the weights also calibrates their sum."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from milviz.bags import Array
from milviz.predict.automil.goal import Goal

# Penalties against the loss summed over the bags, so more bags overrule them: on the weights' differences,
# and on the distance of weights and intercepts from where they start.
_PULL_TOGETHER = 5.0
_PULL_TO_START = 0.5
# Where every member fails, the weights stay at this, so that they still have shares and rank the bags.
_LEAST_TOTAL = 1e-3
# Scores that vary less than this differ by rounding alone.
_LEAST_SPREAD = 1e-4


@dataclass(frozen=True, eq=False)
class Blend:
    """The blended score is `intercept` + Σ weight × (a member's score − its centre) / its spread."""

    centres: Array
    spreads: Array
    weights: Array
    intercept: Array

    @property
    def shares(self) -> Array:
        return self.weights / self.weights.sum()

    def effects(self, scores: Array) -> Array:
        """Each member's term. `scores` and the result are members × bags × columns."""
        return (scores - self.centres[:, None]) * (self.weights / self.spreads)[:, None, None]


def even_blend(scores: Array, goal: Goal) -> Blend:
    """Standardise each member's scores, and take their mean."""
    shares, count = goal.metric_shares, len(scores)
    centres = shares @ scores
    spreads = np.sqrt((shares @ (scores - centres[:, None]) ** 2).mean(axis=1))
    spreads[spreads < _LEAST_SPREAD] = np.inf
    return Blend(centres, spreads, np.full(count, 1 / count), np.zeros(scores.shape[2]))


def _softened(targets: Array) -> Array:
    """As in Platt's scaling: a few bags without a mistake do not prove that there will be none."""
    n_classes = max(2, targets.shape[1])
    class_size = len(targets) / n_classes
    return (class_size * targets + 2 / n_classes) / (class_size + 2)


def fitted_blend(scores: Array, goal: Goal) -> Blend:
    """The weights, none negative, with the least loss on the inner scores."""
    even = even_blend(scores, goal)
    count, n_bags, n_columns = scores.shape
    standard, shares = count * even.effects(scores), goal.metric_shares
    targets = goal.targets if goal.codes is None else _softened(goal.targets)
    start = np.concatenate([even.weights, even.intercept])

    def objective(values: Array) -> tuple[float, Array]:
        weights, intercept = values[:count], values[count:]
        loss, by_score = goal.loss(np.tensordot(weights, standard, 1) + intercept, targets, shares)
        gradient = np.concatenate([np.tensordot(standard, by_score), by_score.sum(axis=0)])
        apart, moved = np.pad(weights - weights.mean(), (0, n_columns)), values - start
        penalty = (_PULL_TOGETHER * apart @ apart + _PULL_TO_START * moved @ moved) / 2
        return loss + penalty / n_bags, gradient + (_PULL_TOGETHER * apart + _PULL_TO_START * moved) / n_bags

    bounds = [(0, None)] * count + [(None, None)] * n_columns
    found = minimize(objective, start, method="L-BFGS-B", jac=True, bounds=bounds).x
    weights = found[:count] if found[:count].any() else _LEAST_TOTAL * even.weights
    return Blend(even.centres, even.spreads, weights, found[count:])
