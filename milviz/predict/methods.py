"""The table of methods. One record here puts a method in the pages, the grids and the contract test."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from milviz.base import with_known_params
from milviz.distances.table import DISTANCES
from milviz.errors import InputError
from milviz.predict.automil.estimators import AutoMIL, AutoMILRegressor
from milviz.predict.bartmip import BARTMIP, MEDOID_SHARES, PRESET_DISTANCES, PRESET_SHARES, BARTMIPRegressor
from milviz.predict.baselines.citation import CitationKNN
from milviz.predict.baselines.distance_svm import DistanceSVM, DistanceSVMRegressor
from milviz.predict.baselines.migraph import MIGraph
from milviz.predict.baselines.miles import MILES
from milviz.predict.baselines.statistics import BagStatistics, BagStatisticsRegressor
from milviz.predict.instances.model import InstanceModel
from milviz.predict.learners import LEARNERS, make_learner
from milviz.predict.networks.attention import AttentionMIL
from milviz.predict.networks.base import BagNetwork
from milviz.predict.networks.bpmip import BPMIP
from milviz.predict.networks.gcc import MILGCC
from milviz.predict.parameters import Parameter, Span


@dataclass(frozen=True)
class Method:
    """A way to predict a bag's label.

    Attributes:
        title, summary: its name, and one sentence on how it works.
        classifier, regressor: each makes an estimator with the method's defaults.
        parameters: the estimator's arguments that the controls and the grids offer, by name.
        effort: the work of one fit, as a multiple of `BARTMIP()`'s: the geometric mean on the Musk sets.
    """

    title: str
    summary: str
    classifier: Callable[[], Any]
    regressor: Callable[[], Any] | None = None
    parameters: dict[str, Parameter] = field(default_factory=dict)
    effort: float = 1.0

    @property
    def is_network(self) -> bool:
        """Whether it trains by epochs, which the Networks page can show."""
        return isinstance(self.classifier(), BagNetwork)

    @property
    def tasks(self) -> tuple[str, ...]:
        return ("binary", "multiclass", "regression") if self.regressor else ("binary", "multiclass")

    def make(self, scaling: str = "auto", seed: int | None = 0, regression: bool = False) -> Any:
        """A new estimator with the method's defaults, and with this scaling and seed if it takes them."""
        build = self.regressor if regression else self.classifier
        if build is None:
            raise InputError(f"{self.title} predicts classes, not quantities.")
        return with_known_params(build(), scaling=scaling, random_state=seed)

    def grid(self) -> dict[str, tuple[Any, ...]]:
        """The presets of its parameters, as `GridSearchCV` takes them."""
        return {name: parameter.preset for name, parameter in self.parameters.items() if parameter.preset}


def _training(name: str, network: BagNetwork) -> dict[str, Parameter]:
    rate = network.learning_rate
    rates = tuple(sorted({0.001, 0.003, 0.01, 0.03, 0.1, rate}))
    at = rates.index(rate)
    decay = network.weight_decay
    decays = (round(decay / 10, 9), decay, round(decay * 3, 9))
    return {
        "epochs": Parameter(
            "Epochs", Span(10, 300), network.epochs, "Passes over the training bags.", key="epochs"
        ),
        "learning_rate": Parameter(
            "Rate", rates, rate, "The size of each step.", preset=rates[at - 1 : at + 2], key=f"{name}.rate"
        ),
        "weight_decay": Parameter(
            "Penalty",
            tuple(sorted({0.0, *decays})),
            decay,
            "Higher keeps the weights smaller, which overfits less.",
            preset=decays,
        ),
    }


def _kernel(model: MIGraph | MILES, what_c_does: str) -> dict[str, Parameter]:
    return {
        "C": Parameter("C", (1.0, 10.0, 100.0, 1000.0), model.C, what_c_does, preset=(10.0, 100.0)),
        "gamma": Parameter(
            "Gamma",
            (0.25, 0.5, 1.0, 2.0, 4.0, 8.0),
            model.gamma,
            "Higher counts only closer instances as similar.",
            preset=(model.gamma / 2, model.gamma, model.gamma * 2),
        ),
    }


_DEFAULT_LEARNER = {"estimator__C": replace(LEARNERS["rbf-svm"].parameters["C"], default=make_learner().C)}

_MEDOIDS = {
    "distance": Parameter(
        "Distance",
        (*DISTANCES, "all"),
        BARTMIP().distance,
        "How two bags are compared. 'all' puts the three Hausdorff variants side by side.",
        preset=PRESET_DISTANCES,
    ),
    "n_clusters": Parameter(
        "Medoids",
        MEDOID_SHARES,
        BARTMIP().n_clusters,
        "The share of the training bags that become medoids.",
        preset=PRESET_SHARES,
    ),
}

