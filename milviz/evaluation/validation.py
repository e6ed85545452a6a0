"""Fit on training bags, predict the held-out ones."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.base import clone, is_clusterer, is_regressor

from milviz.bags import Array, Bags, BagsLike, as_bags, names_features
from milviz.base import class_scores
from milviz.cautions import Caution, with_cautions
from milviz.distances.matrices import expecting, needed_by
from milviz.errors import InputError, require_estimator
from milviz.evaluation.overlap import check_new_bags
from milviz.evaluation.planning import ProtocolLike, checked_split, plain_labels, plan, settle, setup_cautions
from milviz.evaluation.protocols import Protocol, Split, require_learnable
from milviz.evaluation.results import Evaluation, FoldResult
from milviz.predict.common import positive_class
from milviz.predict.metrics import headline_metric
from milviz.prepare.concerns import data_cautions
from milviz.prepare.matching import match_features
from milviz.runtime.cache import shared_work
from milviz.runtime.progress import report, stage
from milviz.runtime.threads import single_threaded_blas

Name = TypeVar("Name")


def evaluate(estimator: Any, bags: Bags, protocol: ProtocolLike = None) -> Evaluation:
    """Score an estimator on bags that it was not fitted on.

    Args:
        estimator: a classifier or regressor of bags. Each fold fits a copy.
        bags: the labelled `Bags`. `Bags.from_arrays(arrays, labels)` makes them from a list.
        protocol: a `Protocol` (10-fold by default), a number of folds, a scikit-learn splitter, a list of
            (training, test) positions, or separate test `Bags`.

    Example:
        >>> import milviz
        >>> result = milviz.evaluate(milviz.BARTMIP(), milviz.load_sample("musk1"), milviz.Protocol(folds=5))
        >>> result.metric, len(result.folds), result.score > 0.8
        ('accuracy', 5, True)
    """
    return compare({"": estimator}, bags, protocol)[""]


def compare(
    estimators: Mapping[Name, Any], bags: Bags, protocol: ProtocolLike = None
) -> dict[Name, Evaluation]:
    """Score several estimators on the same folds, sharing the work that they have in common.

    Args:
        estimators: classifiers or regressors of bags, each under a name.
        bags: the labelled `Bags`. `Bags.from_arrays(arrays, labels)` makes them from a list.
        protocol: a `Protocol` (10-fold by default), a number of folds, a scikit-learn splitter, a list of
            (training, test) positions, or separate test `Bags`.

    Example:
        >>> import milviz
        >>> models = {"many medoids": milviz.BARTMIP(), "one": milviz.BARTMIP(n_clusters=1)}
        >>> results = milviz.compare(models, milviz.load_sample("musk1"))
        >>> results["many medoids"].score > results["one"].score
        True
    """
    with shared_work():
        return dict(evaluations(estimators, bags, protocol))


def evaluations(
    estimators: Mapping[Name, Any],
    bags: Bags,
    protocol: ProtocolLike = None,
    *,
    scored: bool = True,
    done: Mapping[Name, Evaluation] | None = None,
) -> Iterator[tuple[Name, Evaluation]]:
    """Yield each estimator's evaluation so far, fold by fold, going on from those `done`.

    Without `scored`, as in a search, only labels are predicted and the data is not checked.
    """
    if not isinstance(estimators, Mapping) or not estimators:
        raise InputError('Give the estimators with their names, as in {"BARTMIP": milviz.BARTMIP()}.')
    protocol = settle(bags, protocol)
    target, splits = plan(bags, protocol)
    for estimator in estimators.values():
        _require_suited(estimator, bags)
    empty = _unscored(bags, target, len(splits))
    if scored:
        empty = _with_setup(empty, bags, target, protocol)
    results = {name: _with_own_positive(empty, estimator, bags) for name, estimator in estimators.items()}
    results.update(done or {})
    if empty.positive != bags.positive:  # or each fold would find its own rarer class
        guessed = Caution("guessed positive", label=empty.positive)  # which guess_cautions looks for
        bags = bags.replace(positive=empty.positive, notes=(*bags.notes, guessed))
    _ = bags.features_key, target.features_key  # the folds derive their keys from these
    distances = needed_by(estimators.values())
    share = 1 / len(splits) / len(estimators)
    for index, (train, test) in enumerate(splits):
        training, held_out = bags.subset(train), target.subset(test).replace(labels=None)
        for place, (name, estimator) in enumerate(estimators.items()):
            if len(results[name].folds) > index:
                continue
            fits_done = index * len(estimators) + place
            progress = stage(f"Fold {index + 1} of {len(splits)}", fits_done * share, share)
            with progress, expecting(distances), single_threaded_blas():
                report("", 0)
                start = time.perf_counter()
                model = fit_copy(estimator, training, checked=index > 0)
                predicted = model.predict(held_out)
                scores = _scores(model, held_out, bags.classes) if scored else None
            seconds, chosen = time.perf_counter() - start, getattr(model, "best_params_", None)
            fold = FoldResult(test, len(train), predicted, scores, seconds, chosen, _own_cautions(model))
            del model  # it holds this fold's training bags, which would outlive the fold
            results[name] = replace(results[name], folds=(*results[name].folds, fold))
            yield name, results[name]


def evaluate_split(estimator: Any, bags: Bags, split: Split) -> Evaluation:
    """Fit on the training bags of one split, and score on its held-out bags.

    Args:
        estimator: a classifier or regressor of bags. A copy is fitted.
        bags: the labelled `Bags`.
        split: the training and the test positions, such as one of `Protocol().splits(bags)`.

    Example:
        >>> import milviz
        >>> bags = milviz.load_sample("musk1")
        >>> result = milviz.evaluate_split(milviz.BARTMIP(), bags, milviz.Protocol(4).splits(bags)[0])
        >>> len(result.predicted), [caution.kind for caution in result.cautions]
        (23, ['one split'])
    """
    require_learnable(bags)
    _require_suited(estimator, bags)
    split = checked_split(bags, split, "split")
    return evaluate_fitted(fit_copy(estimator, bags.subset(split[0])), bags, split)


def evaluate_fitted(model: Any, bags: Bags, split: Split) -> Evaluation:
    """As `evaluate_split`, for a caller that has just fitted the model on that split itself."""
    train, test = checked_split(bags, split, "split")
    held_out = bags.subset(test)
    predicted, scores = model.predict(held_out), _scores(model, held_out, bags.classes)
    fold = FoldResult(test, len(train), predicted, scores, 0.0, cautions=_own_cautions(model))
    empty = _with_setup(_unscored(bags, bags, n_folds=1), bags, bags, [(train, test)])
    return replace(_with_own_positive(empty, model, bags), folds=(fold,))


@single_threaded_blas()
def predict_bags(estimator: Any, training: Bags, new: BagsLike) -> pd.DataFrame:
    """Fit on all the labelled training bags; return each new bag's predicted label and scores.

    Args:
        estimator: a classifier or regressor of bags. A copy is fitted.
        training: the labelled `Bags`.
        new: `Bags`, whose features are matched by name, or a list of arrays with the training columns.

    Example:
        >>> import milviz
        >>> training = milviz.Bags.from_arrays([[[0]], [[1]], [[8]], [[9]]], ["low", "low", "high", "high"])
        >>> milviz.predict_bags(milviz.BagStatistics(), training, [[[2]], [[7]]])["predicted"].tolist()
        ['low', 'high']
    """
    require_learnable(training)
    _require_suited(estimator, training)
    given, new = new, as_bags(new)
    new = match_features(new if names_features(given, new) else _named_as(training, new), training)
    model = fit_copy(estimator, training.subset(training.labelled))
    table = {"bag": new.ids, "predicted": model.predict(new)}
    scores = _scores(model, new, training.classes)
    if scores is not None:
        table |= {f"score for {name}": scores[:, at] for at, name in enumerate(training.classes)}
    cautions = [*data_cautions(training), *_own_cautions(model), *check_new_bags(training, new)]
    return with_cautions(pd.DataFrame(table), cautions)


def _named_as(training: Bags, unnamed: Bags) -> Bags:
    if unnamed.n_features != training.n_features:
        raise InputError(f"The new bags have {unnamed.n_features} features, not {training.n_features}.")
    return unnamed.replace(feature_names=training.feature_names)


def fit_copy(estimator: Any, bags: Bags, *, checked: bool = False) -> Any:
    """Fit a copy of an estimator. `checked` skips validating parameters that have been validated before."""
    labels = None if bags.labels is None else plain_labels(bags.labels)
    # On a fold's small tables, BLAS threads cost more than they give.
    with config_context(skip_parameter_validation=checked), single_threaded_blas():
        return clone(estimator).fit(bags, labels)


def _require_suited(estimator: Any, bags: Bags) -> None:
    require_estimator("estimator", estimator)
    if bags.quantities and not is_regressor(estimator):
        raise InputError("The labels are quantities: use a regressor, or switch what they are.")
    if not bags.quantities and (is_regressor(estimator) or is_clusterer(estimator)):
        raise InputError("The labels are classes: use a classifier, or switch what they are.")


def _scores(model: Any, bags: Bags, classes: Array) -> Array | None:
    """A column for each of the dataset's classes; None if it has none."""
    if not len(classes):
        return None
    given = class_scores(model, bags)
    scores = np.full((len(bags), len(classes)), given.min())  # for a class that this fold never saw
    scores[:, classes.searchsorted(model.classes_)] = given
    return scores


