"""Fit on training bags, predict the held-out ones."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.base import clone, is_regressor

from milviz.bags import Array, Bags
from milviz.errors import InputError
from milviz.estimator import class_scores
from milviz.evaluate.protocols import Protocol, Split, require_learnable
from milviz.evaluate.results import Evaluation, FoldResult
from milviz.matching import match_features
from milviz.runtime.cache import shared_work
from milviz.runtime.progress import report, stage
from milviz.runtime.threads import single_threaded_blas

Name = TypeVar("Name")


def evaluate(estimator: Any, bags: Bags, protocol: Protocol | Bags | None = None) -> Evaluation:
    """Score an estimator under a `Protocol` (10-fold by default), or on separate test bags."""
    return compare({"": estimator}, bags, protocol)[""]


def compare(
    estimators: Mapping[Name, Any], bags: Bags, protocol: Protocol | Bags | None = None
) -> dict[Name, Evaluation]:
    """Score several estimators on the same folds, sharing the work that they have in common."""
    with shared_work():
        return dict(evaluations(estimators, bags, protocol))


def evaluations(
    estimators: Mapping[Name, Any],
    bags: Bags,
    protocol: Protocol | Bags | None = None,
    *,
    scored: bool = True,
    done: Mapping[Name, Evaluation] | None = None,
) -> Iterator[tuple[Name, Evaluation]]:
    """Yield each estimator's evaluation so far, fold by fold, going on from those `done`.

    Without `scored`, only labels are predicted.
    """
    target, splits = plan(bags, protocol)
    if any(is_regressor(estimator) != bags.quantities for estimator in estimators.values()):
        kind, remedy = ("quantities", "a regressor") if bags.quantities else ("classes", "a classifier")
        raise InputError(f"The labels are {kind}: use {remedy}, or switch what they are.")
    labels = np.asarray(target.labels)
    empty = Evaluation(
        target.ids,
        labels,
        bags.classes,
        positive_class(bags),
        bags.task,
        headline_metric(bags),
        _usual_label(bags),
        len(splits),
    )
    results = {name: (done or {}).get(name, empty) for name in estimators}
    _ = bags.features_key, target.features_key  # the folds derive their keys from these
    for index, (train, test) in enumerate(splits):
        training, held_out = bags.subset(train), target.subset(test).replace(labels=None)
        y = np.array(np.asarray(training.labels).tolist())
        for place, (name, estimator) in enumerate(estimators.items()):
            if len(results[name].folds) > index:
                continue
            size = 1 / len(splits) / len(estimators)
            with stage(f"Fold {index + 1} of {len(splits)}", (index * len(estimators) + place) * size, size):
                report("", 0)
                start = time.perf_counter()
                model = fit_copy(estimator, training, y, checked=index > 0)
                predicted, scores = _predict(model, held_out, bags.classes if scored else np.array([]))
            seconds, chosen = time.perf_counter() - start, getattr(model, "best_params_", None)
            del model  # it holds this fold's training bags, which would outlive the fold
            fold = FoldResult(test, len(train), predicted, scores, seconds, chosen)
            results[name] = replace(results[name], folds=(*results[name].folds, fold))
            yield name, results[name]


def plan(bags: Bags, protocol: Protocol | Bags | None) -> tuple[Bags, list[Split]]:
    """The bags to be scored, and each fold's training positions in `bags` and test positions in those."""
    if isinstance(protocol, Bags):
        target = _test_set(protocol, bags)
        return target, [(np.flatnonzero(bags.labelled), np.flatnonzero(target.labelled))]
    return bags, (protocol or Protocol()).splits(bags)


def fit_copy(estimator: Any, bags: Bags, y: Array | None = None, *, checked: bool = False) -> Any:
    """Fit a copy of an estimator. `checked` skips validating parameters that have been validated before."""
    # On a fold's small tables, BLAS threads cost more than they give.
    with config_context(skip_parameter_validation=checked), single_threaded_blas():
        return clone(estimator).fit(bags, bags.labels if y is None else y)


def _predict(model: Any, bags: Bags, classes: Array) -> tuple[Array, Array | None]:
    predicted = model.predict(bags)
    if not len(classes):
        return predicted, None
    given = class_scores(model, bags)
    scores = np.full((len(bags), len(classes)), given.min())  # for a class that this fold never saw
    scores[:, classes.searchsorted(model.classes_)] = given
    return predicted, scores


def _test_set(test: Bags, training: Bags) -> Bags:
    require_learnable(training)
    if not test.labelled.any():
        raise InputError("The test bags have no labels. They can be predicted, but not scored.")
    if test.quantities != training.quantities:
        raise InputError("One set's labels are classes and the other's quantities. Switch one of them.")
    if not set(test.classes.tolist()) <= set(training.classes.tolist()):
        if test.positive is None or training.positive is None or test.task != training.task:
            theirs, ours = (", ".join(map(str, side.classes[:5])) for side in (test, training))
            raise InputError(
                f"The test classes ({theirs}) are not the training classes ({ours}). "
                "Spell them alike, or name the positive class of both."
            )
        negative = next(name for name in training.classes if name != training.positive)
        renamed = np.where(test.labels == test.positive, training.positive, negative).astype(object)
        test = test.replace(
            labels=np.where(test.labelled, renamed, np.array(None)), positive=training.positive
        )
    return match_features(test, training)


def headline_metric(bags: Bags) -> str:
    return "R²" if bags.quantities else "balanced accuracy" if bags.imbalanced else "accuracy"


def _usual_label(bags: Bags) -> Any:
    """Not per fold: in small stratified folds, the training majority tends to be the test minority."""
    if bags.quantities:
        return np.asarray(bags.labels)[bags.labelled].mean()
    return max(bags.classes, key=lambda name: (bags.labels == name).sum())


def positive_class(bags: Bags) -> Any:
    """The class that F1 and the curves are about: the known one, or else the rarer."""
    if bags.task != "binary" or bags.positive is not None:
        return bags.positive
    return min(bags.classes[::-1], key=lambda name: (bags.labels == name).sum())


def predict_bags(estimator: Any, training: Bags, new: Bags) -> pd.DataFrame:
    """Fit on all the labelled training bags; return each new bag's predicted label and scores."""
    require_learnable(training)
    new = match_features(new, training)
    model = fit_copy(estimator, training.subset(training.labelled))
    predicted, scores = _predict(model, new, training.classes)
    columns = {f"score for {name}": np.asarray(scores)[:, at] for at, name in enumerate(training.classes)}
    return pd.DataFrame({"bag": new.ids, "predicted": predicted} | columns)
