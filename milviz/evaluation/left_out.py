"""The effect of an instance under any model: how far the bag's score falls without it."""

from collections.abc import Callable
from math import ceil

import numpy as np

from milviz.bags import Array, Bags
from milviz.prepare.super_instances import super_instances
from milviz.runtime.progress import report, stage

MOST_GROUPS = 30
# Every variation is nearly the whole bag, so those of a large bag are scored a few at a time.
_INSTANCES_AT_ONCE = 20_000


def similar_groups(scaled: Array) -> Array:
    """Each instance's group. Up to `MOST_GROUPS` instances are each a group of their own."""
    return super_instances(Bags.from_arrays([scaled]), 0, MOST_GROUPS, seed=0).node_of


def left_out_effects(score: Callable[[Bags], Array], bag: Bags, group_of: Array) -> Array:
    """How far `score` falls without each group of the one bag's instances, shared equally in the group."""
    sizes = np.bincount(group_of)
    # The whole bag comes last, as the variation that lacks a group with no instances.
    lacking = np.arange(len(sizes) + 1)
    calls = min(len(lacking), ceil(len(lacking) * len(group_of) / _INSTANCES_AT_ONCE))
    parts = []
    for done, groups in enumerate(np.array_split(lacking, calls)):
        with stage("Leaving instances out", done / calls, 1 / calls):
            report("", 0)
            parts.append(score(_variations(bag, [group_of != group for group in groups])))
    scores = np.concatenate(parts)
    return ((scores[-1] - scores[:-1]) / sizes)[group_of]


def _variations(bag: Bags, masks: list[Array]) -> Bags:
    """A bag for each choice of the instances. They keep their positions, which MIL-GCC reads."""
    variations = Bags.from_arrays([bag.instances[kept] for kept in masks], feature_names=bag.feature_names)
    if bag.positions is None:
        return variations
    return variations.replace(positions=np.concatenate([bag.positions[kept] for kept in masks]))
