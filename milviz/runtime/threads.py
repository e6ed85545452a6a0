"""Spread work that releases the GIL over the cores.

numba's own `parallel=True` aborts the process when two visitors enter it under the workqueue layer.
"""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

from joblib import cpu_count
from threadpoolctl import LibController, ThreadpoolController

from milviz.runtime.progress import report

Item = TypeVar("Item")

CORES: int = cpu_count()
_pool = ThreadPoolExecutor(max(CORES - 1, 1), thread_name_prefix="milviz")
_blas_lock = threading.Lock()
_blas_users = 0
_usual_threads: list[tuple[LibController, int]] = []


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Hold BLAS to one thread. The limit is process-wide, so only the last to leave lifts it.

    Predictions go inside it too: k-NN sets a limit of its own, and two of those can restore each other's.
    """
    global _blas_users, _usual_threads
    with _blas_lock:
        if _blas_users == 0:
            # A library that is on one thread already is under another's limit, which is theirs to lift.
            counts = [(library, library.num_threads) for library in _blas().lib_controllers]
            _usual_threads = [(library, count) for library, count in counts if count != 1]
            _set_threads([(library, 1) for library, _ in _usual_threads])
        _blas_users += 1
    try:
        yield
    finally:
        with _blas_lock:
            _blas_users -= 1
            if _blas_users == 0:
                _set_threads(_usual_threads)


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def _set_threads(counts: list[tuple[LibController, int]]) -> None:
    """Set the counts, and leave any thread free to set them again.

    From threadpoolctl 3.8, the thread that sets OpenBLAS's count controls it until that thread leaves a
    `limit` block, and other threads' calls do nothing. This block limits no library, so it restores none.
    """
    with _blas().select().limit():
        for library, count in counts:
            library.set_num_threads(count)


def run_all(work: Callable[[Item], object], items: Sequence[Item], what: str) -> None:
    """Call `work` on every item. The calling thread takes part and reports the progress."""
    waiting = deque(items)

    def drain(reporting: bool) -> None:
        while True:
            try:
                item = waiting.popleft()
            except IndexError:
                return
            work(item)
            if reporting:
                report(what, 1 - len(waiting) / len(items))

    with single_threaded_blas():
        helpers = [_pool.submit(drain, False) for _ in range(min(CORES, len(items)) - 1)]
        try:
            drain(True)
        finally:
            waiting.clear()
            for helper in helpers:
                if not helper.cancel():  # one still queued behind another visitor's work is not needed
                    helper.result()
