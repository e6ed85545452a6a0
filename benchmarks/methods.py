"""The accuracy and speed of the networks and baselines.

Fox, Tiger and the 20-class Corel set are read from the folder that MILVIZ_CORPUS names.
"""

import time
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

import milviz
from benchmarks.data import STANDARD, load, title
from benchmarks.tables import Row, Table, percent, speed_row, speed_table
from benchmarks.timing import seconds
from milviz import BPMIP, AttentionMIL, Bags, Protocol
from milviz.base import class_scores
from milviz.predict.methods import METHODS

# The defaults were chosen on other shuffles of the same datasets.
REPEATED = Protocol(folds=10, repeats=5)
NETWORKS = ("bpmip-linear", "bpmip", "milgcc")
BASELINES = ("attention", "statistics", "citation-knn", "migraph", "miles")
_NETWORK_DATASETS = ("musk1", "elephant")
_PLANTED_SEEDS = 10
# (slides, side, seed) for `make_digit_slides`. The first is the sample.
_SLIDES = (
    (90, 15, 0),
    (90, 15, 1),
    (90, 15, 2),
    (72, 20, 3),
    (120, 10, 4),
    (150, 13, 5),
    (60, 18, 6),
    (60, 10, 7),
    (90, 15, 8),
    (96, 16, 9),
    (66, 28, 10),
)
_HEADER = (
    "5 × 10-fold",
    *map(title, STANDARD),
    "mean",
    "20-class Corel, 2 × 10-fold",
    "finds the planted instance",
)


def _accuracy(name: str, dataset: str, protocol: Protocol = REPEATED) -> float:
    return milviz.evaluate(METHODS[name].make(), load(dataset), protocol).scores()["accuracy"]


def _network_row(name: str) -> Row:
    scores = [
        percent(_accuracy(name, dataset)) if dataset in _NETWORK_DATASETS else "" for dataset in STANDARD
    ]
    corel = percent(_accuracy(name, "corel-20", Protocol(folds=10, repeats=2))) if name == "milgcc" else ""
    planted = percent(_planted_found(name)) if isinstance(METHODS[name].make(), BPMIP) else ""
    return METHODS[name].title, *scores, "", corel, planted


def _baseline_row(name: str) -> Row:
    scores = [_accuracy(name, dataset) for dataset in STANDARD]
    return METHODS[name].title, *map(percent, scores), percent(float(np.mean(scores))), "", ""


def _planted(seed: int) -> Bags:
    """Bags of ten normal instances in 10-D. In every second one, the first instance is moved by 6."""
    arrays = np.random.default_rng(seed).normal(size=(100, 10, 10))
    arrays[1::2, 0, :4] += 3
    return Bags.from_arrays(arrays, np.arange(100) % 2)


def _planted_found(name: str) -> float:
    """How often the top instance of a new positive bag is the planted one."""
    hits = []
    for seed in range(_PLANTED_SEEDS):
        model = METHODS[name].make(seed=seed).fit(_planted(seed))
        positives = list(_planted(seed + _PLANTED_SEEDS))[1::2]
        hits += [model.instance_scores(bag).argmax() == 0 for bag in positives]
    return float(np.mean(hits))


def _slides_row(n_slides: int, side: int, seed: int) -> Row:
    slides = milviz.make_digit_slides(n_slides, side, seed=seed)
    scores = [percent(milviz.evaluate(AttentionMIL(boost=boost), slides).score) for boost in ("auto", 1)]
    return f"{n_slides} of {side} × {side}, seed {seed}", *scores


def _invariance_table() -> Table:
    """A bag's prediction should depend neither on the order of its instances nor on the other bags."""
    training, new, random = load("musk1"), load("musk2"), np.random.default_rng(0)
    changed = 0
    for method in METHODS.values():
        model = method.make().fit(training)
        alone = np.vstack([class_scores(model, [random.permutation(bag)]) for bag in new])
        changed += sum(alone.argmax(axis=1) != class_scores(model, list(new)).argmax(axis=1))
    header = "predictions for Musk2, all methods", "changed when a bag is shuffled and scored alone"
    return Table(header, [(str(len(METHODS) * len(new)), str(changed))], is_detail=True)


def _torch_loss(model: Any, weights: dict[str, Any], rows: Any, graph: Any, label: int) -> Any:
    """One bag's loss in PyTorch, for the same network as `model`."""
    import torch

    def dense(name: str, values: Any) -> Any:
        return torch.nn.functional.linear(values, weights[name], weights[f"{name} bias"])

    if isinstance(model, BPMIP):
        return (dense("output", dense("hidden", rows).sigmoid()).max().sigmoid() - label) ** 2 / 2
    if isinstance(model, AttentionMIL):
        embeddings = dense("embedding", rows).relu()
        pooled = dense("score", dense("attention", embeddings).tanh()).softmax(0)[:, 0] @ embeddings
    else:
        features = dense("convolution", rows).relu()
        scores, kept = dense("score", graph @ features)[:, 0].topk(int(np.ceil(model.keep * len(rows))))
        weighted = features[kept] * scores.tanh()[:, None]
        pooled = torch.cat([weighted.amax(0), weighted.mean(0)])
    return -dense("output", pooled).log_softmax(0)[label]


def _torch_seconds(model: Any, bags: Bags) -> float:
    """The usual loop, an Adam step per bag, on one thread. Preparing the bags is not counted."""
    import torch

    torch.set_num_threads(1)  # quicker than several on bags this small
    weights = {
        name: torch.tensor(values.T.copy(), requires_grad=True) for name, values in model.weights_.items()
    }
    optimiser = torch.optim.Adam(weights.values(), model.learning_rate, weight_decay=1e-3, fused=True)
    prepared = [
        (
            torch.tensor(batch.rows),
            None if batch.graph is None else torch.tensor(batch.graph.toarray()),
            int(label),
        )
        for batch, label in zip(map(model._single, bags), bags.labels == model.classes_[1], strict=True)
    ]
    start = time.perf_counter()
    for _ in range(model.epochs):
        for bag in prepared:
            optimiser.zero_grad()
            _torch_loss(model, weights, *bag).backward()
            optimiser.step()
    return time.perf_counter() - start


def _speed_rows() -> Iterator[Row]:
    musk1 = load("musk1")
    models = {name: method.make() for name, method in METHODS.items()}
    yield speed_row(
        "methods",
        f"all {len(models)} methods, 10-fold, Musk1",
        seconds(lambda: milviz.compare(models, musk1)),
    )
    slides = Bags.from_arrays(np.random.default_rng(0).standard_normal((200, 2000, 512), np.float32))
    taken = seconds(lambda: milviz.summarise_bags(slides, 20))
    yield speed_row("methods", "20 super-instances each, 200 bags of 2,000 × 512", taken)
    for name in ("bpmip", "milgcc", "attention"):
        ours = seconds(partial(models[name].fit, musk1))
        theirs = min(_torch_seconds(models[name], musk1) for _ in range(2))
        yield speed_row("methods", f"{METHODS[name].title} on Musk1", ours, "our PyTorch loop", theirs)


def tables() -> Iterator[Table]:
    yield Table(_HEADER, chain(map(_network_row, NETWORKS), map(_baseline_row, BASELINES)))
    header = "digit slides, 10-fold", "`AttentionMIL()`", "with `boost=1`"
    yield Table(header, (_slides_row(*shape) for shape in _SLIDES), is_detail=True)
    yield _invariance_table()
    yield speed_table(_speed_rows())
