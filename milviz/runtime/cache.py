"""Results shared between fits, pages and visitors.

A function marked `@shared` is an ordinary function until a `shared_work()` block is open. The pages
therefore call the very estimators that a script calls, and there is no second, faster implementation.
"""

import sys
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import is_dataclass
from functools import wraps
from typing import Any, ParamSpec, TypeVar
from weakref import WeakValueDictionary

import numpy as np

from milviz.bags import Array, Bags
from milviz.runtime.keys import PLAIN_TYPES, key_of
from milviz.runtime.progress import report

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

DEFAULT_LIMIT = 400 * 2**20
_ENTRY_OVERHEAD = 1000


class Cache:
    """Keeps the most recently used results within a byte limit; concurrent askers share one computation."""

    def __init__(self, limit: int = DEFAULT_LIMIT) -> None:
        self.limit = limit
        self.size = 0
        self._entries: OrderedDict[tuple[Hashable, Hashable], tuple[Any, int]] = OrderedDict()
        # An array that was pushed out costs nothing more while a caller still holds it, so it is still found.
        self._in_use: WeakValueDictionary[Hashable, Any] = WeakValueDictionary()
        self._underway: dict[Hashable, threading.Event] = {}
        self._lock = threading.RLock()  # `forget` may be called by the garbage collector at any point

    def get(self, key: Hashable, compute: Callable[[], Result], owner: Hashable = None) -> Result:
        slot = (owner, key)
        while True:
            with self._lock:
                if entry := self._entries.get(slot):
                    self._entries.move_to_end(slot)
                    return entry[0]
                if (array := self._in_use.get(slot)) is not None:
                    return array
                if (finished := self._underway.get(slot)) is None:
                    self._underway[slot] = finished = threading.Event()
                    break
            # If the other asker fails or is stopped, the next turn of the loop takes over.
            while not finished.wait(0.1):
                report("Waiting for a shared result", 0.0)
        try:
            value = compute()
            self._store(slot, value)
            return value
        finally:
            with self._lock:
                del self._underway[slot]
            finished.set()

    def _store(self, slot: tuple[Hashable, Hashable], value: Any) -> None:
        size = bytes_held(value) + _ENTRY_OVERHEAD
        with self._lock:
            self._entries[slot] = (value, size)
            self.size += size
            if isinstance(value, np.ndarray):
                self._in_use[slot] = value
            while self.size > self.limit and len(self._entries) > 1:
                self.size -= self._entries.popitem(last=False)[1][1]

    def forget(self, owner: Hashable) -> None:
        """Free everything computed for one owner."""
        with self._lock:
            for slot in [slot for slot in self._entries if slot[0] == owner]:
                self.size -= self._entries.pop(slot)[1]


def bytes_held(value: Any) -> int:
    if isinstance(value, np.ndarray):
        return value.nbytes
    if isinstance(value, dict):
        return bytes_held(list(value.values()))
    if isinstance(value, list | tuple):
        return sum(map(bytes_held, value))
    holds_arrays = is_dataclass(value) or hasattr(value, "get_params")
    return bytes_held(vars(value)) if holds_arrays else sys.getsizeof(value)


_active: ContextVar[tuple[Cache, Hashable] | None] = ContextVar("cache", default=None)


@contextmanager
def shared_work(cache: Cache | None = None, owner: Hashable = None) -> Iterator[None]:
    """Within this block, scalings, distances and clusterings of the same bags are computed once.

    The results are the same as without it, and changing one does not change a later one.

    Args:
        cache: where to keep the results; by default an enclosing block's cache, or a new one of 400 MB.
        owner: with `cache`, whose results these are, so that `cache.forget(owner)` frees them.

    Example:
        >>> import milviz
        >>> bags = [[[0]], [[1]], [[10]], [[12]]]
        >>> with milviz.shared_work():  # one distance matrix serves both
        ...     [round(milviz.BAMIC(k, scaling="none", n_init=5).fit(bags).inertia_, 3) for k in (1, 2)]
        [21.0, 3.0]
    """
    token = _active.set((cache, owner) if cache else _active.get() or (Cache(), None))
    try:
        yield
    finally:
        _active.reset(token)


def is_sharing() -> bool:
    """Whether a `shared_work()` block is open."""
    return _active.get() is not None


def shared(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Mark a pure function. A `Bags` argument counts by its instances alone, so it must not read labels.

    Each caller gets its own copy of the result's arrays, tables, containers and dataclasses. Read-only
    arrays, `Bags` and other objects, such as fitted estimators, are handed out as they are.
    """
    return _sharing(function, with_labels=False)


def shared_with_labels(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """As `shared`, for a function that reads more of its `Bags` than the instances."""
    return _sharing(function, with_labels=True)


def _sharing(function: Callable[Arguments, Result], with_labels: bool) -> Callable[Arguments, Result]:
    @wraps(function)
    def sharing(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        active = _active.get()
        if active is None:
            return function(*args, **kwargs)
        cache, owner = active
        key = (function, *[key_of(argument, with_labels) for argument in args])
        if kwargs:
            key += (key_of(dict(sorted(kwargs.items())), with_labels),)
        return _own_copy(cache.get(key, lambda: function(*args, **kwargs), owner))

    return sharing


def read_only(array: Array) -> Array:
    """A view that cannot be written to, which a `@shared` function hands out without copying it."""
    view = array.view()
    view.flags.writeable = False
    return view


def _own_copy(value: Any) -> Any:
    if type(value) in PLAIN_TYPES or isinstance(value, (Bags, type)):
        return value
    if isinstance(value, np.ndarray):
        return value.copy(order="K") if value.flags.writeable else value
    if type(value) is dict:
        return {name: _own_copy(item) for name, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(_own_copy, value))
    if isinstance(value, tuple) and hasattr(value, "_make"):  # a named tuple
        return value._make(map(_own_copy, value))
    if is_dataclass(value):
        duplicate = object.__new__(type(value))
        vars(duplicate).update(_own_copy(vars(value)))
        return duplicate
    return value.copy() if hasattr(value, "copy") else value  # as sets and pandas' tables have
