"""The settings for a method and its parameters, which follow from the tables of methods and learners."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from typing import Any

from milviz.analyses.clustering import DISTANCE, K
from milviz.analyses.common import SCALING, SEED
from milviz.analyses.inputs import Inputs
from milviz.analyses.settings import Choice, Kind, Number, Setting, Switch, explained, labelled
from milviz.distances.table import DISTANCES
from milviz.predict.bartmip import DEFAULT_MEDOID_SHARE, MEDOID_SHARES
from milviz.predict.learners import LEARNERS, learners_for, make_learner
from milviz.predict.methods import METHODS
from milviz.predict.parameters import Parameter, Span
from milviz.predict.tabular import TableLearner

AUTOMATIC, BARTMIP = "automil", "bartmip"
SHARES: dict[float, str] = {share: f"{share:.0%}" for share in MEDOID_SHARES}


@cache
def prototype(method: str) -> Any:
    """The method's classifier at its defaults, to see what it can do. It is never fitted."""
    return METHODS[method].classifier()


def has_learner(method: str) -> bool:
    """Whether it hands a table to a base learner of the visitor's choice."""
    model = prototype(method)
    return isinstance(model, TableLearner) and model.get_params(deep=False).get("estimator", "") is None


def has_distance(method: str) -> bool:
    return "distance" in METHODS[method].parameters


def own_parameters(method: str) -> dict[str, Parameter]:
    """Those that have no control in common with other methods, as the distance and the learner have."""
    shared = {"distance", "estimator__C", "n_clusters"} if method == BARTMIP else {"distance"}
    if has_learner(method):
        shared.add("estimator__C")
    return {name: each for name, each in METHODS[method].parameters.items() if name not in shared}


def suitable(inputs: Inputs, among: Iterable[str] = METHODS) -> dict[str, str]:
    """The titles of the methods that can learn these labels."""
    task = inputs.drawn.bags.task
    return {name: METHODS[name].title for name in among if task in (*METHODS[name].tasks, "unlabelled")}


def summaries(among: Iterable[str] = METHODS) -> str:
    return explained({METHODS[name].title: METHODS[name].summary for name in among})


def chosen(inputs: Inputs) -> str:
    """BARTMIP on the page that has no choice."""
    return str(inputs.get(METHOD, BARTMIP))


def learner_titles(inputs: Inputs) -> dict[str, str]:
    regression = inputs.whole.bags.quantities
    return {name: learner.name(regression) for name, learner in learners_for(regression).items()}


METHOD: Setting = Setting(
    "method", "Method", lambda inputs: Choice(suitable(inputs), AUTOMATIC), summaries(), width=200
)
LEARNER: Setting = Setting(
    "learner",
    "Base learner",
    lambda inputs: Choice(learner_titles(inputs)),
    "It sees only the table that the method makes of the bags.",
    width=185,
    conditions=(lambda inputs: has_learner(chosen(inputs)),),
)
USE_K: Setting = Setting(
    "use_k",
    "Count the medoids",
    Switch(),
    "The sidebar's k then takes the place of the share.",
    conditions=(lambda inputs: chosen(inputs) == BARTMIP,),
)
MEDOIDS = Setting(
    "medoids",
    "Medoids",
    Choice(SHARES, DEFAULT_MEDOID_SHARE),
    "As a share of the training bags. Too few starve the learner.",
    look="slider",
    width=140,
    conditions=(lambda inputs: inputs.uses(USE_K) and not inputs[USE_K],),
)
ALL_VARIANTS: Setting = Setting(
    "all_variants",
    "Use all three Hausdorff variants",
    Switch(),
    "Three sets of medoids, one per variant, side by side.",
    conditions=USE_K.conditions,
)


def _setting(owner: str, name: str, parameter: Parameter) -> Setting:
    values = parameter.values
    kind: Kind
    if isinstance(values, Span):
        kind = Number(values.low, values.high, type(values.low)(parameter.default), values.step)
    else:
        kind = Choice(labelled(values), parameter.default)
    key = parameter.key or f"{owner}.{name}"
    return Setting(key, parameter.title, kind, parameter.help, look="slider", width=125)