_VOTERS = {
    "references": Parameter(
        "References", Span(1, 15), CitationKNN().references, "How many of the nearest bags vote.", (1, 3, 5)
    ),
    "citers": Parameter(
        "Citers",
        Span(0, 15),
        CitationKNN().citers,
        "A training bag also votes if the new bag would be among this many of its nearest.",
        preset=(3, 5, 7),
    ),
}

_BAG_KERNEL = {
    "distance": Parameter(
        "Distance",
        tuple(DISTANCES),
        DistanceSVM().distance,
        "How two bags are compared.",
        preset=("chamfer", "energy", "emd"),
    ),
    "C": Parameter(
        "C",
        (0.1, 1.0, 10.0, 100.0, 1000.0),
        DistanceSVM().C,
        "Higher fits the training bags more closely.",
        preset=(1.0, 10.0, 100.0),
    ),
    "gamma": Parameter(
        "Gamma",
        (0.125, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0),
        DistanceSVM().gamma,
        "Higher counts only closer bags as similar.",
        preset=(0.5, 1.0, 2.0),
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
        "Kept, δ",
        Span(0.1, 1.0, 0.1),
        MILGCC().keep,
        "The share of the nodes that stay.",
        key="keep",
    ),
}

_INSTANCES = {
    "kernel": Parameter(
        "Kernel",
        ("linear", "rbf"),
        InstanceModel().kernel,
        "Whether an instance is scored by its features, or by how near it is to sampled instances.",
        preset=("linear", "rbf"),
    ),
    "C": Parameter(
        "C",
        (0.01, 0.1, 1.0, 10.0, 100.0),
        InstanceModel().C,
        "Higher fits the training bags more closely.",
        preset=(0.1, 1.0, 10.0),
    ),
}

METHODS = {
    "automil": Method(
        "AutoMIL",
        "Tries methods of different families on the training bags, and weighs them by how well they do.",
        AutoMIL,
        AutoMILRegressor,
        effort=13,
    ),
    "bartmip": Method(
        "BARTMIP",
        "Gives a learner each bag's distances to the medoid bags.",
        BARTMIP,
        BARTMIPRegressor,
        parameters=_MEDOIDS | _DEFAULT_LEARNER,
        effort=1,
    ),
    "bpmip-linear": Method(
        "BP-MIP, no hidden layer",
        "Scores each instance with one sigmoid unit; the top instance decides.",
        lambda: BPMIP(hidden=0),
        parameters=_training("bpmip-linear", BPMIP()),
        effort=2,
    ),
    "bpmip": Method(
        "BP-MIP",
        "Scores each instance with a hidden layer; the top instance decides.",
        BPMIP,
        parameters=_training("bpmip", BPMIP()),
        effort=5,
    ),
    "milgcc": Method(
        "MIL-GCC",
        "Turns a bag into a graph and pools its most important nodes.",
        MILGCC,
        parameters=_training("milgcc", MILGCC()) | _GRAPH,
        effort=4,
    ),
    "attention": Method(
        "Attention MIL",
        "Learns how much each instance counts in its bag.",
        AttentionMIL,
        parameters=_training("attention", AttentionMIL()),
        effort=9,
    ),
    "instance-model": Method(
        "Instance model",
        "Scores each instance, and lets the highest scores speak for the bag.",
        InstanceModel,
        parameters=_INSTANCES,
        effort=1,
    ),
    "statistics": Method(
        "Bag statistics",
        "Gives a learner each feature's mean, minimum and maximum.",
        BagStatistics,
        BagStatisticsRegressor,
        parameters=_DEFAULT_LEARNER,
        effort=0.5,
    ),
    "citation-knn": Method(
        "Citation-kNN",
        "A vote of the nearest bags and of the bags that have this one near.",
        CitationKNN,
        parameters=_VOTERS,
        effort=1,
    ),
    "distance-svm": Method(
        "Distance SVM",
        "An SVM on a kernel of a distance between bags, by default the Earth Mover's.",
        DistanceSVM,
        DistanceSVMRegressor,
        parameters=_BAG_KERNEL,
        effort=7,
    ),
    "migraph": Method(
        "miGraph",
        "An SVM on a kernel that counts similar instances once.",
        MIGraph,
        parameters=_kernel(MIGraph(), "Higher fits the training bags more closely."),
        effort=2,
    ),
    "miles": Method(
        "MILES",
        "Picks a few training instances and asks how near a bag comes to them.",
        MILES,
        parameters=_kernel(MILES(), "Higher keeps more instances as prototypes."),
        effort=1,
    ),
}
