"""Work beside the pages: slow imports and compiles ahead of them, and tidying up after them."""

import ctypes
import gc
import importlib
import platform
import threading
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache

import streamlit as st

import milviz
from milviz.analyses.pages import every_setting
from milviz.runtime import isolation
from milviz.runtime.precompile import compile_kernels, kernels_compiled
from milviz.ui.server import umap_worker

# One thread at a time: the libraries' import cycles break when two threads race.
_importing = threading.Lock()
_imported = threading.Event()
_compiled = threading.Event()
_compiled.set()  # until the server starts a compile


@asynccontextmanager
async def lifespan(app: object) -> AsyncIterator[None]:
    """On the first launch, compile the kernels while the browser is still opening."""
    if not kernels_compiled():
        _compiled.clear()
        threading.Thread(target=compile_kernels, args=(_compiled.set,), daemon=True).start()
    yield
    umap_worker.stop()


def wait_until_ready() -> None:
    if not (_imported.is_set() and _compiled.is_set()):
        with st.spinner("Starting up…"):
            import_libraries()
            _compiled.wait()


def import_libraries() -> None:
    with _importing:
        if not _imported.is_set():
            for name in dir(milviz):
                getattr(milviz, name)
            importlib.import_module("milviz.figures.scores")
            every_setting()
            gc.freeze()  # the collector need not walk the libraries' objects ever again
            _imported.set()


@cache
def prepare_the_rest() -> None:
    """Once the first page is drawn, get ready for the others."""

    def prepare() -> None:
        import_libraries()
        _compiled.wait()
        milviz.quality_curves(milviz.load_sample("outlier"), [2], n_init=1)  # loads every page's kernels
        isolation.prepare("milviz.readers")
        umap_worker.start()
        _release_memory_forever()

    threading.Thread(target=prepare, daemon=True).start()


def _release_memory_forever() -> None:
    """Every rerun has a thread of its own, and glibc keeps what each one frees until it is asked."""
    while True:
        time.sleep(5)
        gc.collect()
        if platform.libc_ver()[0] == "glibc":
            ctypes.CDLL(None).malloc_trim(0)
