"""From a caller's seed to a generator."""

from numbers import Integral
from typing import TypeAlias

import numpy as np

from milviz.errors import require_number

Seed: TypeAlias = int | np.random.Generator | np.random.RandomState | None


def generator(seed: Seed) -> np.random.Generator:
    """A generator from any seed that scikit-learn or NumPy would take."""
    if isinstance(seed, np.random.RandomState):
        return np.random.default_rng(seed.randint(np.iinfo(np.int32).max))
    if not isinstance(seed, np.random.Generator | None):
        require_number("seed", seed, Integral, 0)
    return np.random.default_rng(seed)
