"""What the pages that score methods share: how bags are held out."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from milviz.analyses import catalogue, common
from milviz.analyses.common import SEED
from milviz.analyses.inputs import Inputs
from milviz.analyses.scripts import source
from milviz.analyses.settings import Choice, Number, Setting, Switch
from milviz.bags import Bags
from milviz.cautions import Caution
from milviz.errors import InputError
from milviz.evaluation.planning import plan, setup_cautions
from milviz.evaluation.protocols import Protocol, usual_repeats
from milviz.evaluation.results import Evaluation
from milviz.evaluation.tuning import INNER_FOLDS, Tuned

_MOST_REPEATS = 10


def _held_out_by(*kinds: str) -> Callable[[Inputs], bool]:
    return lambda inputs: inputs[HOLD_OUT] in kinds


def _test_sets(inputs: Inputs) -> Choice:
    """By default, the first other dataset with the same features."""
    others = (key for key in catalogue.titles(inputs.own) if key != inputs.whole.key)
    names = inputs.whole.bags.feature_names
    alike = (key for key in others if catalogue.require(key, inputs.own).bags.feature_names == names)
    return common.dataset_choice(inputs, "test", next(alike, ""), also={"": "–"})


def _test_counts(inputs: Inputs) -> Number:
    count = len(catalogue.require(inputs[TEST], inputs.own).bags)
    return Number(1, count, count)


HOLD_OUT = Setting(
    "protocol",
    "Hold out by",
    Choice({"folds": "Stratified k-fold", "loo": "Leave one out", "test": "Separate test set"}),
    "Scaling, medoids and learners are always fitted on the training bags alone.",
    look="buttons",
)
FOLDS = Setting(
    "folds", "Folds", Number(2, 20, 10), "Each is held out once.", conditions=(_held_out_by("folds"),)
)
REPEATS = Setting(
    "repeats",
    "Repeats",
    Number(1, _MOST_REPEATS, 1),
    "More give a steadier score. By default, as many as are quick on data of this size.",
    conditions=(_held_out_by("folds"),),
)
BY_GROUP = Setting(
    "by_group",
    "Keep each group in one fold",
    Switch(True),
    "Otherwise one patient can be on both sides, which flatters the score.",
    conditions=(_held_out_by("folds", "loo"),),
)
TWINS = Setting(
    "twins",
    "Keep identical bags in one fold",
    Switch(True),
    "Otherwise a bag can be tested on its own copy.",
    conditions=(_held_out_by("folds", "loo"),),
)
TEST = Setting(
    "test",
    "Test bags",
    _test_sets,
    "Upload a test file on the Data page first.",
    conditions=(_held_out_by("test"),),
    belongs_to=("data",),
    always_linked=True,
)
FIRST = Setting(
    "first",
    "Only the first",
    _test_counts,
    "How many test bags.",
    look="typed",
    conditions=(_held_out_by("test"), lambda inputs: bool(inputs[TEST])),
    belongs_to=("data", "test"),
)
PROTOCOL = (HOLD_OUT, FOLDS, REPEATS, BY_GROUP, TWINS, TEST, FIRST)


def _has_twins(bags: Bags) -> bool:
    return len(np.unique(Protocol(by_group=False).units(bags))) < len(bags)


def protocol_settings(
    effort: Callable[[Inputs], float],
    scored: Callable[[Inputs], list[Bags]] = lambda inputs: [inputs.bags],
) -> list[Setting]:
    """By default the folds repeat as often as the `scored` datasets and the `effort` of a fit allow."""

    def repeats(inputs: Inputs) -> Number:
        usual = min(usual_repeats(bags, _one_repeat(inputs), effort(inputs)) for bags in scored(inputs))
        return Number(1, _MOST_REPEATS, usual)

    by_group = BY_GROUP.only_if(lambda inputs: any(bags.groups is not None for bags in scored(inputs)))
    twins = TWINS.only_if(lambda inputs: any(map(_has_twins, scored(inputs))))
    return [HOLD_OUT, FOLDS, replace(REPEATS, kind=repeats), by_group, twins, TEST, FIRST]


def _one_repeat(inputs: Inputs) -> Protocol:
    together: dict[str, Any] = dict(
        by_group=inputs.get(BY_GROUP, True), twins_together=inputs.get(TWINS, True)
    )
    return Protocol(inputs.get(FOLDS, "loo"), seed=inputs.get(SEED, 0), **together)


@dataclass(frozen=True)
class Setup:
    """How methods are scored. `code` makes `protocol` in a script."""

    protocol: Protocol | Bags
    code: list[str]

    def cautions(self, bags: Bags) -> list[Caution]:
        """What every score on these bags will carry. Refuses a protocol that cannot be used on them."""
        plan(bags, self.protocol)
        return setup_cautions(bags, self.protocol)

    def tuned(self, model: Any, seed: int, **params: Any) -> Tuned:
        """The model under an inner search, whose folds treat groups and twins as the outer ones do."""
        search, protocol = Tuned(model, random_state=seed, **params), self.protocol
        if isinstance(protocol, Protocol) and not (protocol.by_group and protocol.twins_together):
            search.set_params(cv=replace(protocol, folds=INNER_FOLDS, repeats=1))
        return search

    def describe(self, bags: Bags, result: Evaluation) -> str:
        protocol = self.protocol
        if isinstance(protocol, Bags):
            return f"{len(result.tested)} separate test bags"
        words = "leave-one-out"
        if protocol.folds != "loo":
            words = f"{round(result.n_folds / protocol.repeats)}-fold"
        if protocol.repeats > 1:
            words = f"{protocol.repeats} × {words}"
        return f"{words} by group" if protocol.by_group and bags.groups is not None else words


def setup(inputs: Inputs) -> Setup:
    if inputs[HOLD_OUT] != "test":
        protocol = replace(_one_repeat(inputs), repeats=inputs.get(REPEATS, 1))
        return Setup(protocol, [f"protocol = {source(protocol)}"])
    if not inputs[TEST]:
        raise InputError("Choose the test bags under Protocol.")
    test = common.summarised(inputs, catalogue.require(inputs[TEST], inputs.own))
    bags, code = test.bags, test.code("protocol")
    if inputs[FIRST] < len(bags):
        bags = bags.subset(np.arange(inputs[FIRST]))
        code.append(f"protocol = protocol.subset(range({inputs[FIRST]}))")
    return Setup(bags, code)


def is_at_chance(result: Evaluation) -> bool:
    """Whether the score of learning nothing lies within its interval, or above it."""
    return bool(result.interval()[0] <= result.baseline())


def comparing_code(models: dict[str, Any]) -> list[str]:
    """Scores these models on `bags` under `protocol`, and prints the outcome."""
    return [
        f"models = {source(models)}",
        "results = milviz.compare(models, bags, protocol)",
        "print(milviz.verdict(results), milviz.leaderboard(results).to_string(), sep='\\n')",
    ]
