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

import numpy as np

from milviz.bags import Bags, digest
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
        self._underway: dict[Hashable, threading.Event] = {}
        self._lock = threading.RLock()  # `forget` may be called by the garbage collector at any point

    def get(self, key: Hashable, compute: Callable[[], Result], owner: Hashable = None) -> Result:
        slot = (owner, key)
        while True:
            with self._lock:
                if entry := self._entries.get(slot):
                    self._entries.move_to_end(slot)
                    return entry[0]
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
    """Within this block, scalings, distances and clusterings of the same bags are computed once."""
    token = _active.set((cache, owner) if cache else _active.get() or (Cache(), None))
    try:
        yield
    finally:
        _active.reset(token)


def remember(key: Hashable, compute: Callable[[], Result]) -> Result:
    """The result for `key` from the open `shared_work()` block, if there is one."""
    active = _active.get()
    return active[0].get(key, compute, active[1]) if active else compute()


def shared(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Mark a pure function. A `Bags` argument counts by its instances alone, so it must not read labels."""

    @wraps(function)
    def sharing(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        if _active.get() is None:
            return function(*args, **kwargs)
        key = (function, *map(_key, args), *((name, _key(value)) for name, value in kwargs.items()))
        return remember(key, lambda: function(*args, **kwargs))

    return sharing


def _key(value: Any) -> Hashable:
    if isinstance(value, Bags):
        return value.features_key
    return digest(value) if isinstance(value, np.ndarray) else value
