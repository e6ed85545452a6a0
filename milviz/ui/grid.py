"""The Tune page's grid: its controls, and the way from a cell to a row, a column and a setting."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from milviz.analyses.scripts import source
from milviz.bags import Array
from milviz.errors import InputError
from milviz.evaluation.results import Evaluation
from milviz.predict.bartmip import BARTMIP_DISTANCES, MEDOID_SHARES, PRESET_SHARES
from milviz.predict.learners import LEARNERS, learners_for, make_learner
from milviz.prepare.scaling import SCALINGS
from milviz.ui import controls
from milviz.ui.settings import as_text
from milviz.ui.view import View

MOST_CELLS = 1000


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
        return [
            ", ".join([distance, *[scaling] * (len(self.scalings) > 1), candidate.title])
            for distance, candidate, scaling in self._rows
        ]

    def scores(self, results: dict[int, Evaluation]) -> Array:
        """Rows × shares, NaN where there is no result yet."""
        shape = tuple(map(len, self.values.values()))
        scores = np.array(
            [results[cell].score if cell in results else np.nan for cell in range(np.prod(shape))]
        )
        return scores.reshape(shape).swapaxes(2, 3).reshape(-1, len(self.shares))

    def settings_at(self, place: int) -> dict[str, Any]:
        """The BARTMIP page's settings for a place in `scores`, counted row by row."""
        row, column = divmod(place, len(self.shares))
        distance, candidate, scaling = self._rows[row]
        chosen = dict(
            learner=candidate.name, medoids=self.shares[column], scaling=scaling, use_k=None, show=None
        )
        chosen |= dict(all_variants=True) if distance == "all" else dict(all_variants=None, distance=distance)
        return chosen | {f"{candidate.name}.{key}": value for key, value in candidate.parameters.items()}

    def table(self, results: dict[int, Evaluation]) -> pd.DataFrame:
        cells = list(
            product(self.distances, [each.title for each in self.candidates], self.shares, self.scalings)
        )
        rows = [(*cells[cell], result.score, len(result.folds)) for cell, result in results.items()]
        columns = [
            "distance",
            "learner",
            "medoids",
            "scaling",
            next(iter(results.values())).metric,
            "folds done",
        ]
        return pd.DataFrame(rows, columns=columns).sort_values(columns[-2], ascending=False, kind="stable")

    def chosen(self, nested: Evaluation) -> pd.DataFrame:
        titles = {
            source(learner): each.title
            for learner, each in zip(self.values["estimator"], self.candidates, strict=True)
        }
        picks = [fold.chosen or {} for fold in nested.folds]
        rows = [
            {"fold": at + 1} | pick | {"estimator": titles[source(pick["estimator"])]}
            for at, pick in enumerate(picks)
        ]
        return pd.DataFrame(rows).rename(columns={"estimator": "learner", "n_clusters": "medoids"})


def grid_controls(view: View) -> Grid:
    regression = view.bags.quantities
    hint = "'all' gives the learner the three variants side by side."
    distances = controls.several(
        "grid.distance", "Distances", BARTMIP_DISTANCES, BARTMIP_DISTANCES, help=hint
    )
    with st.popover("Medoids, scaling", icon=":material/grid_on:", help="More of the grid."):
        labels = {share: f"{share:.0%}" for share in MEDOID_SHARES}
        shares = controls.several(
            "grid.medoids", "Medoids", labels, PRESET_SHARES, help="Shares of the training bags."
        )
        hint = controls.explained(SCALINGS)
        scalings = controls.several("grid.scaling", "Scalings", list(SCALINGS), [view.scaling], help=hint)
    with st.popover(
        "Learners", icon=":material/model_training:", help="The base learners and their parameters."
    ):
        titles = {name: learner.name(regression) for name, learner in learners_for(regression).items()}
        names = controls.several("grid.learners", "Learners", titles, ["rbf-svm"], help="Each adds rows.")
        candidates = [
            each for name in names for each in _candidates(name, titles[name], named=len(names) > 1)
        ]
    count = len(distances) * len(candidates) * len(shares) * len(scalings)
    if not count:
        raise InputError(
            "The grid is empty: choose at least one distance, share of medoids, scaling and learner."
        )
    if count > MOST_CELLS:
        raise InputError(
            f"This grid has {count:,} cells; the page takes up to {MOST_CELLS:,}. Choose fewer values."
        )
    return Grid(distances, candidates, shares, scalings, regression)


def _candidates(name: str, title: str, named: bool) -> list[Candidate]:
    knobs = LEARNERS[name].parameters
    values = {}
    for key, knob in knobs.items():
        preset = knob.preset or (knob.default,)
        chosen = controls.several(
            f"grid.{name}.{key}", f"{title}: {knob.title}", knob.values, preset, help=knob.help
        )
        values[key] = chosen or [knob.default]
    candidates = []
    for combination in product(*values.values()):
        parameters = dict(zip(values, combination, strict=True))
        varied = [
            f"{knobs[key].title} {as_text(value)}" for key, value in parameters.items() if values[key][1:]
        ]
        candidates.append(Candidate(" ".join([title] * (named or not varied) + varied), name, parameters))
    return candidates
