"""Cache keys, which follow from a function's arguments alone."""

from collections.abc import Hashable, Mapping
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from milviz.bags import Bags, digest


def key_of(value: Any, with_labels: bool) -> Any:
    """A key that is equal only for arguments that give the same result.

    An estimator counts by its class and parameters, not by what it has learned, and a dataclass by the
    fields that it compares.
    """
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, str | int | float):
        return type(value), value  # 1 and 1.0 are equal, but one is a count and the other a share
    if isinstance(value, Bags):
        return Bags, value.fingerprint if with_labels else value.features_key
    if isinstance(value, np.ndarray):
        if value.dtype == object:  # it may hold arrays, whose text is cut short
            return np.ndarray, key_of(value.tolist(), with_labels)
        return np.ndarray, digest(value)
    if isinstance(value, list | tuple):
        return type(value), *(key_of(item, with_labels) for item in value)
    if isinstance(value, set | frozenset):
        return frozenset(key_of(item, with_labels) for item in value)
    if isinstance(value, Mapping):
        return Mapping, *(key_of(item, with_labels) for item in value.items())
    if isinstance(value, type):
        return value
    if hasattr(value, "get_params"):
        return type(value), key_of(value.get_params(deep=False), with_labels)
    if is_dataclass(value):
        compared = [getattr(value, field.name) for field in fields(value) if field.compare]
        return type(value), key_of(compared, with_labels)
    # Nothing tells whether an unhashable object has changed, so its key equals no other.
    return value if isinstance(value, Hashable) else object()
