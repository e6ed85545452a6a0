"""The numbers that a claim can name. Each is read off the result of the page that shows it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from milviz.analyses import bamic, distances, methods, predict, predictions, quality, tune
from milviz.analyses.catalogue import Dataset
from milviz.analyses.clustering import START, K
from milviz.analyses.common import BAG
from milviz.analyses.inputs import Inputs
from milviz.analyses.pages import inputs_for
from milviz.errors import InputError


@dataclass(frozen=True)
class Measure:
    """`page` shows this number, once the settings that `showing` gives are added to the claim's."""

    page: str
    read: Callable[[Inputs], float]
    showing: Callable[[Inputs], dict[str, str]] = lambda inputs: {}

    def page_for(self, step_page: str, texts: dict[str, str]) -> str:
        """What the BARTMIP page shows of BARTMIP, the Predict page shows of any method."""
        is_any_method = step_page == "predict" or methods.METHOD.key in texts
        return "predict" if self.page == "bartmip" and is_any_method else self.page

    def inputs(self, step_page: str, texts: dict[str, str], own: Sequence[Dataset] = ()) -> Inputs:
        page = self.page_for(step_page, texts)
        return inputs_for(page, texts | self.showing(inputs_for(page, texts, own)), own)


def _label(inputs: Inputs) -> float:
    label = np.asarray(inputs.bags.labels).tolist()[inputs[BAG]] if inputs.bags.labelled.any() else None
    if not isinstance(label, int | float):
        raise InputError("This bag's label is not a number.")
    return label


def _of_clusters(name: str) -> Callable[[Inputs], float]:
    def read(inputs: Inputs) -> float:
        if not bamic.has_start(inputs):
            raise InputError("No medoids are picked.")
        scores = bamic.result(inputs).scores
        if name not in scores:
            raise InputError(f"These bags have no classes, and so no {name}.")
        return scores[name]

    return read


def _one_line(inputs: Inputs) -> dict[str, str]:
    """A claim names its line of the Quality page by `start`, as on the BAMIC page."""
    chosen = {quality.STARTS_DRAWN.key: inputs.given[START.key]} if START.key in inputs.given else {}
    return chosen | {quality.MEASURES.key: "labels"}


def _one_point(inputs: Inputs) -> dict[str, str]:
    return _one_line(inputs) | {quality.KS.key: str(inputs[K])}


def _of_curve(column: str) -> Callable[[Inputs], float]:
    def read(inputs: Inputs) -> float:
        first = next(iter(quality.result(inputs).curves.values()))
        if column not in first:
            raise InputError("These bags have no classes, and so no purity.")
        return float(first.set_index("k")[column][inputs[K]])

    return read


def _points_in_bands(inputs: Inputs) -> float:
    checks = quality.result(inputs).checks
    if not checks:
        raise InputError("These bags have no reference values.")
    return int(next(iter(checks.values()))["inside"].sum())


def _feature_count(inputs: Inputs) -> float:
    if inputs[predict.PANEL] != "table":
        raise InputError("This method has no feature table.")
    return len(predictions.feature_table(inputs, methods.estimator(inputs)).columns)


def _best_cell(inputs: Inputs) -> float:
    return tune.result(inputs, tune.finished(tune.search(inputs), nested=False)).best.score


def _nested_score(inputs: Inputs) -> float:
    nested = tune.result(inputs).nested
    assert nested is not None
    return nested.score


MEASURES = {
    "label": Measure("data", _label),
    "distance": Measure("distances", lambda inputs: distances.result(inputs).value),
    "largest distance": Measure("distances", lambda inputs: distances.result(inputs).matrix.max()),
    "cost": Measure("bamic", _of_clusters("cost")),
    "purity": Measure("bamic", _of_clusters("purity")),
    "mean purity": Measure("quality", _of_curve("purity"), _one_point),
    "chance purity": Measure("quality", _of_curve("purity_chance"), _one_point),
    "points in the bands": Measure("quality", _points_in_bands, _one_line),
    "features": Measure("bartmip", _feature_count, lambda inputs: {predict.PANEL.key: "table"}),
    "score": Measure("bartmip", lambda inputs: predict.result(inputs).evaluation.score),
    "best cell": Measure("tune", _best_cell),
    "nested score": Measure("tune", _nested_score),
}
