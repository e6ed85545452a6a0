"""A linear score for each instance, pooled to log(mean(exp(score))) for the bag, and how it is fitted."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from milviz.bags import Array
from milviz.predict.losses import Loss
from milviz.runtime.progress import report

# By kernel. RBF features are shorter than linear ones, so their weights must be allowed to grow more.
PENALTIES = {"linear": 1e-2, "rbf": 1e-4}
MOST_STEPS = 100
# The search ends when a step lowers the loss by less than this.
_LEAST_GAIN = 1e-5
# An instance this far below its bag's top counts for nothing, and a lower one would be subnormal in float32.
_LOWEST_EXPONENT = -30


@dataclass(frozen=True, eq=False)
class PooledScorer:
    """`coef` is columns × features, and `intercept` has a value per column."""

    coef: Array
    intercept: Array
    loss: float = 0.0  # on the training bags, with the penalty

    def instance_scores(self, rows: Array) -> Array:
        """Instances × columns: the score that each instance would get as a bag of its own."""
        return (rows @ self.coef.T.astype(rows.dtype)) + self.intercept

    def bag_scores(self, rows: Array, offsets: Array) -> Array:
        return pool(self.instance_scores(rows).T, offsets)[0].T


def pool(scores: Array, offsets: Array) -> tuple[Array, Array]:
    """From columns × instances: each bag's log(mean(exp(score))), and each instance's share in it."""
    starts, sizes = offsets[:-1], np.diff(offsets)
    tops = np.maximum.reduceat(scores, starts, axis=1)
    raised = np.exp(np.maximum(scores - tops.repeat(sizes, axis=1), _LOWEST_EXPONENT))
    sums = np.add.reduceat(raised, starts, axis=1)
    return tops + np.log(sums / sizes), raised / sums.repeat(sizes, axis=1)


def objective(
    flat: Array, rows: Array, offsets: Array, targets: Array, shares: Array, loss: Loss, penalty: float
) -> tuple[float, Array]:
    """The penalised loss and its gradient. `flat` holds each column's weights, and then its intercept."""
    table = flat.reshape(targets.shape[1], -1)
    coef, intercept = table[:, :-1], table[:, -1]
    pooled, parts = pool(coef.astype(rows.dtype) @ rows.T, offsets)
    value, by_bag = loss(pooled.T + intercept, targets, shares)
    by_instance = parts * by_bag.T.astype(rows.dtype).repeat(np.diff(offsets), axis=1)
    gradient = np.column_stack([by_instance @ rows + penalty * coef, by_bag.sum(axis=0)])
    return value + penalty / 2 * float(np.sum(coef**2)), gradient.ravel()


def fit_scorer(
    rows: Array, offsets: Array, targets: Array, shares: Array, loss: Loss, penalty: float
) -> PooledScorer:
    """Minimise `objective` by L-BFGS from zero."""
    steps = iter(range(MOST_STEPS + 1))
    found = minimize(
        objective,
        np.zeros(targets.shape[1] * (rows.shape[1] + 1)),
        (rows, offsets, targets, shares, loss, penalty),
        method="L-BFGS-B",
        jac=True,
        callback=lambda _: report("Scoring instances", next(steps) / MOST_STEPS),
        options={"maxiter": MOST_STEPS, "ftol": _LEAST_GAIN},
    )
    table = found.x.reshape(targets.shape[1], -1)
    return PooledScorer(table[:, :-1], table[:, -1], float(found.fun))