def learner_settings(learner: str) -> dict[str, Setting]:
    """By the learner's parameters."""
    return {
        name: _setting(learner, name, parameter).only_if(lambda inputs: inputs.get(LEARNER) == learner)
        for name, parameter in LEARNERS[learner].parameters.items()
    }


def parameter_settings(method: str) -> dict[str, Setting]:
    """By the method's own parameters."""
    return {name: _setting(method, name, parameter) for name, parameter in own_parameters(method).items()}


def settings_of_all(methods: Iterable[str], chooser: Setting) -> list[Setting]:
    """Their parameters' settings, each in use while `chooser` names a method that has it."""
    owners: dict[str, dict[str, Setting]] = {}
    for method in methods:
        for setting in parameter_settings(method).values():
            owners.setdefault(setting.key, {})[method] = setting
    return [_of_chosen(by_method, chooser) for by_method in owners.values()]


def _of_chosen(by_method: dict[str, Setting], chooser: Setting) -> Setting:
    """Methods may share a key, as the networks do their epochs, each with a default of its own."""

    def kind(inputs: Inputs) -> Any:
        return by_method[inputs[chooser]].kind

    setting = replace(next(iter(by_method.values())), kind=kind)
    return setting.only_if(lambda inputs: inputs.get(chooser) in by_method)


def _distances(inputs: Inputs) -> Choice:
    return Choice(labelled(DISTANCES), prototype(chosen(inputs)).distance)


def model_settings() -> list[Setting]:
    """All that sets up the chosen method, but for the choice itself, the scaling and the seed."""
    distance = replace(DISTANCE, kind=_distances).only_if(
        lambda inputs: has_distance(chosen(inputs)) and not inputs.get(ALL_VARIANTS),
        lambda inputs: "All three Hausdorff variants: see More." if inputs.get(ALL_VARIANTS) else "",
    )
    return [
        distance,
        replace(K, help="How many medoids describe a bag.").only_if(lambda inputs: bool(inputs.get(USE_K))),
        LEARNER,
        *(setting for learner in LEARNERS for setting in learner_settings(learner).values()),
        MEDOIDS,
        USE_K,
        ALL_VARIANTS,
        *settings_of_all(METHODS, METHOD),
    ]


def at_defaults(inputs: Inputs, method: str, regression: bool) -> Any:
    return METHODS[method].make(inputs[SCALING], inputs.get(SEED, 0), regression)


def estimator(inputs: Inputs, learner: str | None = None) -> Any:
    """The chosen method as it is set. Another `learner` than the chosen one has its default parameters."""
    method, regression = chosen(inputs), inputs.bags.quantities
    params = {name: inputs[setting] for name, setting in parameter_settings(method).items()}
    if has_distance(method):
        params["distance"] = inputs.get(DISTANCE, "all")
    if learner := learner or inputs.get(LEARNER):
        own = {name: inputs[each] for name, each in learner_settings(learner).items() if inputs.uses(each)}
        params["estimator"] = make_learner(learner, regression=regression, **own)
    if method == BARTMIP:
        params["n_clusters"] = inputs[K] if inputs[USE_K] else inputs[MEDOIDS]
    return at_defaults(inputs, method, regression).set_params(**params)


def opening(method: str) -> dict[str, Any]:
    """The settings under which the Predict page has this method at its defaults. None is a default."""
    keys = [USE_K.key, MEDOIDS.key, ALL_VARIANTS.key] if method == BARTMIP else []
    keys += [setting.key for setting in parameter_settings(method).values()]
    if has_distance(method):
        keys.append(DISTANCE.key)
    if has_learner(method):
        keys += [LEARNER.key, *(setting.key for setting in learner_settings(next(iter(LEARNERS))).values())]
    return dict.fromkeys(keys) | {METHOD.key: method}
