"""AutoMIL for classes and for quantities."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin
from sklearn.utils.metaestimators import available_if

from milviz.bags import Array, Bags, BagsLike
from milviz.base import BagClassifier, BagEstimator, training_quantities
from milviz.distances.matrices import expecting
from milviz.errors import LARGEST_SEED
from milviz.predict.automil.blend import even_blend, fitted_blend
from milviz.predict.automil.finding import Finding, Standing, best_of, find, standing
from milviz.predict.automil.goal import Goal
from milviz.predict.automil.inner import Trained, held_out, inner_folds, train
from milviz.predict.automil.members import DISTANCES_USED, LOCATING, MEMBERS, Size
from milviz.predict.common import positive_code
from milviz.predict.losses import class_targets, per_class, probabilities
from milviz.predict.metrics import headline_metric
from milviz.prepare.folds import fold_units
from milviz.prepare.order import in_content_order
from milviz.runtime.cache import shared_work
from milviz.runtime.progress import stage
from milviz.runtime.threads import single_threaded_blas

# Instances are scored only if the members that can do so have this share of the weight.
_LOCATING_SHARE = 0.25
# Labels are rounded to this, so that their units do not reach a solver through the last digits.
_LABEL_DECIMALS = 8


def _locates(model: Any) -> bool:
    return getattr(model, "locates_", False)


class _AutoMIL(BagEstimator):
    def __init__(self, *, scaling: str = "auto", random_state: int | None = 0) -> None:
        self.scaling = scaling
        self.random_state = random_state

    def _fit(self, bags: Bags, goal: Goal, groups: ArrayLike | None) -> None:
        if groups is not None:
            bags = bags.replace(groups=groups)
        bags, order = in_content_order(bags, goal.targets[:, 0] if goal.codes is None else goal.codes)
        goal, units = goal.subset(order), fold_units(bags)
        seed = int(np.random.default_rng(self.random_state).integers(LARGEST_SEED))
        folds = inner_folds(units, goal.codes, seed)
        size = Size(len(bags), len(bags.instances), bags.n_features)
        names = [name for name, member in MEMBERS.items() if not member.exceeded(size)]
        self._trained: dict[str, Trained] = {}
        with shared_work(), expecting(DISTANCES_USED), single_threaded_blas():
            scaled = self.scaling_.transform(bags)
            for done, name in enumerate(names):
                with stage(f"Trying {name}", done / len(names), 1 / len(names)):
                    self._trained[name] = train(MEMBERS[name].learner(size), scaled, goal, folds, seed)
        scores = np.array([member.scores for member in self._trained.values()])
        standings = {}
        if folds:
            tested = held_out(folds)
            goal, units = goal.subset(tested), units[tested]
            standings = {name: standing(own, goal, units) for name, own in zip(names, scores, strict=True)}
        self._blend = fitted_blend(scores, goal) if folds else even_blend(scores, goal)
        self.metric_ = goal.metric
        self.inner_folds_ = [(np.sort(order[rows]), np.sort(order[test])) for rows, test in folds]
        self._conclude(standings, size)

    def _conclude(self, standings: dict[str, Standing], size: Size) -> None:
        weights = self._weights()
        rows = [
            {
                "member": name,
                "family": member.family,
                "inner score": standings[name].score if name in standings else np.nan,
                "weight": weights.get(name, 0.0),
                "remark": str(member.exceeded(size) or ""),
            }
            for name, member in MEMBERS.items()
        ]
        self.members_ = pd.DataFrame(rows)
        self.evidence_, self.locates_ = Finding("too few", self.metric_), False
        if standings:
            locating = self._locating()
            instances = best_of([standings[name] for name in locating])
            whole = best_of([each for name, each in standings.items() if name not in locating])
            self.evidence_ = find(instances, whole, self.metric_, size.instances == size.bags)
            self.locates_ = instances.beats_chance and sum(locating.values()) >= _LOCATING_SHARE
        self.finding_ = str(self.evidence_)

    def _weights(self) -> dict[str, float]:
        return dict(zip(self._trained, self._blend.shares.tolist(), strict=True))

    def _locating(self) -> dict[str, float]:
        """The weights of the members that score instances."""
        return {name: share for name, share in self._weights().items() if MEMBERS[name].family == LOCATING}

    def _effects(self, bags: Bags, names: list[str] | None = None) -> Array:
        """Members × bags × columns. A member with no weight, or not among `names`, is not asked."""
        scaled = self.scaling_.transform(bags)
        scores = self._blend.centres[:, None].repeat(len(bags), axis=1)
        with shared_work(), expecting(DISTANCES_USED), single_threaded_blas():
            for at, (name, weight) in enumerate(self._weights().items()):
                if weight and (names is None or name in names):
                    with stage("Predicting", at / len(scores), 1 / len(scores)):
                        scores[at] = self._trained[name].predict(scaled)
        return self._blend.effects(scores)

    def _scores(self, X: BagsLike) -> Array:
        return self._effects(self._matched(X)).sum(axis=0) + self._blend.intercept

    def _instance_scores(self, bag: ArrayLike) -> Array:
        """What the members that locate say of each instance as a bag of its own, as if they were all."""
        whole, locating = self._matched([bag]), self._locating()
        alone = Bags.from_arrays(whole.instances[:, None])
        return (
            self._effects(alone, list(locating)).sum(axis=0) / sum(locating.values()) + self._blend.intercept
        )

    def _contributions(self, effects: Array, base: float) -> pd.DataFrame:
        table = pd.DataFrame({"member": list(self._trained), "effect": effects})
        table = table[self._blend.weights > 0].reset_index(drop=True)
        table.attrs["base"] = float(base)
        return table


class AutoMIL(BagClassifier, _AutoMIL):
    """Classify bags without choosing a method: members of different families are weighed for you.

    Some members compare whole bags, and some look for a few instances. Each is cross-validated inside the
    training bags, with groups and identical bags kept together, and gets a weight from those scores. A
    member that would cost too much at the data's size is left out.

    Args:
        scaling: "auto", "min-max", "z-score" or "none".
        random_state: the seed of the inner folds and of the members' draws of instances.

    Attributes:
        finding_: one sentence on what the inner scores show. `evidence_` has its kind and its figures.
        members_: a row per member, with its "family", "inner score", "weight" and any "remark".
        metric_: what the inner scores measure: accuracy, or balanced accuracy if the classes are uneven.
        inner_folds_: the inner folds, as (training, test) positions among the training bags.
        locates_: whether there is `instance_scores`.
        positive_: the class that `instance_scores` is about; None with more than two.

    Example:
        >>> import milviz
        >>> model = milviz.AutoMIL().fit(milviz.make_digit_bags(100, 20))
        >>> model.finding_.split(" (")[0]
        'A few instances decide; comparing whole bags does not work here'
    """

    def fit(self, X: BagsLike, y: ArrayLike | None = None, groups: ArrayLike | None = None) -> Self:
        """`groups`, such as each bag's patient, stand in for the bags' own."""
        bags = self._learn_features(X)
        codes = self._learn_classes(bags, y)
        self._positive = positive_code(None, bags, self.classes_, codes)
        metric = headline_metric(bags.replace(labels=codes, quantities=False))
        targets = class_targets(codes, len(self.classes_), self._positive)
        self._fit(bags, Goal(targets, metric, codes, self._positive), groups)
        self._sought = self._sought_code()
        self.positive_ = None if self._sought is None else self.classes_[self._sought]
        return self

    def _sought_code(self) -> int | None:
        """The class whose instances the heaviest member that locates looks for."""
        if self._positive is None:
            return None
        locating = self._locating()
        heaviest = self._trained[max(locating, key=locating.__getitem__)]
        return self._positive if heaviest.model.sign > 0 else 1 - self._positive

    def predict_proba(self, X: BagsLike) -> Array:
        """Each bag's calibrated probability for each of `classes_`.

        It holds for classes as common as in training, or for equally common ones where `metric_` is
        balanced accuracy.
        """
        return probabilities(self._scores(X), self._positive)

    def predict(self, X: BagsLike) -> Array:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def contributions(self, bag: ArrayLike) -> pd.DataFrame:
        """Each weighted member's "effect" on the score of the class that is predicted for one bag.

        With `attrs["base"]`, they add up to that class's log-odds against the geometric mean of the others.
        """
        effects = self._effects(self._matched([bag]))[:, 0]
        terms = per_class(np.vstack([effects, self._blend.intercept]), self._positive)
        best = terms.sum(axis=0).argmax()
        leads = terms[:, best] - np.delete(terms, best, axis=1).mean(axis=1)
        return self._contributions(leads[:-1], leads[-1])

    @available_if(_locates)
    def instance_scores(self, bag: ArrayLike) -> Array:
        """Each instance's score from 0 to 1 for `positive_`; a column per class with more than two."""
        chances = probabilities(self._instance_scores(bag), self._positive)
        return chances if self._sought is None else chances[:, self._sought]


