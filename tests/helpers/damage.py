"""Truncated and byte-flipped copies of small files in every format."""

import gzip
import struct

import numpy as np
import pandas as pd
import scipy.io

from milviz import Bags, InputError, to_csv, to_npz
from milviz.readers.ledger import Unaccounted
from tests.helpers.files import BAGS, CLEAN, HEADER, LABELS, OWNERS, ROWS, X, cell, reading, saved, zipped
from tests.helpers.layouts import LAYOUTS

_FRAME = pd.DataFrame(ROWS, columns=HEADER)
_BAGS = Bags.from_arrays(BAGS, LABELS)


def _plain_mat(**variables):
    """Without compression, whose checksum would catch most damage before SciPy sees it."""
    return saved(lambda file: scipy.io.savemat(file, variables))


def crashing_mat():
    """An array whose type is none that SciPy knows, which it looks up without a check."""
    data = saved(lambda file: scipy.io.savemat(file, {"X": np.ones((2, 2))}))
    return data.replace(struct.pack("<II", 9, 32), struct.pack("<II", 0, 32))


SPECIMENS = {
    "CSV": CLEAN,
    "CSV, quoted, with decimal commas": _FRAME.to_csv(sep=";", decimal=",", quoting=1),
    "milviz CSV": to_csv(_BAGS),
    "Andrews text": LAYOUTS["Andrews text"],
    "ARFF": LAYOUTS["relational ARFF"],
    "KEEL": LAYOUTS["KEEL"],
    ".npy": LAYOUTS["a bare matrix"],
    ".npz": LAYOUTS["labels per bag"],
    "milviz .npz": to_npz(_BAGS),
    ".mat, cell": _plain_mat(data=cell(BAGS, LABELS)),
    ".mat, sparse": _plain_mat(features=scipy.sparse.csc_array(X), bag_ids=OWNERS, labels=LABELS),
    ".mat, compressed": LAYOUTS["PRTools"],
    ".mat 7.3": LAYOUTS["data cell, version 7.3"],
    "HDF5": LAYOUTS["HDF5"],
    "Parquet": saved(lambda file: _FRAME.to_parquet(file, compression=None)),
    "xlsx": saved(lambda file: _FRAME.to_excel(file, index=False)),
    "zip": zipped(LAYOUTS[".npy per bag"]),
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
}


def damaged(name, seed):
    random, content = np.random.default_rng(seed), SPECIMENS[name]
    data = np.frombuffer(content.encode() if isinstance(content, str) else content, np.uint8).copy()
    if seed % 4 == 0:
        return data[: random.integers(len(data))].tobytes()
    places = random.integers(len(data), size=random.choice([1, 1, 2, 8]))
    is_text = isinstance(content, str) and seed % 2
    data[places] = random.choice(list(b",;'\"\n :#x1%{") if is_text else 256, len(places))
    return data.tobytes()


def outcome(name, seed):
    """What became of a damaged copy. Anything but these three ends in an exception."""
    try:
        return "question" if reading(damaged(name, seed)).question else "bags"
    except Unaccounted:
        raise
    except InputError as error:
        assert str(error).endswith(".")
        return "refusal"
