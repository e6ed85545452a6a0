"""Compute the numbers that a lesson's answers quote."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

import milviz
from milviz.bags import Bags
from milviz.cluster.quality import MUSK1_BANDS
from milviz.lessons import Step
from milviz.options import DEFAULT_MEDOID_SHARE, require_option
from milviz.toys import TOYS, parse_edits


@dataclass(frozen=True)
class _Case:
    """A step's settings, with the pages' defaults for the rest."""

    given: dict[str, Any]

    def __getitem__(self, key: str) -> Any:
        toy = TOYS.get(self.given.get("data", ""))
        defaults = dict(data="musk1", distance="average", seed=0, start="random", restarts=1, a=0, b=1, bag=0)
        defaults |= dict(
            k=toy.k if toy else 5, scaling="none" if toy else "auto", medoids=DEFAULT_MEDOID_SHARE
        )
        return (defaults | self.given)[key]

    @cached_property
    def bags(self) -> Bags:
        if self["data"] not in TOYS:
            return milviz.load_sample(self["data"])
        toy = milviz.make_toy(self["data"], self.given.get("toy_bags"), seed=self.given.get("toy_draw", 0))
        return milviz.edit_instances(toy, parse_edits(self.given.get("edits", "")))

    def bamic(self) -> Any:
        options = dict(distance=self["distance"], scaling=self["scaling"], random_state=self["seed"])
        return milviz.BAMIC(self["k"], init=self["start"], n_init=self["restarts"], **options).fit(self.bags)

    def curves(self, ks: list[int]) -> Any:
        return milviz.quality_curves(
            self.bags, ks, self["scaling"], self["distance"], self["start"], seed=self["seed"]
        )

    def bartmip(self) -> Any:
        medoids = self["k"] if self.given.get("use_k") else self["medoids"]
        return milviz.BARTMIP(
            None, medoids, distance=self["distance"], scaling=self["scaling"], random_state=self["seed"]
        )

    def score(self, model: Any) -> float:
        return milviz.evaluate(model, self.bags, milviz.Protocol(seed=self["seed"])).score

    def best_cell(self) -> float:
        cells = milviz.grid_cells(self.bartmip(), milviz.preset_grid())
        return max(
            cell.score
            for cell in milviz.compare(cells, self.bags, milviz.Protocol(seed=self["seed"])).values()
        )


MEASURES: dict[str, Callable[[_Case], float]] = {
    "label": lambda case: np.asarray(case.bags.labels)[case["bag"]],
    "distance": lambda case: milviz.distance_matrix(case.bags, case["scaling"], case["distance"])[
        case["a"], case["b"]
    ],
    "largest distance": lambda case: milviz.distance_matrix(
        case.bags, case["scaling"], case["distance"]
    ).max(),
    "cost": lambda case: case.bamic().inertia_,
    "purity": lambda case: milviz.purity(case.bags.labels, case.bamic().labels_),
    "mean purity": lambda case: case.curves([case["k"]])["purity"][0],
    "chance purity": lambda case: case.curves([case["k"]])["purity_chance"][0],
    "points in the bands": lambda case: milviz.against_bands(case.curves(list(MUSK1_BANDS["k"])))[
        "inside"
    ].sum(),
    "features": lambda case: case.bartmip().fit(case.bags).training_features_.shape[1],
    "score": lambda case: case.score(case.bartmip()),
    "best cell": lambda case: case.best_cell(),
    "nested score": lambda case: case.score(milviz.TunedBARTMIP(case.bartmip(), random_state=case["seed"])),
}


def measure(step: Step, name: str) -> float:
    """The value of one of the step's claims, under the settings in force after the guess."""
    claim = step.claims[name]
    require_option("A claim's measure", claim.measure, MEASURES)
    return float(MEASURES[claim.measure](_Case(step.settings | step.reveal | claim.settings)))


def answer(step: Step) -> str:
    """The answer, with the claims that it names filled in."""
    return step.answer.format(
        **{name: measure(step, name) for name in step.claims if f"{{{name}:" in step.answer}
    )
