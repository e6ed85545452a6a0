"""Small datasets whose answers are known."""

import numpy as np

import milviz


def planted(count, classes=2, seed=0, sizes=(1, 7)):
    """Bag i has class i mod `classes`. Outside class 0, its last instance is moved along the class's axis."""
    random = np.random.default_rng(seed)
    arrays = [random.normal(size=(random.integers(*sizes), 4)) for _ in range(count)]
    labels = np.arange(count) % classes
    for bag, label in zip(arrays, labels, strict=True):
        if label:
            bag[-1, label] += 10
    return milviz.Bags.from_arrays(arrays, labels)


def leaky():
    """Bags whose feature z is their label."""
    bags = milviz.make_toy("key-instance", 24)
    return bags.replace(instances=np.c_[bags.instances, bags.labels.repeat(8)], feature_names=tuple("xyz"))


def clean_groups(count, size=8):
    random = np.random.default_rng(count)
    centres = 10 * np.column_stack(np.divmod(np.arange(count), 4)) + random.uniform(-1, 1, (count, 2))
    return milviz.Bags.from_arrays(
        centres.repeat(size, axis=0)[:, None] + random.normal(0, 0.5, (count * size, 4, 2))
    )
