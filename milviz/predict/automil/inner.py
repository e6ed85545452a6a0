"""The inner folds, and a member's scores for the training bags that it was not fitted on."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from milviz.bags import Array, Bags
from milviz.predict.automil.goal import Goal
from milviz.predict.automil.learners import Learner
from milviz.prepare.folds import Split, split_units
from milviz.runtime.progress import report, stage

FOLDS = 5


@dataclass(frozen=True, eq=False)
class Trained:
    """A member fitted on all the training bags. `scores` are the inner ones, or without folds its own."""

    learner: Learner
    model: Any
    scores: Array

    def predict(self, scaled: Bags) -> Array:
        return self.learner.scores(self.model, self.learner.inputs(scaled))


def inner_folds(units: Array, codes: Array | None, seed: int) -> list[Split]:
    """Folds that keep each unit whole and train on every class. There are none if the bags are too few."""
    everyone = np.arange(len(units))
    free = everyone
    if codes is not None:
        # A class that one unit holds alone could not be learned while that unit was held out.
        lonely = [code for code in np.unique(codes) if np.ptp(units[codes == code]) == 0]
        free = everyone[~np.isin(units, units[np.isin(codes, lonely)])]
    numbers, distinct = pd.factorize(units[free])
    if len(distinct) < (3 if codes is None else 2):
        return []
    splits = split_units(None if codes is None else codes[free], numbers, FOLDS, 1, seed)
    folds = [(np.setdiff1d(everyone, free[test]), free[test]) for _, test in splits]
    if codes is None:
        return folds
    folds = [(train, test) for train, test in folds if set(codes[train]) == set(codes)]
    return folds if folds and np.ptp(codes[held_out(folds)]) else []


def held_out(folds: list[Split]) -> Array:
    """The bags that get an inner score, in the order of those scores."""
    return np.concatenate([test for _, test in folds])


def train(learner: Learner, scaled: Bags, goal: Goal, folds: list[Split], seed: int) -> Trained:
    """Cross-validate the learner's variants, and fit the chosen one on all the bags."""
    variants = learner.variants(goal)
    share = 0.5 / (len(variants) * len(folds) + 1)
    with stage("", 0, 0.5):
        inputs = learner.learn_inputs(scaled, seed)
    done = 0

    def fit(rows: Array, variant: float) -> Any:
        nonlocal done
        done += 1
        with stage("", 0.5 + (done - 1) * share, share):
            report("", 0)
            return learner.fit(inputs, rows, goal.subset(rows), variant)

    everyone = np.arange(len(scaled))
    if not folds:
        model = fit(everyone, variants[0])
        return Trained(learner, model, learner.scores(model, inputs))
    tried = [
        np.concatenate([learner.scores(fit(rows, variant), inputs[test]) for rows, test in folds])
        for variant in variants
    ]
    chosen = _choose(tried, goal.subset(held_out(folds)))
    return Trained(learner, fit(everyone, variants[chosen]), tried[chosen])


def _choose(tried: list[Array], goal: Goal) -> int:
    """The first variant, unless another's scores follow the labels better by a standard error."""
    merits = np.array([_fisher_z(scores.ravel(), goal.signed.ravel()) for scores in tried])
    merits[0] += len(goal.targets) ** -0.5
    return int(merits.argmax())


def _fisher_z(one: Array, other: Array) -> float:
    """Their correlation, on the scale where its standard error is about 1 / √n. A negative one counts 0."""
    if np.ptp(one) == 0 or np.ptp(other) == 0:
        return 0.0
    return float(np.arctanh(np.clip(np.corrcoef(one, other)[0, 1], 0, 0.9999)))
