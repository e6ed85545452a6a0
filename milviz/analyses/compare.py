"""The Compare page: several methods on identical folds."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from milviz.analyses import catalogue, common, grid, methods, scoring
from milviz.analyses.bands import sample_name
from milviz.analyses.catalogue import Dataset
from milviz.analyses.common import DATA, DATASET, SCALING, SEED, SUMMARISE
from milviz.analyses.inputs import Inputs
from milviz.analyses.predict import PANEL
from milviz.analyses.result import Result
from milviz.analyses.scoring import FIRST, REPEATS, TEST, Setup
from milviz.analyses.scripts import printing_cautions
from milviz.analyses.settings import Choice, Setting, Several, Switch, options_meant
from milviz.analyses.tune import BLEND
from milviz.cautions import Caution, about
from milviz.datasets.published import PUBLISHED
from milviz.distances.matrices import needed_by
from milviz.errors import InputError
from milviz.evaluation.protocols import Protocol
from milviz.evaluation.ranking import always_wrong, leaderboard, verdict
from milviz.evaluation.results import Evaluation
from milviz.evaluation.validation import evaluations
from milviz.predict.methods import METHODS
from milviz.runtime.progress import stage

PUBLISHED_TABLE = "Published accuracy, not measured here"
# These methods run in the background, so they may take some times longer than the BARTMIP page.
_EFFORT = 3
# By a dataset's place and a method's title: its evaluation so far, or why it is left out.
Outcomes = Mapping[tuple[int, str], Any]


def _methods(inputs: Inputs) -> Several:
    titles = methods.suitable(inputs)
    return Several(titles, list(titles))


def _other_datasets(inputs: Inputs) -> Several:
    """One that a link names stays chosen even if it is not loaded: none is left out in silence."""
    # Commas part the keys. A file is still found, by its fingerprint.
    options = {key.replace(",", " "): title for key, title in catalogue.titles(inputs.own).items()}
    for wanted in filter(None, map(str.strip, inputs.given.get("with", "").split(","))):
        if not options_meant(wanted, options):
            found = catalogue.find(wanted, inputs.own)
            options[wanted] = found.title if found else f"{wanted} (not loaded)"
    current = inputs.whole.key.replace(",", " ")
    del options[current]
    return Several(options, implied=[current])


def _datasets(inputs: Inputs) -> list[Dataset]:
    others = [catalogue.require(key, inputs.own) for key in inputs[ALSO_ON]]
    return [inputs.dataset, *(common.summarised(inputs, dataset) for dataset in others)]


CHOSEN_METHODS = Setting("methods", "Methods", _methods, methods.summaries())
TUNED = Setting(
    "tuned",
    "Tune each method",
    Switch(),
    "A search of its preset grid inside each fold. It takes some twenty times as long.",
    conditions=(lambda inputs: any(METHODS[name].grid() for name in inputs[CHOSEN_METHODS]),),
)
ALSO_ON = Setting(
    "with", "Also on", _other_datasets, "Each gets its own leaderboard.", look="menu", width=360
)
BOARD = Setting(
    "board",
    "Leaderboard of",
    lambda inputs: Choice(dict(enumerate(dataset.title for dataset in _datasets(inputs)))),
    "All are in the table below.",
    width=220,
    conditions=(lambda inputs: bool(inputs[ALSO_ON]),),
    belongs_to=("data", "with"),
    only_shows=True,
)


def settings() -> list[Setting]:
    protocol = scoring.protocol_settings(
        lambda inputs: math.inf if inputs.get(TUNED) else _EFFORT,
        lambda inputs: [dataset.bags for dataset in _datasets(inputs)],
    )
    return [*DATASET, SCALING, SEED, CHOSEN_METHODS, TUNED, ALSO_ON, *protocol, BOARD]


@dataclass(frozen=True)
class Contest:
    """The work that the settings ask for: each dataset's models by title. `cautions` are known beforehand."""

    datasets: list[Dataset]
    models: list[dict[str, Any]]
    setup: Setup
    cautions: list[Caution]

    def work(self, done: Outcomes) -> Iterator[tuple[tuple[int, str], Any]]:
        """Method by method, so that one which refuses a dataset does not end the others."""
        entries = [(place, title) for place, models in enumerate(self.models) for title in models]
        for at, (place, title) in enumerate(entries):
            if isinstance(done.get((place, title)), Caution):
                continue
            model, bags = self.models[place][title], self.datasets[place].bags
            with stage(f"Scoring {title}", at / len(entries), 1 / len(entries)):
                try:
                    yield from evaluations({(place, title): model}, bags, self.setup.protocol, done=done)
                except InputError as error:
                    yield (place, title), Caution("left out", name=title, reason=str(error))


def contest(inputs: Inputs) -> Contest:
    if not inputs[CHOSEN_METHODS]:
        raise InputError("Choose at least one method.")
    datasets, setup = _datasets(inputs), scoring.setup(inputs)
    for dataset in datasets:
        common.require_few_enough(dataset.bags)
    cautions, models = setup.cautions(inputs.bags), [_models(inputs, inputs.dataset, setup)]
    for dataset in datasets[1:]:
        try:
            cautions = [*cautions, *about(dataset.title, setup.cautions(dataset.bags))]
            models.append(_models(inputs, dataset, setup))
        except InputError as error:
            cautions = [*cautions, Caution("left out", name=dataset.title, reason=str(error))]
            models.append({})
    return Contest(datasets, models, setup, cautions)


