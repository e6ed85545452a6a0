"""The Tune page's grid: its settings, and the way from a cell to a row, a column and a link."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from milviz.analyses import bartmip
from milviz.analyses.clustering import DISTANCE
from milviz.analyses.common import SCALING
from milviz.analyses.inputs import Inputs
from milviz.analyses.scripts import source
from milviz.analyses.settings import Setting, Several, as_text, explained, labelled
from milviz.bags import Array
from milviz.distances.table import DISTANCES
from milviz.errors import InputError
from milviz.evaluation.results import Evaluation
from milviz.predict.bartmip import PRESET_DISTANCES, PRESET_SHARES
from milviz.predict.learners import LEARNERS, make_learner
from milviz.predict.parameters import Span
from milviz.prepare.scaling import SCALINGS

MOST_CELLS = 1000

GRID_DISTANCES = Setting(
    "grid.distance",
    "Distances",
    Several(labelled([*DISTANCES, "all"]), PRESET_DISTANCES),
    "'all' gives the learner the three Hausdorff variants side by side.",
)
GRID_MEDOIDS = Setting(
    "grid.medoids", "Medoids", Several(bartmip.SHARES, PRESET_SHARES), "Shares of the training bags."
)
GRID_SCALINGS = Setting(
    "grid.scaling",
    "Scalings",
    Several(labelled(SCALINGS)),
    f"With none chosen, the sidebar's is used.\n{explained(SCALINGS)}",
)
GRID_LEARNERS = Setting(
    "grid.learners",
    "Learners",
    lambda inputs: Several(bartmip.learner_titles(inputs), ["rbf-svm"]),
    "Each adds rows.",
)


def learner_settings(learner: str) -> dict[str, Setting]:
    """By the learner's parameters."""
    found = {}
    for name, parameter in LEARNERS[learner].parameters.items():
        preset = parameter.preset or (parameter.default,)
        values = preset if isinstance(parameter.values, Span) else parameter.values
        found[name] = Setting(
            f"grid.{learner}.{name}",
            f"{LEARNERS[learner].title}: {parameter.title}",
            Several(labelled(values), preset, when_empty=[parameter.default]),
            parameter.help,
            conditions=(lambda inputs: learner in inputs[GRID_LEARNERS],),
        )
    return found


def parameter_settings() -> list[Setting]:
    return [setting for learner in LEARNERS for setting in learner_settings(learner).values()]


@dataclass(frozen=True)
class Candidate:
    """A learner with its parameters."""

    title: str
    name: str
    parameters: dict[str, Any]


@dataclass(frozen=True)
class Grid:
    distances: list[str]
    candidates: list[Candidate]
    shares: list[float]
    scalings: list[str]
    regression: bool

    @property
    def size(self) -> int:
        return len(self._rows) * len(self.shares)

    @cached_property
    def values(self) -> dict[str, list[Any]]:
        """In alphabetical order, which is the order in which the cells are numbered."""
        learners = [
            make_learner(each.name, regression=self.regression, **each.parameters) for each in self.candidates
        ]
        return dict(
            distance=self.distances, estimator=learners, n_clusters=self.shares, scaling=self.scalings
        )

    @cached_property
    def _rows(self) -> list[tuple[str, Candidate, str]]:
        return list(product(self.distances, self.candidates, self.scalings))

    @property
    def row_variants(self) -> list[str]:
        return [distance for distance, _, _ in self._rows]

    @property
    def row_names(self) -> list[str]:
        if len(self.scalings) == 1:
            return [f"{distance}, {candidate.title}" for distance, candidate, _ in self._rows]
        return [f"{distance}, {scaling}, {candidate.title}" for distance, candidate, scaling in self._rows]

    def scores(self, results: Mapping[int, Evaluation]) -> Array:
        """Rows × shares, NaN where there is no result yet."""
        shape = tuple(map(len, self.values.values()))
        scores = [results[cell].score if cell in results else np.nan for cell in range(self.size)]
        return np.reshape(scores, shape).swapaxes(2, 3).reshape(-1, len(self.shares))

    def settings_at(self, place: int) -> dict[str, Any]:
        """The BARTMIP page's settings for a place in `scores`, counted row by row. None is the default."""
        row, column = divmod(place, len(self.shares))
        distance, candidate, scaling = self._rows[row]
        chosen: dict[str, Any] = {
            bartmip.LEARNER.key: candidate.name,
            bartmip.MEDOIDS.key: self.shares[column],
            bartmip.ALL_VARIANTS.key: distance == "all",
            bartmip.USE_K.key: None,
            bartmip.PANEL.key: None,
            SCALING.key: scaling,
        }
        if distance != "all":
            chosen[DISTANCE.key] = distance
        for name, setting in bartmip.learner_settings(candidate.name).items():
            chosen[setting.key] = candidate.parameters[name]
        return chosen

    def table(self, results: Mapping[int, Evaluation]) -> pd.DataFrame:
        titles = [each.title for each in self.candidates]
        cells = list(product(self.distances, titles, self.shares, self.scalings))
        rows = [(*cells[cell], result.score, len(result.folds)) for cell, result in results.items()]
        metric = next(iter(results.values())).metric
        columns = ["distance", "learner", "medoids", "scaling", metric, "folds done"]
        return pd.DataFrame(rows, columns=columns).sort_values(metric, ascending=False, kind="stable")

    def chosen(self, nested: Evaluation) -> pd.DataFrame:
        """The best cell of each fold's own search."""
        learners = zip(self.values["estimator"], self.candidates, strict=True)
        titles = {source(learner): candidate.title for learner, candidate in learners}
        rows = []
        for number, fold in enumerate(nested.folds, 1):
            best = fold.chosen or {}
            rows.append({"fold": number, **best, "estimator": titles[source(best["estimator"])]})
        return pd.DataFrame(rows).rename(columns={"estimator": "learner", "n_clusters": "medoids"})


def grid(inputs: Inputs) -> Grid:
    distances, shares = inputs[GRID_DISTANCES], inputs[GRID_MEDOIDS]
    scalings = inputs[GRID_SCALINGS] or [inputs[SCALING]]
    candidates = [each for learner in inputs[GRID_LEARNERS] for each in _candidates(inputs, learner)]
    found = Grid(distances, candidates, shares, scalings, inputs.bags.quantities)
    if not found.size:
        raise InputError("The grid is empty: choose at least one distance, share of medoids and learner.")
    if found.size > MOST_CELLS:
        raise InputError(
            f"This grid has {found.size:,} cells; the page takes up to {MOST_CELLS:,}. Choose fewer values."
        )
    return found


def _candidates(inputs: Inputs, learner: str) -> list[Candidate]:
    """Each is titled by what sets it apart from the others."""
    values = {name: inputs[setting] for name, setting in learner_settings(learner).items()}
    varied = [name for name in values if len(values[name]) > 1]
    candidates = []
    for combination in product(*values.values()):
        chosen = dict(zip(values, combination, strict=True))
        words = [f"{LEARNERS[learner].parameters[name].title} {as_text(chosen[name])}" for name in varied]
        if len(inputs[GRID_LEARNERS]) > 1 or not varied:
            words.insert(0, bartmip.learner_titles(inputs)[learner])
        candidates.append(Candidate(" ".join(words), learner, chosen))
    return candidates
