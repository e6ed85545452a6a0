"""Work beside the pages: slow imports and compiles ahead of them, and tidying up after them."""

import ctypes
import gc
import importlib
import platform
import subprocess
import sys
import threading
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from pathlib import Path

import streamlit as st

import milviz
from milviz.runtime import isolation
from milviz.ui import umap_worker

_PACKAGE = Path(milviz.__file__).parent
# One thread at a time: the libraries' import cycles break when two threads race.
_importing = threading.Lock()
_imported = threading.Event()
_compiled = threading.Event()
_compiled.set()  # until the server starts a compile


@asynccontextmanager
async def lifespan(app: object) -> AsyncIterator[None]:
    """On the first launch, compile the kernels while the browser is still opening."""
    if not any(_PACKAGE.glob("distances/__pycache__/reduction.*.nbi")):
        _compiled.clear()
        threading.Thread(target=_compile_kernels, daemon=True).start()
    yield
    umap_worker.stop()


def _compile_kernels() -> None:
    """In another process, beside the imports: both hold the GIL. numba's cache hands the result over."""
    code = "import milviz; milviz.cluster_runs(milviz.load_sample('outlier'), 2)"
    try:
        subprocess.run([sys.executable, "-c", code], cwd=_PACKAGE.parent, check=False)
    finally:
        _compiled.set()


def load_libraries() -> None:
    if not (_imported.is_set() and _compiled.is_set()):
        with st.spinner("Starting up…"):
            _import_all()
            _compiled.wait()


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
