"""Every method that can be compared, with one set of defaults each, and the published figures."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from milviz.errors import InputError
from milviz.predict.bartmip import BARTMIP, BARTMIPRegressor
from milviz.predict.baselines.citation import CitationKNN
from milviz.predict.baselines.migraph import MIGraph
from milviz.predict.baselines.miles import MILES
from milviz.predict.baselines.statistics import BagStatistics, BagStatisticsRegressor
from milviz.predict.networks.attention import AttentionMIL
from milviz.predict.networks.base import BagNetwork
from milviz.predict.networks.bpmip import BPMIP
from milviz.predict.networks.gcc import MILGCC
from milviz.predict.parameters import Parameter, Span


@dataclass(frozen=True)
class Method:
    """
    Attributes:
        classifier, regressor: each makes an estimator with the method's defaults.
        parameters: the estimator's arguments that the controls and the grids offer, by name.
    """

    title: str
    summary: str
    classifier: Callable[[], Any]
    regressor: Callable[[], Any] | None = None
    parameters: dict[str, Parameter] = field(default_factory=dict)

    @property
    def is_network(self) -> bool:
        """Whether it trains by epochs, which the Networks page can show."""
        return isinstance(self.classifier(), BagNetwork)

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


def _training(name: str, network: Any) -> dict[str, Parameter]:
    rates = tuple(sorted({0.001, 0.003, 0.01, 0.03, 0.1, network.learning_rate}))
    return {
        "epochs": Parameter(
            "Epochs", Span(10, 300), network.epochs, "Passes over the training bags.", key="epochs"
        ),
        "learning_rate": Parameter(
            "Rate", rates, network.learning_rate, "The size of each step.", key=f"{name}.rate"
        ),
    }


_GRAPH = {
    "n_nodes": Parameter(
        "Nodes, n", Span(2, 100), MILGCC().n_nodes, "The most super-instances (nodes) in a bag.", key="nodes"
    ),
    "beta": Parameter(
        "Reach, β",
        Span(0.0, 2.0, 0.1),
        MILGCC().beta,
        "Nodes closer than this many times the bag's mean node distance are joined.",
        key="beta",
    ),
    "keep": Parameter(
        "Kept, δ", Span(0.1, 1.0, 0.1), MILGCC().keep, "The share of the nodes that stay.", key="keep"
    ),
}

METHODS = {
    "bartmip": Method(
        "BARTMIP", "Gives a learner each bag's distances to the medoid bags.", BARTMIP, BARTMIPRegressor
    ),
    "bpmip-linear": Method(
        "BP-MIP, no hidden layer",
        "Scores each instance with one sigmoid unit; the top instance decides.",
        lambda: BPMIP(hidden=0),
        parameters=_training("bpmip-linear", BPMIP()),
    ),
    "bpmip": Method(
        "BP-MIP",
        "Scores each instance with a hidden layer; the top instance decides.",
        BPMIP,
        parameters=_training("bpmip", BPMIP()),
    ),
    "milgcc": Method(
        "MIL-GCC",
        "Turns a bag into a graph and pools its most important nodes.",
        MILGCC,
        parameters=_training("milgcc", MILGCC()) | _GRAPH,
    ),
    "attention": Method(
        "Attention MIL",
        "Learns how much each instance counts in its bag.",
        AttentionMIL,
        parameters=_training("attention", AttentionMIL()),
    ),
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
