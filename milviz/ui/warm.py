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
from milviz.ui import umap_worker

# One thread at a time: the libraries' import cycles break when two threads race.
_importing = threading.Lock()
_imported = threading.Event()


@asynccontextmanager
async def lifespan(app: object) -> AsyncIterator[None]:
    """Compile the kernels while the browser is still opening."""
    threading.Thread(target=_compile_kernels, daemon=True).start()
    yield
    umap_worker.stop()


def _compile_kernels() -> None:
    with _importing:
        cluster = milviz.cluster_runs
    cluster(milviz.load_sample("outlier"), 2, init="partition")


def load_libraries() -> None:
    if not _imported.is_set():
        with st.spinner("Starting up…"):
            _import_all()


def _import_all() -> None:
    with _importing:
        if not _imported.is_set():
            for name in dir(milviz):
                getattr(milviz, name)
            importlib.import_module("milviz.figures.scores")
            gc.freeze()  # the collector need not walk the libraries' objects ever again
            _imported.set()


@cache
def prepare_the_rest() -> None:
    """Once the first page is drawn, get ready for the others."""

    def prepare() -> None:
        _import_all()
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
