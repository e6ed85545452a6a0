"""How fast files are read and refused."""

import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import h5py
import numpy as np
import pandas as pd

import milviz
from benchmarks.timing import Row, seconds

# Run in a process of its own, under a 2 GB cap; prints the seconds until the refusal.
_REFUSE = """
import resource, sys, time
resource.setrlimit(resource.RLIMIT_DATA, (2_000_000_000,) * 2)
from milviz import InputError
from milviz import read_bags
start = time.perf_counter()
try:
    read_bags(sys.argv[1])
except InputError as error:
    if "limit" in str(error):
        print(time.perf_counter() - start)
"""


def rows() -> Iterator[Row]:
    """What was measured, the figure, the target, and whether it was met."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        usual, large = _table(folder / "usual.csv", 6_400), _table(folder / "large.csv", 64_000)
        small, ours = (seconds(partial(milviz.read_bags, path)) for path in (usual, large))
        theirs = seconds(partial(pd.read_csv, large))
        yield (
            f"Read a {large.stat().st_size / 1e6:.0f} MB CSV",
            f"{ours:.2f} s; pandas.read_csv {theirs:.2f} s",
            "twice pandas",
            ours <= 2 * theirs,
        )
        yield "Read 6,400 × 166 from CSV", f"{small:.2f} s", "1 s", small <= 1
        yield "Read ten times that", f"{ours / small:.1f} times as long", "15 times", ours <= 15 * small
        wide = _table(folder / "wide.csv", 4, 99_998)
        ours, theirs = (seconds(partial(read, wide)) for read in (milviz.read_bags, pd.read_csv))
        yield "Read a CSV of 4 × 100,000", f"{ours:.1f} s; pandas.read_csv {theirs:.1f} s", "reported", True
        slides = _slides(folder / "slides")
        ours, theirs = (seconds(partial(read, slides)) for read in (milviz.read_bags, _with_h5py))
        yield "Read 100 HDF5 slides of 3,000 × 384", f"{ours:.1f} s; h5py {theirs:.1f} s", "reported", True
        (index := folder / "index.svm").write_text(f"0:0:1 1:0.5 {10**12}:1\n")
        for what, path in (
            ("a zip of 20 GB", _bomb(folder / "bomb.zip")),
            ("a sparse index of 10^12", index),
        ):
            printed = subprocess.run([sys.executable, "-c", _REFUSE, path], capture_output=True).stdout
            taken = float(printed or "inf")
            yield f"Refuse {what} under a 2 GB cap", f"{taken:.3f} s", "1 s", taken <= 1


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
