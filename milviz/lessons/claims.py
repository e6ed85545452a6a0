"""Compute the numbers that a lesson's answers quote."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

import milviz
from milviz.bags import Bags
from milviz.datasets.published import MUSK1_BANDS
from milviz.datasets.samples import SAMPLES
from milviz.datasets.toys import TOYS, parse_edits
from milviz.errors import require_option
from milviz.lessons import Step
from milviz.predict.bartmip import DEFAULT_MEDOID_SHARE, MEDOID_SHARES
from milviz.predict.learners import LEARNERS, learners_for
from milviz.runtime.cache import remember


@dataclass(frozen=True)
class _Case:
    """A step's settings, with the pages' defaults for the rest."""

    given: dict[str, Any]

    def __getitem__(self, key: str) -> Any:
        toy = TOYS.get(self.given.get("data", ""))
        defaults = dict(data="musk1", distance="average", seed=0, start="random", restarts=1, a=0, b=1, bag=0)
        defaults |= dict(k=toy.k if toy else 5, scaling="none" if toy else "auto")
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

    def switched(self, key: str, default: bool = False) -> bool:
        return str(self.given.get(key, default)) in ("1", "True")

    def option(self, key: str, options: Iterable[Any], default: Any) -> Any:
        """As a page reads a setting: one of its options, which may be given as text, or else the default."""
        given = self.given.get(key)
        return next((option for option in options if given in (option, str(option))), default)

    @cached_property
    def learner(self) -> str:
        return self.option("learner", learners_for(self.bags.quantities), "rbf-svm")

    def bartmip(self) -> Any:
        """The BARTMIP page's model."""
        regression = self.bags.quantities
        knobs = {
            name: self.option(f"{self.learner}.{name}", knob.values, knob.default)
            for name, knob in LEARNERS[self.learner].parameters.items()
        }
        share = self.option("medoids", MEDOID_SHARES, DEFAULT_MEDOID_SHARE)
        return (milviz.BARTMIPRegressor if regression else milviz.BARTMIP)(
            milviz.make_learner(self.learner, regression=regression, **knobs),
            self["k"] if self.switched("use_k") else share,
            distance="all" if self.switched("all_variants") else self["distance"],
            scaling=self["scaling"],
            random_state=self["seed"],
        )

    def test_set(self) -> Bags:
        names = [*SAMPLES, *TOYS]
        others = (milviz.load_sample(name) for name in names if name != self["data"])
        alike = (other for other in others if other.feature_names == self.bags.feature_names)
        name = self.option("test", names, None)
        test = milviz.load_sample(name) if name else next(alike, self.bags)
        return test.subset(np.arange(self.option("first", range(1, len(test)), len(test))))

    def protocol(self, repeated: bool) -> Any:
        """That of the BARTMIP page, which repeats the folds unasked, or that of the Tune page."""
        if self.given.get("protocol") == "test":
            return self.test_set()
        folds: Any = "loo" if self.given.get("protocol") == "loo" else self.option("folds", range(2, 21), 10)
        once = milviz.Protocol(folds, twins_together=self.switched("twins", True), seed=self["seed"])
        usual = milviz.usual_repeats(self.bags, once, LEARNERS[self.learner].effort) if repeated else 1
        return replace(once, repeats=self.option("repeats", range(1, 11), usual))

    def score(self) -> float:
        return milviz.evaluate(self.bartmip(), self.bags, self.protocol(repeated=True)).score

    def nested_score(self) -> float:
        tuned = milviz.TunedBARTMIP(self.bartmip(), random_state=self["seed"])
        return milviz.evaluate(tuned, self.bags, self.protocol(repeated=False)).score

    def best_cell(self) -> float:
        cells = milviz.grid_cells(self.bartmip(), milviz.preset_grid(self.bags.quantities))
        return max(
            cell.score for cell in milviz.compare(cells, self.bags, self.protocol(repeated=False)).values()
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
    "score": lambda case: case.score(),
    "best cell": lambda case: case.best_cell(),
    "nested score": lambda case: case.nested_score(),
}


def measure(step: Step, name: str) -> float:
    """The value of one of the step's claims, under the settings in force after the guess."""
    claim = step.claims[name]
    require_option("A claim's measure", claim.measure, MEASURES)
    case = _Case(step.settings | step.reveal | claim.settings)
    return remember(("claim", claim.measure, repr(case)), lambda: float(MEASURES[claim.measure](case)))


def answer(step: Step) -> str:
    """The answer, with the claims that it names filled in."""
    return step.answer.format(
        **{name: measure(step, name) for name in step.claims if f"{{{name}:" in step.answer}
    )
