"""Whether the stated uncertainty is true: learners are fitted and scored on many simulated datasets."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

import milviz
from benchmarks.tables import Table, percent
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
_FIVE_METHOD_DESIGNS = ("10 folds", "19 test bags")
_BARTMIP_DESIGNS = ("10 folds", "2 folds", "leave one out", "20 groups of 5", "19 test bags")
# The strengths of two methods' signals.
_EQUALLY_USEFUL, _LARGE_GAP = (0.6, 0.6), (2, 0)
_COVERS, _BARTMIP_COVERS = "covers chance", "BARTMIP's covers chance"
_DIFFER, _FIVE_DIFFER = "two equal methods differ", "any of five is behind"
_FOUND, _WIDTH = "a large gap is found", "width"
# Each measure, and what picks its worst value.
_MEASURES = {_COVERS: min, _BARTMIP_COVERS: min, _DIFFER: max, _FIVE_DIFFER: max, _FOUND: min, _WIDTH: max}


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


class OnNoise(NamedTuple):
    """How often the interval covers chance, how often equal methods differ, and the median width."""

    covered: float
    differed: float
    width: float


def on_noise(design: Design, metric: str, kind: str, count: int, methods: int = 2) -> OnNoise:
    covered, differed, widths = [], [], []
    for results in trials(design, metric, kind, (0,) * methods, count):
        differed.append(bool(milviz.verdict(results).behind))
        for result in results.values():
            low, high = result.interval()
            covered.append(low <= _chance(result) <= high)
            widths.append(high - low)
    return OnNoise(float(np.mean(covered)), float(np.mean(differed)), float(np.median(widths)))


def gaps_found(design: Design, metric: str, signal: tuple[float, ...], count: int) -> float:
    """How often the verdict puts a method behind by more than noise."""
    verdicts = map(milviz.verdict, trials(design, metric, "line", signal, count))
    return float(np.mean([bool(verdict.behind) for verdict in verdicts]))


def _measured(name: str, metric: str) -> dict[str, float]:
    design = DESIGNS[name]
    line, neighbours = (on_noise(design, metric, kind, DRAWS) for kind in ("line", "neighbours"))
    found = {
        _COVERS: min(line.covered, neighbours.covered),
        _DIFFER: max(line.differed, neighbours.differed, gaps_found(design, metric, _EQUALLY_USEFUL, DRAWS)),
        _FOUND: gaps_found(design, metric, _LARGE_GAP, DRAWS // 4),
        _WIDTH: line.width,
    }
    if name in _FIVE_METHOD_DESIGNS:
        found[_FIVE_DIFFER] = on_noise(design, metric, "line", DRAWS, methods=_BLOCKS).differed
    if name in _BARTMIP_DESIGNS:
        found[_BARTMIP_COVERS] = on_noise(design, metric, "BARTMIP", DRAWS // 2, methods=1).covered
    return found


def _cell(found: dict[str, float], measure: str) -> str:
    if measure not in found:
        return ""
    return f"{found[measure]:.2f}" if measure == _WIDTH else percent(found[measure])


def tables() -> Iterator[Table]:
    measured = {case: _measured(*case) for case in product(DESIGNS, METRICS)}
    rows = []
    for metric in METRICS:
        designs = [measured[name, metric] for name in DESIGNS]
        worst = {
            measure: pick(found[measure] for found in designs if measure in found)
            for measure, pick in _MEASURES.items()
        }
        usual = [_cell(measured["10 folds", metric], measure) for measure in (_FOUND, _WIDTH)]
        rows.append([metric, *(_cell(worst, measure) for measure in _MEASURES), *usual])
    yield Table(["worst design", *_MEASURES, "found with 10 folds", "width with 10 folds"], rows)
    details = [[*case, *(_cell(found, measure) for measure in _MEASURES)] for case, found in measured.items()]
    yield Table(["design", "score", *_MEASURES], details, is_detail=True)
