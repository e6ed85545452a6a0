"""How fast files are read and refused."""

import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import h5py
import numpy as np
import pandas as pd

import milviz
from benchmarks.tables import Row, Table, speed_row, speed_table
from benchmarks.timing import seconds

# Run in a process of its own, under a 2 GB cap; prints the seconds until the refusal.
_REFUSE = """
import resource, sys, time
resource.setrlimit(resource.RLIMIT_DATA, (2_000_000_000,) * 2)
from milviz import InputError, read_bags
start = time.perf_counter()
try:
    read_bags(sys.argv[1])
except InputError as error:
    if "limit" in str(error):
        print(time.perf_counter() - start)
"""


def _against(work: str, path: Path, name: str, peer: Callable[[Path], object]) -> Row:
    ours, theirs = (seconds(partial(read, path)) for read in (milviz.read_bags, peer))
    return speed_row("reading", work, ours, name, theirs)


def _refusal(what: str, path: Path) -> Row:
    taken = float(subprocess.check_output([sys.executable, "-c", _REFUSE, path]))
    return speed_row("reading", f"refusing {what}", taken)


def _rows(folder: Path) -> Iterator[Row]:
    usual, large = _table(folder / "usual.csv", 6_400), _table(folder / "large.csv", 64_000)
    yield speed_row("reading", "CSV of 6,400 × 166", seconds(partial(milviz.read_bags, usual)))
    yield _against(f"ten times that, {large.stat().st_size / 1e6:.0f} MB", large, "pandas", pd.read_csv)
    yield _against("CSV of 4 × 100,000", _table(folder / "wide.csv", 4, 99_998), "pandas", pd.read_csv)
    yield _against("100 HDF5 slides of 3,000 × 384", _slides(folder / "slides"), "h5py", _with_h5py)
    yield _refusal("a zip of 20 GB", _bomb(folder / "bomb.zip"))
    index = folder / "index.svm"
    index.write_text(f"0:0:1 1:0.5 {10**12}:1\n")
    yield _refusal("a sparse index of 10¹²", index)


def tables() -> Iterator[Table]:
    with tempfile.TemporaryDirectory() as folder:
        yield speed_table(_rows(Path(folder)))


def _table(path: Path, count: int, width: int = 166) -> Path:
    bags = np.arange(count) // min(10, count // 2)
    table = np.column_stack([bags, bags % 2, np.random.default_rng(0).normal(size=(count, width))])
    header = ",".join(["bag", "label", *(f"f{n}" for n in range(width))])
    np.savetxt(path, table, ["%d", "%d", *["%.6f"] * width], ",", header=header, comments="")
    return path


def _slides(folder: Path) -> Path:
    folder.mkdir()
    for number in range(100):
        with h5py.File(folder / f"s{number}.h5", "w") as file:
            file["features"] = np.random.default_rng(number).random((3000, 384), np.float32)
    return folder


def _with_h5py(folder: Path) -> np.ndarray:
    return np.concatenate([h5py.File(path)["features"][()] for path in folder.iterdir()])


def _bomb(path: Path) -> Path:
    """200 entries that share one packed 100 MB, which is how zip bombs stay small."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", b"0" * 100_000_000)
        archive.filelist *= 200
    return path
