"""Long work reports its progress to whoever watches; the watcher stops the work by raising."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Watcher = Callable[[str, float], None]

_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


@contextmanager
def watch(watcher: Watcher) -> Iterator[None]:
    """Call `watcher(what, share_done)` as work started from this thread advances."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def report(what: str, share_done: float) -> None:
    if watcher := _watcher.get():
        watcher(what, share_done)


@contextmanager
def stage(what: str, start: float, size: float) -> Iterator[None]:
    """Count the work in this block as one part of a larger job, so that its bar never runs backwards."""
    outer, furthest = _watcher.get(), 0.0

    def forward(_: str, share_done: float) -> None:
        nonlocal furthest
        furthest = max(furthest, share_done)
        if outer:
            outer(what, start + size * furthest)

    with watch(forward):
        yield
