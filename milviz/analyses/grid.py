"""The Tune page's grid: its settings, and the way from a cell to a row, a column and a link."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import compress, product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from milviz.analyses import methods
from milviz.analyses.clustering import DISTANCE
from milviz.analyses.common import SCALING
from milviz.analyses.inputs import Inputs
from milviz.analyses.methods import ALL_VARIANTS, BARTMIP, LEARNER, MEDOIDS, METHOD
from milviz.analyses.scripts import source
from milviz.analyses.settings import Condition, Setting, Several, as_text, explained, labelled
from milviz.bags import Array
from milviz.distances.table import DISTANCES
from milviz.errors import InputError
from milviz.evaluation.results import Evaluation
from milviz.predict.bartmip import PRESET_SHARES
from milviz.predict.learners import LEARNERS, make_learner
from milviz.predict.methods import METHODS
from milviz.predict.parameters import Parameter, Span
from milviz.prepare.scaling import SCALINGS

MOST_CELLS = 1000
_VALUES_OF_A_SPAN = 4


def _distances(inputs: Inputs) -> Several:
    parameter = METHODS[inputs[METHOD]].parameters["distance"]
    names = [*DISTANCES, "all"] if inputs[METHOD] == BARTMIP else DISTANCES
    return Several(labelled(names), parameter.preset or [parameter.default])


GRID_DISTANCES = Setting(
    "grid.distance",
    "Distances",
    _distances,
    "'all' gives BARTMIP's learner the three Hausdorff variants side by side.",
    conditions=(lambda inputs: methods.has_distance(inputs[METHOD]),),
    belongs_to=("method",),
)
GRID_MEDOIDS = Setting(
    "grid.medoids",
    "Medoids",
    Several(methods.SHARES, PRESET_SHARES),
    "Shares of the training bags.",
    conditions=(lambda inputs: inputs[METHOD] == BARTMIP,),
)
GRID_SCALINGS = Setting(
    "grid.scaling",
    "Scalings",
    Several(labelled(SCALINGS)),
    f"With none chosen, the sidebar's is used.\n{explained(SCALINGS)}",
)
GRID_LEARNERS: Setting = Setting(
    "grid.learners",
    "Learners",
    lambda inputs: Several(methods.learner_titles(inputs), ["rbf-svm"]),
    "Each adds rows.",
    conditions=(lambda inputs: methods.has_learner(inputs[METHOD]),),
)


def _values_setting(key: str, label: str, parameter: Parameter, condition: Condition) -> Setting:
    preset, values = parameter.preset or (parameter.default,), parameter.values
    if isinstance(values, Span):
        steps = np.round(np.linspace(0, values.high - values.low, _VALUES_OF_A_SPAN) / values.step)
        spread = [type(values.low)(round(values.low + count * values.step, 6)) for count in steps]
        values = tuple(sorted({*spread, *preset, parameter.default}))
    kind = Several(labelled(values), preset, when_empty=[parameter.default])
    return Setting(key, label, kind, parameter.help, conditions=(condition,))


def learner_settings(learner: str) -> dict[str, Setting]:
    """By the learner's parameters."""
    return {
        name: _values_setting(
            f"grid.{learner}.{name}",
            f"{LEARNERS[learner].title}: {parameter.title}",
            parameter,
            lambda inputs: learner in inputs.get(GRID_LEARNERS, ()),
        )
        for name, parameter in LEARNERS[learner].parameters.items()
    }


def method_settings(method: str) -> dict[str, Setting]:
    """By the method's own parameters."""
    return {
        name: _values_setting(
            f"grid.{method}.{name}", each.title, each, lambda inputs: inputs[METHOD] == method
        )
        for name, each in methods.own_parameters(method).items()
    }


def all_learner_settings() -> list[Setting]:
    return [setting for learner in LEARNERS for setting in learner_settings(learner).values()]


def settings() -> list[Setting]:
    of_methods = [setting for method in METHODS for setting in method_settings(method).values()]
    return [GRID_DISTANCES, GRID_MEDOIDS, GRID_SCALINGS, GRID_LEARNERS, *all_learner_settings(), *of_methods]


class Option(NamedTuple):
    """One value of a parameter: as the estimator, a table, a row's name and the Predict page have it."""

    value: Any
    listed: Any
    label: str
    settings: dict[str, Any]


class Axis(NamedTuple):
    title: str
    options: list[Option]


