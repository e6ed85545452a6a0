"""Every method that can be compared, with one set of defaults each, and the published figures."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from milviz.errors import InputError
from milviz.predict.bartmip import BARTMIP, BARTMIPRegressor
from milviz.predict.baselines.citation import CitationKNN
from milviz.predict.baselines.migraph import MIGraph
from milviz.predict.baselines.miles import MILES
from milviz.predict.baselines.statistics import BagStatistics, BagStatisticsRegressor
from milviz.predict.networks.attention import AttentionMIL
from milviz.predict.networks.bpmip import BPMIP
from milviz.predict.networks.gcc import MILGCC


@dataclass(frozen=True)
class Method:
    title: str
    summary: str
    classifier: Callable[[], Any]
    regressor: Callable[[], Any] | None = None

    @property
    def tasks(self) -> tuple[str, ...]:
        return ("binary", "multiclass", "regression") if self.regressor else ("binary", "multiclass")

    def make(self, scaling: str = "auto", seed: int | None = 0, regression: bool = False) -> Any:
        """A new estimator with the method's defaults."""
        build = self.regressor if regression else self.classifier
        if build is None:
            raise InputError(f"{self.title} predicts classes, not quantities.")
        model = build().set_params(scaling=scaling)
        return model.set_params(random_state=seed) if "random_state" in model.get_params() else model


METHODS = {
    "bartmip": Method(
        "BARTMIP", "Gives a learner each bag's distances to the medoid bags.", BARTMIP, BARTMIPRegressor
    ),
    "bpmip-linear": Method(
        "BP-MIP, no hidden layer",
        "Scores each instance with one sigmoid unit; the top instance decides.",
        lambda: BPMIP(hidden=0),
    ),
    "bpmip": Method("BP-MIP", "Scores each instance with a hidden layer; the top instance decides.", BPMIP),
    "milgcc": Method("MIL-GCC", "Turns a bag into a graph and pools its most important nodes.", MILGCC),
    "attention": Method("Attention MIL", "Learns how much each instance counts in its bag.", AttentionMIL),
    "statistics": Method(
        "Bag statistics",
        "Gives a learner each feature's mean, minimum and maximum.",
        BagStatistics,
        BagStatisticsRegressor,
    ),
    "citation-knn": Method(
        "Citation-kNN", "A vote of the nearest bags and of the bags that have this one near.", CitationKNN
    ),
    "migraph": Method("miGraph", "An SVM on a kernel that counts similar instances once.", MIGraph),
    "miles": Method("MILES", "Picks a few training instances and asks how near a bag comes to them.", MILES),
}

PUBLISHED_SOURCE = (
    "Carbonneau, Cheplygina, Granger and Gagnon, “Multiple Instance Learning: A Survey of Problem "
    "Characteristics and Applications”, supplementary results, Table 4: 10 × 10-fold, hyperparameters "
    "chosen by cross-validation."
)
# Accuracy in per cent, by a method's title. The first three methods are not in milviz.
PUBLISHED = {
    title: dict(zip(("musk1", "musk2", "elephant", "fox", "tiger"), figures, strict=True))
    for title, figures in {
        "MInD": (90.1, 92.4, 86.8, 63.1, 82.0),
        "EMD kernel": (87.0, 90.7, 88.3, 63.2, 85.2),
        "MI-SVM": (85.1, 80.5, 80.3, 61.4, 82.2),
        "MILES": (84.7, 87.6, 79.5, 68.2, 83.4),
        "miGraph": (86.4, 75.0, 81.1, 61.0, 75.5),
        "Citation-kNN": (82.9, 76.0, 80.9, 61.0, 79.6),
    }.items()
}