def _own_cautions(model: Any) -> tuple[Caution, ...]:
    return tuple(getattr(model, "cautions_", ()))


def _unscored(bags: Bags, target: Bags, n_folds: int) -> Evaluation:
    return Evaluation(
        ids=target.ids,
        labels=np.asarray(target.labels),
        classes=bags.classes,
        positive=positive_class(bags),
        task=bags.task,
        metric=headline_metric(bags),
        usual_label=_usual_label(bags),
        n_folds=n_folds,
    )


def _with_setup(empty: Evaluation, bags: Bags, target: Bags, protocol: ProtocolLike) -> Evaluation:
    """With what an interval and the cautions need to know of the bags and the folds."""
    units = (protocol if isinstance(protocol, Protocol) else Protocol()).units(target)
    return replace(empty, units=units, setup_cautions=tuple(setup_cautions(bags, protocol)))


def _with_own_positive(empty: Evaluation, estimator: Any, bags: Bags) -> Evaluation:
    """An estimator that is told its positive class is also scored on that one."""
    named = getattr(estimator, "positive", None)
    return empty if named is None else replace(empty, positive=positive_class(bags, named))


def _usual_label(bags: Bags) -> Any:
    """Not per fold: in small stratified folds, the training majority tends to be the test minority."""
    if bags.quantities:
        return np.asarray(bags.labels)[bags.labelled].mean()
    return max(bags.classes, key=lambda name: (bags.labels == name).sum())
