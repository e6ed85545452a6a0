"""UMAP runs in a process of its own: its first compile would hold the server's GIL for most of a minute."""

import os
import signal
import threading
from collections import OrderedDict
from collections.abc import Hashable
from concurrent.futures import Future
from functools import cache
from typing import Any

import numpy as np

from milviz.bags import digest
from milviz.runtime.isolation import leave_with

_MOST_KEPT = 200  # maps of 8,000 bags take 128 kB each
_lock = threading.Lock()
_maps: OrderedDict[Hashable, Future] = OrderedDict()
_latest: dict[Hashable, Future] = {}


def _prepare_worker(server: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server, which then calls `stop`
    if hasattr(os, "nice"):
        os.nice(10)
    leave_with(server)


def _compile() -> None:
    from milviz.embed import umap_map

    line = np.arange(30, dtype=np.float32)
    umap_map(np.abs(line - line[:, None]))


@cache
def _worker() -> tuple[Any, Future]:
    # Unlike multiprocessing, loky does not run the main script again in the worker.
    from joblib.externals.loky import ProcessPoolExecutor

    single = {"NUMBA_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    executor = ProcessPoolExecutor(1, initializer=_prepare_worker, initargs=(os.getpid(),), env=single)
    return executor, executor.submit(_compile)


def start() -> bool:
    """Start the worker if need be; returns whether it has compiled."""
    with _lock:
        return _worker()[1].done()


def stop() -> None:
    """End the worker now; Python would otherwise wait for its compile before exiting."""
    with _lock:
        if _worker.cache_info().currsize:
            _worker()[0].shutdown(kill_workers=True)


def request(asker: Hashable, *given: Any) -> Future:
    """`umap_from_neighbours(*given)`, made once. It replaces the asker's last map, if that waits."""
    from milviz.embed import umap_from_neighbours

    key = digest(*given)
    future = _maps.get(key)
    if future is None or future.cancelled():
        with _lock:
            if last := _latest.get(asker):
                last.cancel()
            try:
                future = _worker()[0].submit(umap_from_neighbours, *given)
            except RuntimeError:  # the worker has died, for example for lack of memory
                _worker.cache_clear()
                future = _worker()[0].submit(umap_from_neighbours, *given)
            _maps[key] = _latest[asker] = future
            future.add_done_callback(lambda _: _latest.pop(asker, None))
            while len(_maps) > _MOST_KEPT:
                _maps.popitem(last=False)
    return future
