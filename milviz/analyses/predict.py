"""The Predict page: one method's held-out score."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from milviz.analyses import catalogue, common, methods, scoring
from milviz.analyses.common import BAG, BAG_LIST, DATASET, SCALING, SEED, bag_choice
from milviz.analyses.inputs import Inputs
from milviz.analyses.methods import AUTOMATIC, LEARNER, METHOD
from milviz.analyses.result import Result
from milviz.analyses.scoring import HOLD_OUT, Setup
from milviz.analyses.scripts import source
from milviz.analyses.settings import Choice, Setting, Several
from milviz.bags import Bags
from milviz.distances.matrices import needed_by
from milviz.distances.table import DistanceLike
from milviz.evaluation.planning import plan
from milviz.evaluation.ranking import leaderboard, verdict
from milviz.evaluation.results import Evaluation
from milviz.evaluation.validation import evaluate, fit_copy
from milviz.predict.learners import LEARNERS
from milviz.predict.methods import METHODS
from milviz.runtime.cache import shared_with_labels

_USUAL_RIVALS = ("rbf-svm", "linear-svm", "knn", "logistic", "bayes")
# A bag with about this many instances makes a telling picture.
_TELLING_SIZE = 10


def _panels(inputs: Inputs) -> Choice:
    method = methods.chosen(inputs)
    offered = {
        "members": ("What it found", method == AUTOMATIC),
        "scores": ("Scores", True),
        "table": ("Feature table", hasattr(methods.prototype(method), "transform")),
        "errors": ("Errors on the map", True),
        "learners": ("Learners", methods.has_learner(method)),
        "why": ("Why this prediction?", True),
        "new": ("Predict new bags", True),
    }
    return Choice({name: title for name, (title, is_offered) in offered.items() if is_offered})


def _other_learners(inputs: Inputs) -> Several:
    others = {
        name: title for name, title in methods.learner_titles(inputs).items() if name != inputs[LEARNER]
    }
    return Several(others, _USUAL_RIVALS, implied=[inputs[LEARNER]])


def _tested_bags(inputs: Inputs) -> Choice:
    target, splits = plan(inputs.bags, scoring.setup(inputs).protocol)
    tested = np.unique(np.concatenate([test for _, test in splits]))
    sizes = target.sizes[tested].clip(max=_TELLING_SIZE)
    if target.instance_labels is not None and target.positive is not None:  # where there is something to find
        sizes = np.where(np.asarray(target.labels)[tested] == target.positive, sizes, 0)
    return bag_choice(target, int(tested[sizes.argmax()]), tested)


def _on_panel(panel: str) -> Callable[[Inputs], bool]:
    return lambda inputs: inputs[PANEL] == panel


PANEL: Setting = Setting("show", "Look at", _panels, "Views of this result.", look="buttons", only_shows=True)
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
NEW: Setting = Setting(
    "new",
    "Or a dataset that is open",
    lambda inputs: common.dataset_choice(inputs, "new", "", also={"": "–"}),
    "To change the roles of a file's columns, choose it as the dataset on the Data page.",
    conditions=(_on_panel("new"),),
    belongs_to=("data",),
)
NEW_BAG = replace(
    BAG,
    key="new_bag",
    label="Explain new bag",
    kind=lambda inputs: bag_choice(catalogue.require(inputs[NEW], inputs.own).bags),
    width=220,
    conditions=(lambda inputs: bool(inputs.get(NEW)),),
    belongs_to=("data", "new"),
)


def _effort(inputs: Inputs) -> float:
    of_learner = LEARNERS[inputs[LEARNER]].effort if inputs.uses(LEARNER) else 1
    return METHODS[methods.chosen(inputs)].effort * of_learner


def _needs_seed(inputs: Inputs) -> bool:
    return inputs[HOLD_OUT] == "folds" or hasattr(methods.prototype(methods.chosen(inputs)), "random_state")


def settings() -> list[Setting]:
    return [
        *DATASET,
        METHOD,
        *methods.model_settings(),
        SCALING,
        SEED.only_if(_needs_seed),
        *scoring.protocol_settings(_effort),
        PANEL,
        RIVALS,
        WHY,
        NEW,
        NEW_BAG,
    ]


def distances(inputs: Inputs) -> list[DistanceLike]:
    """AutoMIL leaves out by itself those that would take long."""
    return [] if methods.chosen(inputs) == AUTOMATIC else needed_by([methods.estimator(inputs)])


@dataclass(frozen=True)
class PredictResult(Result):
    """`model` is not fitted. `description` says how bags were held out, and `finding` what AutoMIL found."""

    model: Any
    setup: Setup
    evaluation: Evaluation
    description: str
    finding: str = ""


_evaluated = shared_with_labels(evaluate)
fitted = shared_with_labels(fit_copy)


def labelled_bags(inputs: Inputs) -> Bags:
    return inputs.bags if inputs.bags.labelled.all() else inputs.bags.subset(inputs.bags.labelled)


def result(inputs: Inputs) -> PredictResult:
    method, setup, model = methods.chosen(inputs), scoring.setup(inputs), methods.estimator(inputs)
    evaluation = _evaluated(model, inputs.bags, setup.protocol)
    description = setup.describe(inputs.bags, evaluation)
    names = [METHODS[method].title] if inputs.uses(METHOD) else []
    if inputs.uses(LEARNER):
        names.append(methods.learner_titles(inputs)[inputs[LEARNER]])
    headline, tables = ", ".join([evaluation.headline, *names, description]), {}
    code = [
        *setup.code,
        f"model = {source(model)}",
        "result = milviz.evaluate(model, bags, protocol)",
        "print(result)",
        "print(result.scores())",
    ]
    finding = ""
    if method == AUTOMATIC:
        whole = fitted(model, labelled_bags(inputs))
        finding, tables["Members"] = str(whole.finding_), whole.members_
        headline += f". {finding}"
        code += ["model.fit(bags.subset(bags.labelled))", "print(model.finding_, model.members_, sep='\\n')"]
    tables["Predictions"] = evaluation.predictions()
    about = (model, setup, evaluation, description, finding)
    return PredictResult(*about, headline=headline, code=code, cautions=evaluation.cautions, tables=tables)


def beside_other_learners(inputs: Inputs, base: PredictResult) -> tuple[PredictResult, str]:
    """The result with the table "Learners", and the verdict on them."""
    titles = methods.learner_titles(inputs)
    models = {titles[name]: methods.estimator(inputs, name) for name in (inputs[LEARNER], *inputs[RIVALS])}
    results = {title: _evaluated(model, inputs.bags, base.setup.protocol) for title, model in models.items()}
    judged = str(verdict(results))
    extended = replace(
        base,
        headline=f"{base.headline}. {judged}",
        code=[*base.code, *scoring.comparing_code(models)],
        tables=base.tables | {"Learners": leaderboard(results)},
    )
    return extended, judged
