"""Whether the stated uncertainty is true: learners are fitted and scored on many simulated datasets."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

import milviz
from benchmarks.timing import Row
from milviz import Bags, Protocol
from milviz.bags import Array

DRAWS = 400
METRICS = ("accuracy", "balanced accuracy", "R²")
# Each method reads a block of features of its own. The blocks are alike, so the methods are equally good.
_BLOCK = 4
_BLOCKS = 5


@dataclass(frozen=True)
class Design:
    """Groups of these sizes, held out by a protocol, or tested on a set with the groups `test`."""

    groups: tuple[int, ...]
    protocol: Protocol | None = None
    test: tuple[int, ...] = ()


_SINGLE = (1,) * 60
DESIGNS = {
    "10 folds": Design(_SINGLE, Protocol(10)),
    "2 folds": Design(_SINGLE, Protocol(2)),
    "5 × 10 folds": Design(_SINGLE, Protocol(10, 5)),
    "leave one out": Design((1,) * 40, Protocol("loo")),
    "20 groups of 5": Design((5,) * 20, Protocol(10)),
    "20 groups of 5, 2 folds": Design((5,) * 20, Protocol(2)),
    "groups of 1 to 16, 3 × 5 folds": Design((1, 2, 4, 8, 16) * 4, Protocol(5, 3)),
    "folds of 100 + 9 × 5": Design((100, *(5,) * 9), Protocol(10)),
    "8 test bags": Design(_SINGLE, test=(1,) * 8),
    "19 test bags": Design(_SINGLE, test=(1,) * 19),
    "test bags in 8 groups of 5": Design(_SINGLE, test=(5,) * 8),
}


def draw(groups: tuple[int, ...], metric: str, signal: Array, random: np.random.Generator, name: str) -> Bags:
    """Bags of one instance. A group's bags have nearly one label and like features, as a patient's do."""
    group = np.arange(len(groups)).repeat(groups)

    def correlated(share: float, *shape: int) -> Array:
        common, own = (
            random.normal(size=(len(groups), *shape))[group],
            random.normal(size=(len(group), *shape)),
        )
        return np.sqrt(share) * common + np.sqrt(1 - share) * own

    labels = correlated(0.9)
    if metric != "R²":
        labels = (labels > (0.6 if metric == "balanced accuracy" else 0)).astype(int)
    features = correlated(0.6, _BLOCK * _BLOCKS) + labels[:, None] * signal.repeat(_BLOCK)
    return Bags(
        features,
        np.arange(len(group) + 1),
        np.arange(len(group)).astype(str),
        tuple(map(str, range(features.shape[1]))),
        labels,
        quantities=metric == "R²",
        groups=np.char.add(name, group.astype(str)) if max(groups) > 1 else None,
    )


class _OnBlock(BaseEstimator):
    """A least-squares line or the 3 nearest bags. scikit-learn's checks would take most of the time."""

    def __init__(self, kind: str, block: int) -> None:
        self.kind = kind
        self.block = block

    def _table(self, bags: Bags) -> Array:
        return bags.instances[:, self.block * _BLOCK : (self.block + 1) * _BLOCK]

    def fit(self, bags: Bags, y: Array) -> Self:
        self.table_, self.y_, self.classes_ = self._table(bags), y, np.array([0, 1])
        return self

    def _above_mean(self, bags: Bags) -> Array:
        y = self.y_ - self.y_.mean()
        if self.kind == "neighbours":
            return y[cdist(self._table(bags), self.table_).argsort(axis=1)[:, :3]].mean(axis=1)
        centre = self.table_.mean(axis=0)
        return (self._table(bags) - centre) @ np.linalg.lstsq(self.table_ - centre, y, rcond=None)[0]


class _Classifier(ClassifierMixin, _OnBlock):
    def decision_function(self, bags: Bags) -> Array:
        return self._above_mean(bags)

    def predict(self, bags: Bags) -> Array:
        return (self._above_mean(bags) > 0).astype(int)


class _Regressor(RegressorMixin, _OnBlock):
    def predict(self, bags: Bags) -> Array:
        return self._above_mean(bags) + self.y_.mean()


def learner(kind: str, metric: str, block: int) -> Any:
    if kind == "BARTMIP":
        return milviz.BARTMIPRegressor() if metric == "R²" else milviz.BARTMIP()
    return (_Regressor if metric == "R²" else _Classifier)(kind, block)


