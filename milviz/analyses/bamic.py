"""The BAMIC page: one clustering, step by step, and how much it owes to its start."""

from dataclasses import dataclass

import numpy as np
from sklearn.base import clone

from milviz.analyses import clustering, layouts
from milviz.analyses.clustering import DISTANCE, PICKS, START, is_drawn
from milviz.analyses.common import SCALING, SEED
from milviz.analyses.inputs import Inputs
from milviz.analyses.result import Result
from milviz.analyses.scripts import Code, call, source
from milviz.analyses.settings import Choice, Setting, labelled
from milviz.bags import Array
from milviz.cluster.bamic import BAMIC
from milviz.cluster.medoids import STARTS, Step
from milviz.cluster.quality import cluster_table, entropy, instability, purity
from milviz.cluster.runs import cluster_runs
from milviz.distances.table import DISTANCES

MANY_STARTS = 100
_MOST_DRAWN = 3000


def has_start(inputs: Inputs) -> bool:
    """Whether there is anything to cluster from: not before the first pick."""
    return is_drawn(inputs) or bool(inputs[PICKS])


def _rivals(inputs: Inputs) -> Choice:
    options = {"": "nothing", "seed": "the next seed"}
    options |= {name: f"{name} start" for name in STARTS if name != inputs[START]}
    options |= {name: f"{name} distance" for name in DISTANCES if name != inputs[DISTANCE]}
    return Choice(options)


def _canvases(inputs: Inputs) -> Choice:
    bags = inputs.drawn.bags
    as_they_are = ["Bags"] if bags.n_features == 2 and len(bags.instances) <= _MOST_DRAWN else []
    return Choice(labelled([*as_they_are, "MDS", "UMAP"]))


def _needs_seed(inputs: Inputs) -> bool:
    draws_a_rival = inputs.get(BESIDE) in ("seed", *STARTS)
    return is_drawn(inputs) or draws_a_rival or inputs.get(BELOW) == "starts" or inputs[CANVAS] == "UMAP"


BESIDE = Setting(
    "beside", "Beside it, run", _rivals, "A second run on the same map.", width=190, conditions=(has_start,)
)
CANVAS = Setting(
    "canvas",
    "Map",
    _canvases,
    "Where bags are drawn. Clustering always uses the true distances, so it can cut across the map.",
    look="buttons",
)
BELOW = Setting(
    "below",
    "Look at",
    Choice({"clusters": "Clusters", "starts": "Many starts"}),
    f"This run, or what {MANY_STARTS} starts do.",
    look="buttons",
    conditions=(has_start,),
    only_shows=True,
)


def settings() -> list[Setting]:
    own = [SEED.only_if(_needs_seed), BESIDE, CANVAS, *layouts.umap_settings(CANVAS), BELOW]
    return [*clustering.settings(can_pick=True), *own]


@dataclass(frozen=True)
class ManyStarts:
    """Each start's final cost, and how much each bag's companions change between the starts."""

    init: str
    costs: Array
    restlessness: Array

    def __str__(self) -> str:
        lowest = self.costs.min()
        count = np.isclose(self.costs, lowest).sum()
        return f"{count} of {len(self.costs)} {self.init} starts reach the lowest cost, {lowest:.5g}."


@dataclass(frozen=True)
class BamicResult(Result):
    """`scores` has the cost and, given classes, purity and entropy. `runs` has each run's steps by name."""

    model: BAMIC
    scores: dict[str, float]
    runs: dict[str, list[Step]]
    many: ManyStarts | None


def format_measure(name: str, value: float) -> str:
    return f"{value:.5g}" if name == "cost" else f"{value:.3f}"


def result(inputs: Inputs) -> BamicResult:
    bags, model = inputs.bags, clustering.clustering(inputs)
    scores = {"cost": model.inertia_}
    code = [*clustering.clustering_code(inputs), "print(f'cost {model.inertia_:.5g}')"]
    if len(bags.classes):
        for name, measure in (("purity", purity), ("entropy", entropy)):
            scores[name] = measure(bags.labels, model.labels_)
            code.append(f"print(f'{name} {{milviz.{name}(bags.labels, model.labels_):.3f}}')")
    headline = ", ".join(f"{name} {format_measure(name, value)}" for name, value in scores.items())

    runs = {f"{inputs[DISTANCE]} distance, {inputs[START]} start": model.history_}
    if inputs[BESIDE]:
        name, rival = _rivals(inputs).options[inputs[BESIDE]], _rival(inputs)
        beside = clustering.fitted(rival, bags)
        runs[name] = beside.history_
        headline += f" (beside it, {name}: cost {beside.inertia_:.5g})"
        code += [f"beside = {source(rival)}.fit(bags)", "print(f'beside it, cost {beside.inertia_:.5g}')"]
    many = None
    if inputs[BELOW] == "starts":
        many, lines = _many_starts(inputs, model.n_clusters)
        code += lines
    if inputs[CANVAS] != "Bags":
        code += layouts.layout_code(inputs, inputs[CANVAS])

    medoids = bags.ids[model.medoid_indices_[model.labels_]]
    tables = {
        "Clusters": cluster_table(bags, model.labels_, model.medoid_indices_),
        "Assignments": clustering.assignments(bags, model).assign(medoid=medoids),
    }
    cautions = clustering.cautions(inputs)
    return BamicResult(
        model, scores, runs, many, headline=headline, code=code, cautions=cautions, tables=tables
    )


def _drawn_start(inputs: Inputs) -> str:
    """Picks cannot be drawn again, so other runs start at random."""
    return str(inputs[START]) if is_drawn(inputs) else "random"


def _rival(inputs: Inputs) -> BAMIC:
    model, change = clone(clustering.estimator(inputs)), inputs[BESIDE]
    if change == "seed":
        return model.set_params(init=_drawn_start(inputs), random_state=inputs[SEED] + 1)
    if change in STARTS:
        return model.set_params(init=change, random_state=inputs[SEED])
    return model.set_params(distance=change)


def _many_starts(inputs: Inputs, k: int) -> tuple[ManyStarts, list[str]]:
    init = _drawn_start(inputs)
    arguments = (k, inputs[SCALING], inputs[DISTANCE], init, MANY_STARTS, inputs[SEED])
    runs = cluster_runs(inputs.bags, *arguments)
    code = [
        "many = " + call("milviz.cluster_runs", Code("bags"), *arguments),
        "print(f'lowest cost of many starts {many.costs.min():.5g}')",
    ]
    return ManyStarts(init, runs.costs, instability(runs.labels)), code
