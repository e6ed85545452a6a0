import gzip
import pickle
import re
import struct

import h5py
import numpy as np
import pytest

from milviz import InputError
from milviz.readers import LIMITS, sources
from tests.helpers.files import CLEAN, OWNERS, X, hdf5, mat, npy, npz, reading, refusal, zipped
from tests.helpers.layouts import LAYOUTS


def virtual(root):
    layout = h5py.VirtualLayout((2, 2), "f4")
    layout[:] = h5py.VirtualSource("other.h5", "x", (2, 2))
    root.create_virtual_dataset("features", layout)


def overstated_zip():
    data = bytearray(zipped({"a.csv": CLEAN}))
    struct.pack_into("<I", data, data.rindex(b"PK\x01\x02") + 24, 4_000_000_000)
    return bytes(data)


REFUSALS = {
    "empty": (b"", "is empty"),
    "header only": ("bag,label,f\n", "no rows"),
    "cut row": (CLEAN[:-20], "Row 32 has"),
    "short first row": ("a,1\n" + CLEAN.partition("\n")[2], "Row 1 has"),
    "short header": (CLEAN.replace(",f4,f5", ""), "names 5 columns"),
    "header one short": (CLEAN.replace(",f5", ""), "names 6 columns"),
    "no bag id": (CLEAN.replace("m3,", ","), "Row 11 of data has no bag id"),
    "infinity": (
        CLEAN.replace(str(X[3, 1]), "-inf"),
        "Row 5 of data has an infinite value in 'f2'",
    ),
    "picture": (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" * 9, "It is a picture"),
    "unknown bytes": (bytes(range(256)), "no data file"),
    "JSON": ('{"bags": [[1, 2], [3, 4]],\n "labels": [0, 1]}', "It is JSON"),
    "JSON lines": ('{"bag": 1, "x": [1, 2]}\n{"bag": 1, "x": [3, 4]}\n', "It is JSON"),
    "JSON array": ("[\n  [1, 2],\n  [3, 4]\n]", "It is JSON"),
    "prose": ("This folder holds our data, as promised.\nAsk me if anything is unclear.\n", "It is prose"),
    "web page": ("<!DOCTYPE html>\n<html></html>", "web page"),
    ".ods": (zipped({"mimetype": "", "META-INF/manifest.xml": "", "content.xml": ""}), "OpenDocument"),
    "Git LFS": ("version https://git-lfs.github.com/spec/v1\noid sha256:ab\nsize 12\n", "Git LFS pointer"),
    "R data": (gzip.compress(b"X\n\0\0\0\3\0\4"), "R data: export it with write.csv"),
    "LIBSVM": ("1 1:0.5 2:3\n-1 1:2 3:1\n1 2:4 3:1\n-1 1:1 2:1\n", "has no bag ids"),
    "cut dense pairs": (LAYOUTS["Andrews text"][:-22], "row 32, stops at feature 3 .* cut short"),
    "undeclared class": (LAYOUTS["flat ARFF"][:-2] + "2\n", "has '2' in 'class', but the header declares"),
    "pickle": (pickle.dumps([1]), "pickle"),
    "pickle in .npz": (npz(bags=np.array([X, None], dtype=object)), "pickle"),
    "cut .npy": (npy(X)[:-9], "cut short"),
    "cut .mat": (mat(X=X, bag=OWNERS)[:-90], "cut short"),
    "cut zip": (zipped({"a.csv": CLEAN})[:-30], "cut short"),
    "cut ARFF": (LAYOUTS["relational ARFF"][:-30], "Row 24"),
    "cut Andrews": ("0:0:1 1:2\n1:0:1 1:", "Row 2"),
    "positions only": (hdf5(coords=np.ones((9, 2))), "positions"),
    "too few labels": (npz(X=X, bag=OWNERS, labels=[0, 1]), "2 values for 12 bags"),
    "bags of two widths": ({"a.npy": npy(X), "b.npy": npy(X[:, :3])}, "b.npy has 3 columns"),
    "labels of other files": ({"a.npy": npy(X), "b.npy": npy(X), "l.csv": "id,label\nq,1\n"}, "l.csv"),
    "external link": (hdf5(features=h5py.ExternalLink("other.h5", "x")), "link"),
    "external storage": (hdf5(lambda r: r.create_dataset("x", (2,), "u1", external="other")), "other files"),
    "virtual dataset": (hdf5(virtual), "other files"),
    "huge index": ("0:0:1 1000000000000:1\n", "limit"),
    "huge dataset": (hdf5(lambda root: root.create_dataset("x", (10**6, 10**6), "f4", chunks=True)), "limit"),
    "huge zip": (overstated_zip(), "4,000,000,000 unpacked bytes"),
}


@pytest.mark.parametrize(("content", "cause"), REFUSALS.values(), ids=REFUSALS)
def test_a_bad_file_is_refused_with_its_cause(content, cause):
    assert re.search(cause, refusal(content))


@pytest.mark.parametrize(("content", "cause"), REFUSALS.values(), ids=REFUSALS)
def test_what_the_page_shows_names_no_keyword(content, cause):
    assert not re.search(r"\w=", refusal(content).partition(" Pass ")[0])


@pytest.mark.parametrize("unit", ["bytes", "unpacked bytes", "files", "cells", "columns", "bags"])
def test_each_limit_holds(monkeypatch, unit):
    monkeypatch.setitem(LIMITS, unit, 1)
    with pytest.raises(InputError, match=f"{unit}; the limit is 1"):
        reading(zipped({"a.csv": CLEAN}))


def test_a_gzip_bomb_is_stopped_by_its_ratio(monkeypatch):
    monkeypatch.setattr(sources, "_GZIP_GRACE", 1000)
    with pytest.raises(InputError, match="times its size"):
        reading(gzip.compress(b"0" * 5_000_000))


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(InputError, match="'bag', 'label', 'f1'"):
        reading(CLEAN, label="klass")
