"""Cache keys, which follow from a function's arguments alone."""

import inspect
from collections.abc import Hashable, Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from typing import Any

import numpy as np

from milviz.bags import Bags, digest

PLAIN_TYPES = frozenset([type(None), bool, int, float, str])
_SMALL_BYTES = 2000  # up to here an array is its own key, which is quicker than a digest
_MOST_ITEMS = 10_000


def key_of(value: Any, with_labels: bool) -> Any:
    """A key that is equal only for arguments that give the same result.

    An estimator counts by its class and parameters, not by what it has learned, and a dataclass by the
    fields that it compares. A function counts with the values that it refers to, as those may change.
    """
    if type(value) in PLAIN_TYPES:
        return type(value), value  # 1 and 1.0 are equal, but one is a count and the other a share
    if isinstance(value, np.generic):
        return key_of(value.item(), with_labels) if type(value.item()) in PLAIN_TYPES else value
    if isinstance(value, Bags):
        return Bags, value.fingerprint if with_labels else value.features_key
    if isinstance(value, np.ndarray):
        if value.dtype == object:  # it may hold arrays, whose text is cut short
            return np.ndarray, key_of(value.tolist(), with_labels)
        return value.dtype, value.shape, value.tobytes() if value.nbytes <= _SMALL_BYTES else digest(value)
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
        kind: Any = type(value)
        return kind, *[key_of(getattr(value, name), with_labels) for name in _compared(kind)]
    if callable(value) and isinstance(value, Hashable):
        return value, key_of(_state(value), with_labels)
    # Nothing tells whether an unhashable object has changed, so its key equals no other.
    return value if isinstance(value, Hashable) else object()


def _state(function: Any) -> dict[str, Any]:
    """The numbers, texts and arrays that a function refers to, or a callable object holds."""
    if inspect.isfunction(function):
        if str(function.__module__).partition(".")[0] == "milviz":  # these are pure
            return {}
        found = inspect.getclosurevars(function)
        values = {**found.globals, **found.nonlocals}
    else:
        values = getattr(getattr(function, "__self__", function), "__dict__", {})
    return {name: value for name, value in values.items() if _is_data(value)}


def _is_data(value: Any) -> bool:
    if isinstance(value, list | tuple | dict):
        items = value.values() if isinstance(value, dict) else value
        return len(value) <= _MOST_ITEMS and all(type(item) in PLAIN_TYPES for item in items)
    return type(value) in PLAIN_TYPES or isinstance(value, np.ndarray | np.generic)


@cache
def _compared(dataclass: Any) -> list[str]:
    return [field.name for field in fields(dataclass) if field.compare]
