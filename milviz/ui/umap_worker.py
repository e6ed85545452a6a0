"""UMAP runs in a process of its own: its first compile would hold the server's GIL for most of a minute."""

import os
import signal
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from functools import cache
from typing import Any

import numpy as np

_MOST_KEPT = 200  # maps of 8,000 bags take 128 kB each
_lock = threading.Lock()
_maps: OrderedDict[Hashable, Future] = OrderedDict()
_latest: dict[Hashable, Future] = {}


def _prepare_worker(server: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server, which then calls `stop`
    if hasattr(os, "nice"):
        os.nice(10)

    def leave_with_server() -> None:
        while os.getppid() == server:
            time.sleep(1)
        os._exit(0)

    threading.Thread(target=leave_with_server, daemon=True).start()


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


def request(key: Hashable, asker: Hashable, arguments: Callable[[], tuple[Any, ...]]) -> Future:
    """The map for `key`, made once. It takes the place of the asker's last one, if that still waits."""
    from milviz.embed import umap_from_neighbours

    future = _maps.get(key)
    if future is None or future.cancelled():
        given = arguments()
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
