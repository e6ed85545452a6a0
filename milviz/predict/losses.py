"""Losses on bags' scores, with their gradients. Scores and targets are bags × columns.

Two classes have one column, the log-odds of one of them. More classes have a column each.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from scipy.special import expit, log_softmax, softmax

from milviz.bags import Array

# (scores, targets, each bag's share of the loss) -> (loss, its gradient by the scores)
Loss: TypeAlias = Callable[[Array, Array, Array], tuple[float, Array]]


def logistic_loss(scores: Array, targets: Array, shares: Array) -> tuple[float, Array]:
    if scores.shape[1] == 1:
        losses, chances = np.logaddexp(0, scores) - targets * scores, expit(scores)
    else:
        logs = log_softmax(scores, axis=1)
        losses, chances = -targets * logs, np.exp(logs)
    return float(shares @ losses.sum(axis=1)), shares[:, None] * (chances - targets)


def squared_loss(scores: Array, targets: Array, shares: Array) -> tuple[float, Array]:
    errors = scores - targets
    return float(shares @ (errors**2).sum(axis=1) / 2), shares[:, None] * errors


def class_targets(codes: Array, n_classes: int, positive: int | None) -> Array:
    """1 where a bag is of the column's class. With a `positive` class, that is the only column."""
    columns = np.arange(n_classes) if positive is None else np.array([positive])
    return (codes[:, None] == columns).astype(float)


def balanced_shares(codes: Array) -> Array:
    """Shares that add up to 1, the same in total for each class that is present."""
    counts = np.bincount(codes)
    return 1 / (counts[codes] * np.count_nonzero(counts))


def per_class(scores: Array, positive: int | None) -> Array:
    """A last axis with a score for each class, whose softmax gives the probabilities."""
    if positive is None:
        return scores
    return scores * (np.array([-0.5, 0.5]) if positive else np.array([0.5, -0.5]))


def probabilities(scores: Array, positive: int | None) -> Array:
    """A column for each class."""
    return softmax(per_class(scores, positive), axis=-1)
