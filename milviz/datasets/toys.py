"""Generated 2-D datasets. Each teaches one thing."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from milviz.bags import Array, Bags, BagsLike, as_bags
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
    keys = pen.keys if index % 2 else 0
    return np.vstack([pen.around([5, 3], keys), pen.background(pen.size - keys)]), index % 2


def _two_concepts(pen: Pen, index: int) -> tuple[Array, Any]:
    left, right = [-5, 3], [5, 3]
    only_one = left if index % 4 else right
    concepts = [left, right] if index % 2 else [only_one]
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
    """Generate a 2-D toy dataset that teaches one thing.

    Args:
        name: "key-instance", "two-concepts", "outlier", "shared-background", "bad-start", "noise",
            "five-classes" or "affinity".
        n_bags: the number of bags; each toy has its own default.
        bag_size: the number of instances in a bag.
        key_share: the share of a bag's instances that carry its label, in the toys that have key instances.
        noise: the deviation of instances around their centre.
        seed: for the random draws.

    Example:
        >>> import milviz
        >>> bags = milviz.make_toy("key-instance", n_bags=4, bag_size=5)
        >>> bags, bags.labels.tolist()
        (<Bags: 4 bags, 20 instances, 2 features>, [0, 1, 0, 1])
    """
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


def edit_instances(bags: BagsLike, edits: list[Edit]) -> Bags:
    """New bags with instances added, moved or removed. A bag keeps its last instance.

    Args:
        bags: `Bags`, or a list of instances × features arrays.
        edits: (bag, instance, point) triples, applied in turn and counting from 0. With None for the
            instance the point is added, with None for the point the instance is removed, and with both it
            is moved. An edit of a bag or an instance that does not exist is skipped.

    Example:
        >>> import milviz
        >>> edits = [(0, None, (9, 9)), (0, 0, (2, 2)), (0, 1, None)]
        >>> milviz.edit_instances([[[0, 0], [1, 1]]], edits)[0].tolist()
        [[2.0, 2.0], [9.0, 9.0]]
    """
    bags = as_bags(bags)
    arrays = [bag.tolist() for bag in bags]
    for bag, instance, point in edits:
        if bag >= len(arrays) or (instance or 0) >= len(arrays[bag]):
            continue
        if instance is None:
            if point:
                arrays[bag].append(list(point))
        elif point:
            arrays[bag][instance] = list(point)
        elif len(arrays[bag]) > 1:
            del arrays[bag][instance]
    edited = Bags.from_arrays(arrays)
    return bags.replace(instances=edited.instances, offsets=edited.offsets)


def parse_edits(text: str) -> list[Edit]:
    """Edits as a link holds them: `bag_instance_x_y`, separated by commas."""
    matches = filter(None, map(_EDIT.fullmatch, text.split(",")))
    return [
        (int(bag), None if instance is None else int(instance), None if x is None else (float(x), float(y)))
        for bag, instance, x, y in (match.groups() for match in matches)
    ]
