"""Fit on training bags, predict the held-out ones."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.base import clone, is_regressor

from milviz.bags import Array, Bags
from milviz.base import class_scores
from milviz.cautions import Caution, with_cautions
from milviz.distances.matrices import expecting, needed_by
from milviz.errors import InputError
from milviz.evaluation.overlap import check_new_bags, check_test_set, seen_in_training, split_cautions
from milviz.evaluation.protocols import Protocol, Split, require_learnable
from milviz.evaluation.results import Evaluation, FoldResult
from milviz.evaluation.uncertainty import has_long_tail
from milviz.predict.common import positive_class
from milviz.prepare.concerns import carried_cautions, data_cautions
from milviz.prepare.matching import match_features
from milviz.runtime.cache import remember, shared_work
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

    Without `scored`, as in a search, only labels are predicted and the data is not checked.
    """
    target, splits = plan(bags, protocol)
    if any(is_regressor(estimator) != bags.quantities for estimator in estimators.values()):
        kind, remedy = ("quantities", "a regressor") if bags.quantities else ("classes", "a classifier")
        raise InputError(f"The labels are {kind}: use {remedy}, or switch what they are.")
    empty = _unscored(bags, target, len(splits))
    if scored:
        units = (protocol if isinstance(protocol, Protocol) else Protocol()).units(target)
        empty = replace(empty, units=units, setup_cautions=tuple(setup_cautions(bags, protocol)))
    results = {name: (done or {}).get(name) or _for(estimators[name], empty, bags) for name in estimators}
    if empty.positive != bags.positive:  # or each fold would find its own rarer class
        bags = bags.replace(positive=empty.positive)
    _ = bags.features_key, target.features_key  # the folds derive their keys from these
    distances = needed_by(estimators.values())
    for index, (train, test) in enumerate(splits):
        training, held_out = bags.subset(train), target.subset(test).replace(labels=None)
        y = np.array(np.asarray(training.labels).tolist())
        for place, (name, estimator) in enumerate(estimators.items()):
            if len(results[name].folds) > index:
                continue
            size = 1 / len(splits) / len(estimators)
            with (
                stage(f"Fold {index + 1} of {len(splits)}", (index * len(estimators) + place) * size, size),
                expecting(distances),
            ):
                report("", 0)
                start = time.perf_counter()
                model = fit_copy(estimator, training, y, checked=index > 0)
                predicted, scores = _predict(model, held_out, bags.classes if scored else np.array([]))
            seconds, chosen = time.perf_counter() - start, getattr(model, "best_params_", None)
            fold = FoldResult(test, len(train), predicted, scores, seconds, chosen, _own_cautions(model))
            del model  # it holds this fold's training bags, which would outlive the fold
            results[name] = replace(results[name], folds=(*results[name].folds, fold))
            yield name, results[name]


def evaluate_split(estimator: Any, bags: Bags, split: Split) -> Evaluation:
    """Fit on the training bags of one of `Protocol.splits(bags)`, and score on its held-out bags."""
    return evaluate_fitted(fit_copy(estimator, bags.subset(split[0])), bags, split)


def evaluate_fitted(model: Any, bags: Bags, split: Split) -> Evaluation:
    """As `evaluate_split`, for a caller that has just fitted the model on that split itself."""
    train, test = split
    if np.isin(test, train).any():
        raise InputError("Some of the held-out bags are training bags. Take the split from a Protocol.")
    predicted, scores = _predict(model, bags.subset(test), bags.classes)
    fold = FoldResult(test, len(train), predicted, scores, 0.0, cautions=_own_cautions(model))
    cautions = (*data_cautions(bags), *split_cautions(bags, [split]), Caution("one split"))
    empty = _for(model, _unscored(bags, bags, 1), bags)
    return replace(empty, folds=(fold,), units=Protocol().units(bags), setup_cautions=cautions)


def _unscored(bags: Bags, target: Bags, n_folds: int) -> Evaluation:
    about = (bags.classes, positive_class(bags), bags.task, headline_metric(bags), _usual_label(bags))
    return Evaluation(target.ids, np.asarray(target.labels), *about, n_folds)


def _for(estimator: Any, empty: Evaluation, bags: Bags) -> Evaluation:
    """An estimator that is told its positive class is also scored on that one."""
    named = getattr(estimator, "positive", None)
    return empty if named is None else replace(empty, positive=positive_class(bags, named))


def _own_cautions(model: Any) -> tuple[Caution, ...]:
    return tuple(getattr(model, "cautions_", ()))


def setup_cautions(bags: Bags, protocol: Protocol | Bags | None = None) -> list[Caution]:
    """The cautions that every score on these bags, under this protocol, will carry."""
    if isinstance(protocol, Bags):
        key = ("test set", bags.fingerprint, protocol.fingerprint)
        found = remember(key, partial(check_test_set, bags, protocol))
        own = data_cautions(bags)
        of_test = [each for each in carried_cautions(protocol) if each not in own]
        found = [*found, *(Caution("test set", caution=each) for each in of_test)]
        return [*own, *found, *(_skew_cautions(bags) or _skew_cautions(protocol))]
    protocol = protocol or Protocol()
    is_tight = protocol.by_group and protocol.twins_together
    leaks = [] if is_tight else split_cautions(bags, protocol.splits(bags))
    return [*data_cautions(bags), *leaks, *_skew_cautions(bags)]


def _skew_cautions(bags: Bags) -> list[Caution]:
    is_skewed = bags.task == "regression" and has_long_tail(
        np.asarray(bags.labels)[bags.labelled].astype(float)
    )
    return [Caution("skewed labels")] if is_skewed else []


def plan(bags: Bags, protocol: Protocol | Bags | None) -> tuple[Bags, list[Split]]:
    """The bags to be scored, and each fold's training positions in `bags` and test positions in those."""
    if isinstance(protocol, Bags):
        target = _test_set(protocol, bags)
        unseen = target.labelled & ~seen_in_training(bags, target)
        if not unseen.any():
            raise InputError(
                "Every test bag is also a training bag, so none can be scored. "
                "Choose other test bags, or cross-validate."
            )
        return target, [(np.flatnonzero(bags.labelled), np.flatnonzero(unseen))]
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


def predict_bags(estimator: Any, training: Bags, new: Bags) -> pd.DataFrame:
    """Fit on all the labelled training bags; return each new bag's predicted label and scores."""
    require_learnable(training)
    new = match_features(new, training)
    model = fit_copy(estimator, training.subset(training.labelled))
    predicted, scores = _predict(model, new, training.classes)
    columns = {f"score for {name}": np.asarray(scores)[:, at] for at, name in enumerate(training.classes)}
    cautions = [*data_cautions(training), *_own_cautions(model), *check_new_bags(training, new)]
    return with_cautions(pd.DataFrame({"bag": new.ids, "predicted": predicted} | columns), cautions)
