"""Generated 2-D datasets. Each teaches one thing."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from milviz.bags import Array, Bags
from milviz.errors import require_option

Edit = tuple[int, int | None, tuple[float, float] | None]
_EDIT = re.compile(r"(\d{1,4})_(\d{1,4})?(?:_(-?\d{1,3}(?:\.\d+)?)_(-?\d{1,3}(?:\.\d+)?))?")


@dataclass(frozen=True)
class Pen:
    """Draws the parts of one bag."""

    random: np.random.Generator
    size: int
    keys: int
    noise: float

    def around(self, centre: Any, count: int, spread: float = 1.0) -> Array:
        return centre + self.random.normal(scale=self.noise * spread, size=(count, 2))

    def background(self, count: int) -> Array:
        return self.random.uniform(-1.5, 1.5, size=(max(count, 0), 2))


def _on_circle(turns: float, radius: float) -> Array:
    return radius * np.array([np.cos(2 * np.pi * turns), np.sin(2 * np.pi * turns)])


def _key_instance(pen: Pen, index: int) -> tuple[Array, Any]:
    keys = pen.keys * (index % 2)
    return np.vstack([pen.around([5, 3], keys), pen.background(pen.size - keys)]), index % 2


def _two_concepts(pen: Pen, index: int) -> tuple[Array, Any]:
    concepts = [[-5, 3], [5, 3]] if index % 2 else [[-5, 3] if index % 4 else [5, 3]]
    keys = [pen.around(concept, pen.keys) for concept in concepts]
    return np.vstack([*keys, pen.background(pen.size - pen.keys * len(keys))]), index % 2


def _outlier(pen: Pen, index: int) -> tuple[Array, Any]:
    stray = _on_circle(pen.random.random(), pen.random.uniform(9, 13))
    return np.vstack([pen.around([4 * (index % 2) - 2, 0], pen.size - 1), stray]), index % 2


def _shared_background(pen: Pen, index: int) -> tuple[Array, Any]:
    own = pen.around([8 * (index % 2) - 4, 3], pen.keys)
    common = pen.around([0, 0], max(pen.size - pen.keys - 1, 0))
    return np.vstack([own, common, [0, 0]]), index % 2


def _islands(pen: Pen, index: int) -> tuple[Array, Any]:
    centre = _on_circle(index % 3 / 3, 9) + _on_circle(index % 3 / 3 + 0.25, 2.2 if index % 2 else -2.2)
    return pen.around(pen.around(centre, 1, 0.7), pen.size), "ABCDEF"[index % 6]


def _noise(pen: Pen, index: int) -> tuple[Array, Any]:
    return pen.around(pen.random.uniform(-5, 5, 2), pen.size), index % 2


def _five_classes(pen: Pen, index: int) -> tuple[Array, Any]:
    keys = pen.around(_on_circle(index % 5 / 5, 3), pen.keys, 2)
    return np.vstack([keys, pen.background(pen.size - pen.keys)]), "ABCDE"[index % 5]


def _affinity(pen: Pen, index: int) -> tuple[Array, Any]:
    bag = pen.around(pen.random.uniform(-3, 3, 2), pen.size, 2)
    return bag, round(float(np.exp(-(np.linalg.norm(bag - [1, 1], axis=1).min() ** 2) / 4)), 4)


@dataclass(frozen=True)
class Toy:
    title: str
    lesson: str
    draw: Callable[[Pen, int], tuple[Array, Any]]
    k: int = 2  # the number of clusters that shows the lesson
    n_bags: int = 40
    neighbours: int = 15  # and UMAP's
    key_share: float | None = None  # None where the set has no key instances


TOYS = {
    "key-instance": Toy(
        "One key instance",
        "One instance at the top right makes a bag positive; the rest is background.",
        _key_instance,
        key_share=0.1,
    ),
    "two-concepts": Toy(
        "Two concepts",
        "A positive bag needs an instance in both top corners; one is not enough.",
        _two_concepts,
        k=3,
        key_share=0.2,
    ),
    "outlier": Toy("An outlier per bag", "One stray instance per bag breaks the maximal distance.", _outlier),
    "shared-background": Toy(
        "Shared background",
        "All bags share an instance, so the minimal distance is always 0.",
        _shared_background,
        key_share=0.4,
    ),
    "bad-start": Toy(
        "Six islands", "A start with two medoids on one island traps BAMIC.", _islands, k=6, n_bags=72
    ),
    "noise": Toy(
        "Pure noise",
        "No groups, and labels that mean nothing; yet UMAP shows clumps.",
        _noise,
        k=8,
        neighbours=5,
        n_bags=150,
    ),
    "five-classes": Toy(
        "Five classes",
        "Many classes: each has its key instances in another direction.",
        _five_classes,
        k=5,
        n_bags=100,
        key_share=0.2,
    ),
    "affinity": Toy(
        "Affinity (regression)",
        "The label is a quantity: how close the bag's best instance comes to (1, 1).",
        _affinity,
        k=5,
        n_bags=100,
    ),
}
BAG_SIZE = 8
NOISE = 0.4


def make_toy(
    name: str,
    n_bags: int | None = None,
    bag_size: int = BAG_SIZE,
    key_share: float | None = None,
    noise: float = NOISE,
    seed: int = 0,
) -> Bags:
    """Generate a 2-D toy dataset. `key_share` is the share of a bag's instances that carry its label."""
    require_option("toy", name, TOYS)
    toy = TOYS[name]
    keys = max(1, round((key_share or toy.key_share or 0) * bag_size))
    pen = Pen(np.random.default_rng(seed), bag_size, keys, noise)
    arrays, labels = zip(*(toy.draw(pen, index) for index in range(n_bags or toy.n_bags)), strict=True)
    return Bags.from_arrays(
        arrays,
        labels,
        ids=np.arange(1, len(labels) + 1).astype(str),
        feature_names=("x", "y"),
        quantities=isinstance(labels[0], float),
        positive=1 if isinstance(labels[0], int) else None,
    )


def edit_instances(bags: Bags, edits: list[Edit]) -> Bags:
    """Apply (bag, instance, point) edits in turn: no instance adds, no point removes, both move."""
    arrays = [bag.tolist() for bag in bags]
    for bag, instance, point in edits:
        if bag >= len(arrays) or (instance or 0) >= len(arrays[bag]):
            continue
        span = slice(len(arrays[bag]), None) if instance is None else slice(instance, instance + 1)
        if point or len(arrays[bag]) > 1:
            arrays[bag][span] = [list(point)] if point else []
    edited = Bags.from_arrays(arrays)
    return bags.replace(instances=edited.instances, offsets=edited.offsets)


def parse_edits(text: str) -> list[Edit]:
    """Edits as a link holds them: `bag_instance_x_y`, separated by commas."""
    matches = filter(None, map(_EDIT.fullmatch, text.split(",")))
    return [
        (int(bag), None if instance is None else int(instance), None if x is None else (float(x), float(y)))
        for bag, instance, x, y in (match.groups() for match in matches)
    ]