class AutoMILRegressor(RegressorMixin, _AutoMIL):
    """`AutoMIL` for real-valued labels, with the same members and attributes. The inner score is R².

    Args:
        scaling: "auto", "min-max", "z-score" or "none".
        random_state: the seed of the inner folds and of the members' draws of instances.

    Example:
        >>> import milviz
        >>> bags = [[[x], [x + 1]] for x in range(20)]
        >>> model = milviz.AutoMILRegressor().fit(bags, range(20))
        >>> round(float(model.predict([[[7], [8]]])[0])), model.metric_
        (7, 'R²')
    """

    def fit(self, X: BagsLike, y: ArrayLike | None = None, groups: ArrayLike | None = None) -> Self:
        """`groups`, such as each bag's patient, stand in for the bags' own."""
        bags = self._learn_features(X)
        labels = training_quantities(bags, y)
        self.label_mean_, self.label_unit_ = labels.mean(), labels.std() or 1.0
        standard = ((labels - self.label_mean_) / self.label_unit_).round(_LABEL_DECIMALS)
        self._fit(bags, Goal(standard[:, None], "R²"), groups)
        return self

    def predict(self, X: BagsLike) -> Array:
        return self._in_units(self._scores(X)[:, 0])

    def contributions(self, bag: ArrayLike) -> pd.DataFrame:
        """Each weighted member's "effect" for one bag. With `attrs["base"]`, they sum to its prediction."""
        effects = self._effects(self._matched([bag]))[:, 0, 0]
        return self._contributions(effects * self.label_unit_, self._in_units(self._blend.intercept)[0])

    @available_if(_locates)
    def instance_scores(self, bag: ArrayLike) -> Array:
        """The quantity that each instance stands for, in the bag's order."""
        return self._in_units(self._instance_scores(bag)[:, 0])

    def _in_units(self, standard: Array) -> Array:
        return standard * self.label_unit_ + self.label_mean_
