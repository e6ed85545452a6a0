"""Compile the kernels ahead of their first use, and know whether that was done. numba is not imported."""

import os
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
_FIRST_USE = "import milviz; milviz.cluster_runs(milviz.load_sample('outlier'), 2)"
_LATER_USE = """import milviz
bags = milviz.load_sample('outlier')
for model in (milviz.AutoMIL(), milviz.DistanceSVM(), milviz.BPMIP(epochs=1)):
    model.fit(bags).predict(bags)
"""


def kernels_compiled() -> bool:
    """Whether `compile_kernels` has run for this code. A wrong answer costs only time."""
    try:
        return _stamp_file().read_text(encoding="utf-8") == _stamp()
    except OSError:
        return False


def compile_kernels(first_done: Callable[[], None] = lambda: None) -> None:
    """Compile in child processes: the distances and BAMIC, then `first_done` is called, then the rest.

    Compiling holds the GIL, so a thread would stall the caller's others. numba's cache hands the result over.
    """
    try:
        has_first = _succeeds(_FIRST_USE)
    finally:
        first_done()
    if has_first and _succeeds(_LATER_USE):
        with suppress(OSError):  # in a read-only installation, the children run at every launch
            _stamp_file().write_text(_stamp(), encoding="utf-8")


def _succeeds(code: str) -> bool:
    return subprocess.run([sys.executable, "-c", code], cwd=_PACKAGE.parent, check=False).returncode == 0


def _stamp_file() -> Path:
    """In the folder of the compiled code, so that whatever clears that clears the stamp too."""
    return Path(os.environ.get("NUMBA_CACHE_DIR") or _PACKAGE / "distances" / "__pycache__") / "milviz.stamp"


def _stamp() -> str:
    """What the compiled code depends on."""
    sources = sorted([*_PACKAGE.glob("distances/*.py"), *_PACKAGE.glob("cluster/*.py")])
    return "\n".join([sys.version, version("numba"), *(f"{path} {path.stat().st_mtime}" for path in sources)])