@dataclass(frozen=True)
class Grid:
    """`axes` are by parameter, in alphabetical order, in which the cells are numbered. One is the columns."""

    axes: dict[str, Axis]
    across: str

    @property
    def size(self) -> int:
        return len(self._rows) * len(self.columns.options)

    @property
    def values(self) -> dict[str, list[Any]]:
        return {name: [option.value for option in axis.options] for name, axis in self.axes.items()}

    @property
    def columns(self) -> Axis:
        return self.axes[self.across]

    @property
    def column_names(self) -> list[str]:
        return [each.listed if isinstance(each.listed, str) else each.label for each in self.columns.options]

    @property
    def _down(self) -> dict[str, Axis]:
        return {name: axis for name, axis in self.axes.items() if name != self.across}

    @cached_property
    def _rows(self) -> list[tuple[Option, ...]]:
        return list(product(*(axis.options for axis in self._down.values())))

    @property
    def row_names(self) -> list[str]:
        """A row is named by its distance, its learner and whatever else varies."""
        named = [
            name in ("distance", "estimator") or len(axis.options) > 1 for name, axis in self._down.items()
        ]
        return [", ".join(option.label for option in compress(row, named)) or "–" for row in self._rows]

    @property
    def row_groups(self) -> list[str]:
        """Each row's distance, or else the first thing that it is named by."""
        if "distance" not in self._down:
            return [name.partition(", ")[0] for name in self.row_names]
        return [row[list(self._down).index("distance")].label for row in self._rows]

    def scores(self, results: Mapping[int, Evaluation]) -> Array:
        """Rows × columns, NaN where there is no result yet."""
        scores = [results[cell].score if cell in results else np.nan for cell in range(self.size)]
        by_axis = np.reshape(scores, [len(axis.options) for axis in self.axes.values()])
        return np.moveaxis(by_axis, list(self.axes).index(self.across), -1).reshape(len(self._rows), -1)

    def settings_at(self, place: int) -> dict[str, Any]:
        """The Predict page's settings for a place in `scores`, counted row by row."""
        row, column = divmod(place, len(self.columns.options))
        options = (*self._rows[row], self.columns.options[column])
        return {key: value for option in options for key, value in option.settings.items()}

    def table(self, results: Mapping[int, Evaluation]) -> pd.DataFrame:
        cells = list(product(*([option.listed for option in axis.options] for axis in self.axes.values())))
        rows = [(*cells[cell], result.score, len(result.folds)) for cell, result in results.items()]
        metric = next(iter(results.values())).metric
        columns = [*(axis.title for axis in self.axes.values()), metric, "folds done"]
        return pd.DataFrame(rows, columns=columns).sort_values(metric, ascending=False, kind="stable")

    def chosen(self, nested: Evaluation) -> pd.DataFrame:
        """The best cell of each fold's own search."""
        table: dict[str, Any] = {"fold": range(1, len(nested.folds) + 1)}
        for name, axis in self.axes.items():
            listed = {source(option.value): option.listed for option in axis.options}
            table[axis.title] = [listed[source((fold.chosen or {})[name])] for fold in nested.folds]
        return pd.DataFrame(table)


def grid(inputs: Inputs) -> Grid:
    method, axes = inputs[METHOD], {}
    for name, setting in method_settings(method).items():
        key = methods.parameter_settings(method)[name].key
        axes[name] = _axis(setting.label, key, inputs[setting], prefix=f"{setting.label} ")
    # The columns are a parameter of the method's own where it has any, so that the curves mean something.
    across = max(axes, key=lambda name: len(axes[name].options), default="scaling")
    axes["scaling"] = _axis("scaling", SCALING.key, inputs[GRID_SCALINGS] or [inputs[SCALING]])
    if inputs.uses(GRID_DISTANCES):
        axes["distance"] = Axis("distance", list(map(_distance_option, inputs[GRID_DISTANCES])))
    if inputs.uses(GRID_LEARNERS):
        options = [
            option for learner in inputs[GRID_LEARNERS] for option in _learner_options(inputs, learner)
        ]
        axes["estimator"] = Axis("learner", options)
    if inputs.uses(GRID_MEDOIDS):
        shares = [
            Option(each, each, methods.SHARES[each], {MEDOIDS.key: each}) for each in inputs[GRID_MEDOIDS]
        ]
        axes["n_clusters"], across = Axis("medoids", shares), "n_clusters"
    if empty := [axis.title for axis in axes.values() if not axis.options]:
        raise InputError(f"The grid is empty: choose at least one value for the {' and the '.join(empty)}.")
    found = Grid(dict(sorted(axes.items())), across)
    if found.size > MOST_CELLS:
        raise InputError(
            f"This grid has {found.size:,} cells; the page takes up to {MOST_CELLS:,}. Choose fewer values."
        )
    return found


def _axis(title: str, key: str, values: list[Any], prefix: str = "") -> Axis:
    return Axis(
        title, [Option(value, as_text(value), prefix + as_text(value), {key: value}) for value in values]
    )


def _distance_option(name: str) -> Option:
    return Option(name, name, name, {ALL_VARIANTS.key: True} if name == "all" else {DISTANCE.key: name})


def _learner_options(inputs: Inputs, learner: str) -> list[Option]:
    """Each is titled by what sets it apart from the others."""
    values = {name: inputs[setting] for name, setting in learner_settings(learner).items()}
    varied = [name for name in values if len(values[name]) > 1]
    keys = {name: setting.key for name, setting in methods.learner_settings(learner).items()}
    options = []
    for combination in product(*values.values()):
        chosen = dict(zip(values, combination, strict=True))
        words = [f"{LEARNERS[learner].parameters[name].title} {as_text(chosen[name])}" for name in varied]
        if len(inputs[GRID_LEARNERS]) > 1 or not varied:
            words.insert(0, methods.learner_titles(inputs)[learner])
        made = make_learner(learner, regression=inputs.bags.quantities, **chosen)
        opening = {LEARNER.key: learner} | {keys[name]: value for name, value in chosen.items()}
        options.append(Option(made, " ".join(words), " ".join(words), opening))
    return options