def _slowness(method: str) -> tuple[bool, float]:
    """On large bags, the Earth Mover's distance outlasts everything else."""
    return "emd" in needed_by([methods.prototype(method)]), METHODS[method].effort


def _models(inputs: Inputs, dataset: Dataset, setup: Setup) -> dict[str, Any]:
    """The quick ones first, so that the first results come soon."""
    models = {}
    for name in sorted(inputs[CHOSEN_METHODS], key=_slowness):
        method = METHODS[name]
        if dataset.bags.task in method.tasks:
            model = methods.at_defaults(inputs, name, dataset.bags.quantities)
            is_tuned = inputs.get(TUNED) and method.grid()
            models[method.title] = setup.tuned(model, inputs[SEED], grid=method.grid()) if is_tuned else model
    return models


def opening(inputs: Inputs, title: str) -> tuple[str, dict[str, Any]]:
    """The page and the settings that give a row of the leaderboard its score again."""
    name = next(name for name in inputs[CHOSEN_METHODS] if METHODS[name].title == title)
    chosen = methods.opening(name) | {REPEATS.key: inputs.get(REPEATS), PANEL.key: None}
    if shown := inputs.get(BOARD):
        carried = (SCALING, SUMMARISE, TEST, FIRST)  # which another dataset would return to their defaults
        chosen |= {DATA.key: _datasets(inputs)[shown].key} | {each.key: inputs.get(each) for each in carried}
    if inputs.get(TUNED) and METHODS[name].grid():
        return "tune", chosen | dict.fromkeys(each.key for each in (*grid.settings(), BLEND))
    return "predict", chosen


@dataclass(frozen=True)
class CompareResult(Result):
    """`best` is the leader on the dataset that is shown, or None while nothing is scored there."""

    best: Evaluation | None
    published: dict[str, float]


def result(inputs: Inputs, outcomes: Outcomes | None = None) -> CompareResult:
    """From the `outcomes` so far; without any, the work is done here."""
    asked = contest(inputs)
    outcomes = dict(asked.work({})) if outcomes is None else outcomes
    scored: list[dict[str, Evaluation]] = [{} for _ in asked.datasets]
    for (place, title), outcome in outcomes.items():
        if isinstance(outcome, Evaluation):
            scored[place][title] = outcome
    cautions, code = _cautions(asked, outcomes, scored), _code(asked, scored)
    shown = inputs.get(BOARD, 0)
    dataset, results = asked.datasets[shown], scored[shown]
    if not results:
        return CompareResult(None, {}, headline="", code=code, cautions=cautions)

    tables = {"Leaderboard": leaderboard(results)}
    best = results[tables["Leaderboard"]["method"][0]]
    scope = asked.setup.describe(dataset.bags, best)
    if inputs.get(TUNED):
        scope += ", tuned inside the folds"
    if len(asked.datasets) > 1:
        scope = f"{dataset.title}, {scope}"
        tables["Headline score on each dataset"] = _by_dataset(asked.datasets, scored)
    published = {}
    if best.metric == "accuracy" and isinstance(asked.setup.protocol, Protocol):
        sample = sample_name(dataset.bags)
        published = {name: row[sample] / 100 for name, row in PUBLISHED.items() if sample in row}
    if published:
        tables[PUBLISHED_TABLE] = pd.DataFrame(published.items(), columns=["method", "published"])
    has_all = all((shown, title) in outcomes for title in asked.models[shown])
    if best.task != "regression" and has_all and all(each.complete for each in results.values()):
        wrong = np.flatnonzero(always_wrong(results))
        listed = pd.DataFrame({"bag": best.ids[wrong], "label": best.labels[wrong]})
        tables[f"Bags that every method gets wrong ({len(wrong)})"] = listed
    headline = f"{verdict(results)} ({scope})"
    return CompareResult(best, published, headline=headline, code=code, cautions=cautions, tables=tables)


def _by_dataset(datasets: list[Dataset], scored: list[dict[str, Evaluation]]) -> pd.DataFrame:
    columns = {
        dataset.title: {title: each.score for title, each in results.items() if each.complete}
        for dataset, results in zip(datasets, scored, strict=True)
    }
    return pd.DataFrame(columns).rename_axis("method").reset_index(allow_duplicates=True)


def _cautions(asked: Contest, outcomes: Outcomes, scored: list[dict[str, Evaluation]]) -> list[Caution]:
    """Those on another dataset than the sidebar's are named after it."""
    cautions = list(asked.cautions)
    for place, dataset in enumerate(asked.datasets):
        own = [outcomes.get((place, title)) for title in asked.models[place]]
        found = [outcome for outcome in own if isinstance(outcome, Caution)]
        if scored[place]:
            found += verdict(scored[place]).cautions
        if waiting := [title for title in asked.models[place] if (place, title) not in outcomes]:
            found.append(Caution("not started", methods="; ".join(waiting)))
        cautions += about(dataset.title, found) if place else found
    return list(dict.fromkeys(cautions))


def _code(asked: Contest, scored: list[dict[str, Evaluation]]) -> list[str]:
    code = list(asked.setup.code)
    for place, dataset in enumerate(asked.datasets):
        if not scored[place]:
            continue
        if place:
            code += dataset.code()
        code += scoring.comparing_code({title: asked.models[place][title] for title in scored[place]})
        code.append(printing_cautions("milviz.verdict(results).cautions"))
    return code
