"""The accuracy and speed of the networks and baselines. Run with `python -m benchmarks.methods`.

Fox, Tiger and the 20-class Corel set are read from the folder that MILVIZ_CORPUS names.
"""

import time
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np

import milviz
from benchmarks.data import load
from benchmarks.timing import Row, seconds
from milviz import BPMIP, MILGCC, AttentionMIL, Bags, Protocol
from milviz.base import class_scores
from milviz.datasets.published import PUBLISHED
from milviz.predict.methods import METHODS

# The defaults were chosen on other shuffles of the same datasets.
REPEATED = Protocol(folds=10, repeats=5)
FLOORS = {
    "musk1": {"bpmip-linear": 80, "bpmip": 80, "milgcc": 82},
    "elephant": {"bpmip-linear": 78, "bpmip": 78, "milgcc": 84},
}
BASELINES = ("statistics", "citation-knn", "migraph", "miles", "attention")
BENCHMARKS = ("musk1", "musk2", "elephant", "fox", "tiger")


def _accuracy(model: Any, bags: Bags, protocol: Protocol = REPEATED) -> float:
    return 100 * milviz.evaluate(model, bags, protocol).scores()["accuracy"]


def network_rows() -> Iterator[Row]:
    for dataset, floors in FLOORS.items():
        for name, floor in floors.items():
            found = _accuracy(METHODS[name].make(), load(dataset))
            what = f"{METHODS[name].title} on {dataset.title()}, 5 × 10-fold"
            yield what, f"{found:.1f} %", f"≥ {floor} %", found >= floor


def corpus_rows() -> Iterator[Row]:
    datasets = [load(name) for name in BENCHMARKS]
    for method in map(METHODS.__getitem__, BASELINES):
        found = [_accuracy(method.make(), bags) for bags in datasets]
        floor = np.mean(list(PUBLISHED[method.title].values())) - 3 if method.title in PUBLISHED else 0
        yield (
            f"{method.title}, mean of {', '.join(BENCHMARKS).title()}, 5 × 10-fold",
            f"{np.mean(found):.1f} % ({', '.join(f'{value:.1f}' for value in found)})",
            f"≥ {floor:.1f} %" if floor else "reported",
            bool(np.mean(found) >= floor),
        )
    corel = _accuracy(MILGCC(), load("corel-20"), Protocol(folds=10, repeats=2))
    yield "MIL-GCC on the 20-class Corel set, 2 × 10-fold", f"{corel:.1f} %", "reported", True


def _planted(seed: int) -> Bags:
    """Bags of ten normal instances in 10-D. In every second one, the first instance is moved by 6."""
    arrays = np.random.default_rng(seed).normal(size=(100, 10, 10))
    arrays[1::2, 0, :4] += 3
    return Bags.from_arrays(arrays, np.arange(100) % 2)


def behaviour_rows() -> Iterator[Row]:
    for name in ("bpmip-linear", "bpmip"):
        hits = []
        for seed in range(10):
            model = METHODS[name].make(seed=seed).fit(_planted(seed))
            hits += [model.instance_scores(bag).argmax() == 0 for bag in list(_planted(seed + 10))[1::2]]
        share = 100 * float(np.mean(hits))
        what = f"{METHODS[name].title}: the top instance is the planted one, in new positive bags"
        yield what, f"{share:.1f} %", "≥ 90 %", share >= 90
    training, new, random = load("musk1"), load("musk2"), np.random.default_rng(0)
    changed = 0
    for method in METHODS.values():
        model = method.make().fit(training)
        alone = np.vstack([class_scores(model, [random.permutation(bag)]) for bag in new])
        changed += sum(alone.argmax(axis=1) != class_scores(model, list(new)).argmax(axis=1))
    what = "Predictions that change when a Musk2 bag is shuffled and scored alone, all methods"
    yield what, f"{changed} of {len(METHODS) * len(new)}", "0", changed == 0


def accuracy_rows() -> Iterator[Row]:
    yield from network_rows()
    yield from corpus_rows()
    yield from behaviour_rows()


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


def speed_rows() -> Iterator[Row]:
    musk1 = load("musk1")
    for name in ("bpmip", "milgcc", "attention"):
        model, what = METHODS[name].make(), f"{METHODS[name].title} on Musk1, against bag-by-bag PyTorch"
        if not find_spec("torch"):
            yield what, "not run", "PyTorch is installed", False
            continue
        ours = seconds(partial(model.fit, musk1))
        peer = min(_torch_seconds(model, musk1) for _ in range(2))
        yield what, f"{peer / ours:.1f} × ({ours:.2f} s against {peer:.2f} s)", "≥ 5 ×", peer >= 5 * ours
    taken = seconds(lambda: milviz.compare({name: method.make() for name, method in METHODS.items()}, musk1))
    yield f"All {len(METHODS)} methods on Musk1, 10-fold", f"{taken:.1f} s", "about 20 s", taken <= 20
    slides = Bags.from_arrays(np.random.default_rng(0).standard_normal((200, 2000, 512), np.float32))
    taken = seconds(lambda: milviz.summarise_bags(slides, 20))
    yield "20 super-instances each for 200 bags of 2,000 × 512", f"{taken:.1f} s", "reported", True


def rows() -> Iterator[Row]:
    yield from accuracy_rows()
    yield from speed_rows()
