"""A format is one record: a copy of the package gains two, and reads them by every way in."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import milviz
from milviz.readers import format_names

ADDED = """

def read_point_lists(text: str) -> list[Part]:
    rows = [["bag", "label", "width", "height"]]
    for line in text.splitlines()[1:]:
        bag, label, *points = line.split()
        rows += [[bag, label, *point.split(",")] for point in points]
    return [sheets.read_rows(rows)]


def read_byte_pairs(data: bytes) -> list[Part]:
    return [sheets.read_rows([["width", "height"], *zip(data[4::2], data[5::2])])]


FORMATS.append(Format("Point lists", "#points", read_point_lists, endings=("pts",)))
FORMATS.append(Format("Byte pairs", rb"\\0BP1", read_byte_pairs, endings=("bp",), fragile=True))
"""
READING = """
import json, shutil
from pathlib import Path
import milviz
from milviz.readers import format_names, read_apart

shutil.make_archive("text", "zip", "text")
shutil.make_archive("binary", "zip", "binary")
found = [milviz.read_bags(path) for path in ("text/a.pts", "text", "text.zip", "binary", "binary.zip")]
found.append(read_apart([("a.pts", Path("text/a.pts").read_bytes())], [], {}).bags)
found.append(read_apart([], ["binary"], {}).bags)
print(json.dumps([format_names()[-2:], [[[bag.tolist() for bag in b], b.labels.tolist()] for b in found]]))
"""
FILES = {
    "text/a.pts": b"#points\nb1 1 5,2 7,1\nb2 0 1,3 4,9\n",
    "binary/b1.bp": b"\0BP1\5\2\7\1",
    "binary/b2.bp": b"\0BP1\1\3\4\x09",
    "binary/labels.csv": b"bag,label\nb2.bp,0\nb1.bp,1\n",
}


def test_a_text_and_a_binary_format_each_take_one_record(tmp_path):
    package = Path(milviz.__file__).parent
    shutil.copytree(package, tmp_path / "milviz", ignore=shutil.ignore_patterns("__pycache__"))
    with (tmp_path / "milviz/readers/formats/__init__.py").open("a", encoding="utf-8") as table:
        table.write(ADDED)
    for name, content in FILES.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    done = subprocess.run([sys.executable, "-c", READING], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    names, readings = json.loads(done.stdout)
    assert names == ["Point lists", "Byte pairs"]
    assert readings == [[[[[5, 2], [7, 1]], [[1, 3], [4, 9]]], [1, 0]]] * 7


def test_only_readable_formats_are_named():
    tables = ["CSV and other text tables", "Andrews text", "ARFF", "Excel", "Parquet"]
    assert format_names() == [*tables, "MATLAB", "HDF5", "NumPy .npz", "NumPy .npy"]
