"""The BARTMIP page: one base learner's held-out score, and closer looks at it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from milviz.analyses import common, scoring
from milviz.analyses.clustering import DISTANCE, K
from milviz.analyses.common import BAG, BAG_LIST, DATASET, SCALING, SEED, bag_choice
from milviz.analyses.inputs import Inputs
from milviz.analyses.result import Result
from milviz.analyses.scoring import Setup
from milviz.analyses.scripts import source
from milviz.analyses.settings import Choice, Setting, Several, Switch
from milviz.evaluation.planning import plan
from milviz.evaluation.ranking import leaderboard, verdict
from milviz.evaluation.results import Evaluation
from milviz.evaluation.validation import evaluate
from milviz.predict.bartmip import BARTMIP, DEFAULT_MEDOID_SHARE, MEDOID_SHARES, BARTMIPRegressor
from milviz.predict.learners import LEARNERS, learners_for, make_learner
from milviz.runtime.cache import shared_with_labels

SHARES: dict[float, str] = {share: f"{share:.0%}" for share in MEDOID_SHARES}
_USUAL_RIVALS = ("rbf-svm", "linear-svm", "knn", "logistic", "bayes")
_PANELS = {
    "scores": "Scores",
    "table": "Feature table",
    "errors": "Errors on the map",
    "learners": "Learners",
    "why": "Why this prediction?",
    "new": "Predict new bags",
}
# A bag with about this many instances makes a telling picture.
_TELLING_SIZE = 10


def learner_titles(inputs: Inputs) -> dict[str, str]:
    regression = inputs.whole.bags.quantities
    return {name: learner.name(regression) for name, learner in learners_for(regression).items()}


def _other_learners(inputs: Inputs) -> Several:
    others = {name: title for name, title in learner_titles(inputs).items() if name != inputs[LEARNER]}
    return Several(others, _USUAL_RIVALS, implied=[inputs[LEARNER]])


def _tested_bags(inputs: Inputs) -> Choice:
    target, splits = plan(inputs.bags, scoring.setup(inputs).protocol)
    tested = np.unique(np.concatenate([test for _, test in splits]))
    return bag_choice(target, int(tested[target.sizes[tested].clip(max=_TELLING_SIZE).argmax()]), tested)


def _on_panel(panel: str) -> Callable[[Inputs], bool]:
    return lambda inputs: inputs[PANEL] == panel


LEARNER = Setting(
    "learner",
    "Base learner",
    lambda inputs: Choice(learner_titles(inputs)),
    "It sees only the distances.",
    width=185,
)
USE_K = Setting("use_k", "Count the medoids", Switch(), "The sidebar's k then takes the place of the share.")
MEDOIDS = Setting(
    "medoids",
    "Medoids",
    Choice(SHARES, DEFAULT_MEDOID_SHARE),
    "As a share of the training bags. Too few starve the learner.",
    look="slider",
    width=140,
    conditions=(lambda inputs: not inputs[USE_K],),
)
ALL_VARIANTS = Setting(
    "all_variants",
    "Use all three distances",
    Switch(),
    "Three sets of medoids, one per Hausdorff variant, side by side.",
)
PANEL: Setting = Setting(
    "show", "Look at", Choice(_PANELS), "Views of this result.", look="buttons", only_shows=True
)
RIVALS = Setting(
    "learners",
    "Side by side with",
    _other_learners,
    "All on the same folds; these with their default parameters.",
    conditions=(_on_panel("learners"),),
)
WHY = replace(
    BAG,
    key="why",
    kind=_tested_bags,
    width=220,
    conditions=(_on_panel("why"),),
    belongs_to=(*BAG_LIST, "protocol", "test"),
)
NEW = Setting(
    "new",
    "Or a dataset that is open",
    lambda inputs: common.dataset_choice(inputs, "new", "", also={"": "–"}),
    "For a file whose roles need setting: open it on the Data page first.",
    conditions=(_on_panel("new"),),
    belongs_to=("data",),
)


def learner_settings(learner: str) -> dict[str, Setting]:
    """By the learner's parameters."""
    return {
        name: scoring.parameter_setting(learner, name, parameter).only_if(
            lambda inputs: inputs[LEARNER] == learner
        )
        for name, parameter in LEARNERS[learner].parameters.items()
    }


def settings() -> list[Setting]:
    return [
        *DATASET,
        DISTANCE.only_if(lambda inputs: not inputs[ALL_VARIANTS], lambda _: "All three distances: see More."),
        replace(K, help="How many medoids describe a bag.").only_if(lambda inputs: inputs[USE_K]),
        SCALING,
        SEED,
        LEARNER,
        *(setting for learner in LEARNERS for setting in learner_settings(learner).values()),
        MEDOIDS,
        USE_K,
        ALL_VARIANTS,
        *scoring.protocol_settings(lambda inputs: LEARNERS[inputs[LEARNER]].effort),
        PANEL,
        RIVALS,
        WHY,
        NEW,
    ]


@dataclass(frozen=True)
class BartmipResult(Result):
    """`model` is not fitted. `description` says how bags were held out."""

    model: Any
    setup: Setup
    evaluation: Evaluation
    description: str


def estimator(inputs: Inputs, learner: str) -> Any:
    """BARTMIP as it is set, with this learner. Any but the chosen one has its default parameters."""
    regression = inputs.bags.quantities
    chosen = {name: inputs[each] for name, each in learner_settings(learner).items() if inputs.uses(each)}
    return (BARTMIPRegressor if regression else BARTMIP)(
        make_learner(learner, regression=regression, **chosen),
        inputs[K] if inputs[USE_K] else inputs[MEDOIDS],
        distance=inputs.get(DISTANCE, "all"),
        scaling=inputs[SCALING],
        random_state=inputs[SEED],
    )


_evaluated = shared_with_labels(evaluate)


def result(inputs: Inputs) -> BartmipResult:
    setup, model = scoring.setup(inputs), estimator(inputs, inputs[LEARNER])
    evaluation = _evaluated(model, inputs.bags, setup.protocol)
    description = setup.describe(inputs.bags, evaluation)
    return BartmipResult(
        model,
        setup,
        evaluation,
        description,
        headline=f"{evaluation.headline}, {learner_titles(inputs)[inputs[LEARNER]]}, {description}",
        code=[
            *setup.code,
            f"model = {source(model)}",
            "result = milviz.evaluate(model, bags, protocol)",
            "print(result)",
            "print(result.scores())",
        ],
        cautions=evaluation.cautions,
        tables={"Predictions": evaluation.predictions()},
    )


def beside_other_learners(inputs: Inputs, base: BartmipResult) -> tuple[BartmipResult, str]:
    """The result with the table "Learners", and the verdict on them."""
    titles = learner_titles(inputs)
    models = {titles[name]: estimator(inputs, name) for name in (inputs[LEARNER], *inputs[RIVALS])}
    results = {title: _evaluated(model, inputs.bags, base.setup.protocol) for title, model in models.items()}
    judged = str(verdict(results))
    extended = replace(
        base,
        headline=f"{base.headline}. {judged}",
        code=[*base.code, *scoring.comparing_code(models)],
        tables=base.tables | {"Learners": leaderboard(results)},
    )
    return extended, judged
