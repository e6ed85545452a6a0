"""The table of formats. The first entry that fits a file's content reads it, whatever its name."""

import io
import re
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from milviz.errors import InputError
from milviz.readers.formats import arff, containers, delimited, pairs, sheets
from milviz.readers.parsed import NotData, Part

ZIP = rb"PK(\x03\x04|\x05\x06)"
# Formats are told apart by this much of their start.
_START = 100_000


@dataclass(frozen=True)
class Format:
    """
    Attributes:
        pattern: what the content starts with: bytes for a binary format, text for one that is decoded first.
        read: from the content to its parts.
        member: for a kind of zip archive, a pattern for the names of its members, one to a line.
        fragile: whether its library can crash or hang on a damaged file, so that it runs in a child process.
    """

    name: str
    pattern: bytes | str
    read: Callable[[Any], list[Part]]
    member: str = ""
    fragile: bool = False


def _refused(name: str, pattern: bytes | str, advice: str, member: str = "", kind: type = NotData) -> Format:
    def refuse(content: Any) -> list[Part]:
        raise kind(f"It is {name}: {advice}.")

    return Format(name, pattern, refuse, member)


_AS_ARRAYS = "opening it could run code, so save the arrays as .npz or HDF5"
_AS_TABLE = "save it as .xlsx or CSV"
FORMATS = (
    Format("NumPy array", rb"\x93NUMPY", containers.read_npy),
    Format("NumPy archive", ZIP, containers.read_npz, member=r"\A(.*\.npy\n)+\Z"),
    Format("HDF5", rb"(?s)(.{512})?\x89HDF\r\n\x1a\n", containers.read_hdf5, fragile=True),
    Format("MATLAB", rb"(?s)MATLAB.{120}(IM|MI)", containers.read_mat, fragile=True),
    Format("Parquet", rb"PAR1", sheets.read_parquet, fragile=True),
    Format("Excel", ZIP, sheets.read_workbook, member=r"^xl/workbook\.xml$", fragile=True),
    _refused("an OpenDocument file (.ods)", ZIP, _AS_TABLE, member=r"^META-INF/manifest\.xml$"),
    _refused("an Office document, but no .xlsx workbook", ZIP, _AS_TABLE, member=r"^\[Content_Types\]\.xml$"),
    _refused("an old (.xls) or password-protected Office file", rb"\xd0\xcf\x11\xe0", _AS_TABLE),
    _refused("a PyTorch file, which holds a pickle", ZIP, _AS_ARRAYS, member=r"/data\.pkl$"),
    _refused("a pickle", rb"\x80[\x02-\x05]", _AS_ARRAYS),
    _refused("R data", rb"RD[ABX][23]\n|[XB]\n\0\0\0[\x02\x03]", "export it with write.csv"),
    _refused("an Arrow or Feather file", rb"ARROW1|FEA1", "save it as Parquet or CSV"),
    _refused("a PDF document", rb"%PDF-", _AS_TABLE),
    _refused("a picture", rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II[*+]\0|MM\0[*+]", "extract its features first"),
    _refused(
        "an archive other than zip or gzip",
        rb"(?s)BZh[1-9]1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd|.{257}ustar[\0 ]",
        "unpack it first",
        kind=InputError,
    ),
    _refused(
        "a Git LFS pointer, not the data",
        rb"version https://git-lfs",
        "fetch the file itself with git lfs pull",
        kind=InputError,
    ),
    Format("milviz CSV", delimited.OWN_CSV, delimited.read_own_csv),
    _refused(
        "JSON", r'\s*(\{\s*("[^\n]*"\s*:|\})|\[\s*[\[{]|\[[^\n]*\]\s*\Z|\[\s*\n)', "save it as CSV or .npz"
    ),
    _refused("Octave's text format", r"# Created by Octave", "save it with save -v7"),
    _refused("a web page or XML", r"(?i)\s*<(!doctype|html|\?xml)", "download the data file itself"),
    Format("ARFF", r"(?is)(.*?\n)??[ \t]*@(relation|attribute)\s", arff.read_arff),
    Format("index:value pairs", pairs.PATTERN, pairs.read_pairs),
    Format("table", "", delimited.read_table),
)
# In a folder or an archive, only files with these endings are opened.
ENDINGS = (
    *("csv", "tsv", "tab", "txt", "data", "dat", "svm", "arff", "xlsx", "parquet"),
    *("mat", "npy", "npz", "h5", "hdf5", "gz", "zip"),
)


def format_of(content: bytes | str) -> Format | None:
    """The first binary format that fits bytes, or the first text format that fits text."""
    start: Any = content[:_START]
    members = ""
    if isinstance(content, bytes) and re.match(ZIP, start):
        members = "".join(f"{name}\n" for name in zipfile.ZipFile(io.BytesIO(content)).namelist())
    for entry in FORMATS:
        fits = isinstance(entry.pattern, type(start)) and re.match(entry.pattern, start)
        if fits and re.search(entry.member, members, re.MULTILINE):
            return entry
    return None