def trials(
    design: Design, metric: str, kind: str, signal: tuple[float, ...], count: int
) -> Iterator[dict[str, milviz.Evaluation]]:
    """The results on `count` datasets, of a method for each strength in `signal`."""
    strengths = np.array([*signal, *(0,) * (_BLOCKS - len(signal))])
    models = {str(block): learner(kind, metric, block) for block in range(len(signal))}
    random = np.random.default_rng(0)
    while count:
        bags = draw(design.groups, metric, strengths, random, "training")
        protocol = design.protocol or draw(design.test, metric, strengths, random, "test")
        try:
            results = milviz.compare(models, bags, protocol)
        except milviz.InputError:  # a draw with too few bags of one class
            continue
        if metric == "balanced accuracy" and len(set(results["0"].truth)) < 2:
            continue
        count -= 1
        yield {name: replace(result, metric=metric) for name, result in results.items()}


def _chance(result: milviz.Evaluation) -> float:
    """What the method scores on new bags when the labels are noise."""
    if result.metric != "R²":
        return 0.5
    # The labels have mean 0 and variance 1, and whatever a prediction strays from 0 is added error.
    return -float(np.mean(result.predicted**2))


def on_noise(
    design: Design, metric: str, kind: str, count: int, methods: int = 2
) -> tuple[float, float, float]:
    """How often the interval covers chance, how often equal methods differ, and the median width."""
    covered, differed, widths = [], [], []
    for results in trials(design, metric, kind, (0,) * methods, count):
        differed.append(bool(milviz.verdict(results).behind))
        for result in results.values():
            low, high = result.interval()
            covered.append(low <= _chance(result) <= high)
            widths.append(high - low)
    return float(np.mean(covered)), float(np.mean(differed)), float(np.median(widths))


def gaps_found(design: Design, metric: str, signal: tuple[float, ...], count: int) -> float:
    """How often the verdict puts a method behind by more than noise."""
    verdicts = map(milviz.verdict, trials(design, metric, "line", signal, count))
    return float(np.mean([bool(verdict.behind) for verdict in verdicts]))


def _each_metric(measure: Callable[[str], float], form: str = ".1%") -> tuple[str, list[float]]:
    values = [measure(metric) for metric in METRICS]
    return ", ".join(format(value, form) for value in values).replace("%", " %"), values


def _design_rows(name: str, design: Design) -> Iterator[Row]:
    noise = {
        metric: np.array([on_noise(design, metric, kind, DRAWS) for kind in ("line", "neighbours")])
        for metric in METRICS
    }
    text, values = _each_metric(lambda metric: noise[metric][:, 0].min())
    widths, _ = _each_metric(lambda metric: noise[metric][0, 2], ".2f")
    yield f"{name}: the interval covers chance", f"{text} (widths {widths})", "≥ 93 %", min(values) >= 0.93
    text, values = _each_metric(
        lambda metric: max(*noise[metric][:, 1], gaps_found(design, metric, (0.6, 0.6), DRAWS))
    )
    yield f"{name}: equal methods differ", text, "≤ 7 %", max(values) <= 0.07
    text, _ = _each_metric(lambda metric: gaps_found(design, metric, (2, 0), DRAWS // 4))
    yield f"{name}: a large gap is found", text, "reported", True


def _bartmip_row(name: str) -> Row:
    text, values = _each_metric(lambda metric: on_noise(DESIGNS[name], metric, "BARTMIP", DRAWS // 2, 1)[0])
    return f"`BARTMIP()`, {name}: the interval covers chance", text, "≥ 93 %", min(values) >= 0.93


def _five_methods_row(name: str) -> Row:
    text, values = _each_metric(lambda metric: on_noise(DESIGNS[name], metric, "line", DRAWS, _BLOCKS)[1])
    return f"{name}: any of five equal methods is behind", text, "≤ 7 %", max(values) <= 0.07


def rows() -> Iterator[Row]:
    for name, design in DESIGNS.items():
        yield from _design_rows(name, design)
    yield from map(_five_methods_row, ("10 folds", "19 test bags"))
    yield from map(_bartmip_row, ("10 folds", "2 folds", "leave one out", "20 groups of 5", "19 test bags"))
