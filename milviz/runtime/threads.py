"""Spread work that releases the GIL over the cores.

numba's own `parallel=True` aborts the process when two visitors enter it under the workqueue layer.
"""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import TypeVar

from joblib import cpu_count
from threadpoolctl import ThreadpoolController

from milviz.runtime.progress import report

Item = TypeVar("Item")

CORES: int = cpu_count()
_pool = ThreadPoolExecutor(max(CORES - 1, 1), thread_name_prefix="milviz")
_controller = cache(ThreadpoolController)
_blas_lock = threading.Lock()
_blas_limit = ExitStack()
_blas_users = 0


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Hold BLAS to one thread. The limit is process-wide, so only the last to leave lifts it."""
    global _blas_users
    with _blas_lock:
        if _blas_users == 0:
            _blas_limit.enter_context(_controller().limit(limits=1, user_api="blas"))
        _blas_users += 1
    try:
        yield
    finally:
        with _blas_lock:
            _blas_users -= 1
            if _blas_users == 0:
                _blas_limit.close()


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
