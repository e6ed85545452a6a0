"""The table of formats. A file is known by its content, whatever its name.

The last record that fits reads the file, so the table runs from the general to the particular, and a record
that is added at the end outranks both the catch-all table of text and any refusal.
"""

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
_ARCHIVE_ENDINGS = ("gz", "zip")


@dataclass(frozen=True)
class Format:
    """One file format.

    Attributes:
        name: what the uploader's help calls it.
        pattern: a regular expression for how the content starts: bytes for a binary format, text for one
            that is decoded first.
        read: from the content, as bytes or text like the pattern, to its parts.
        endings: in lower case and without the dot. In a folder or an archive, only such files are opened.
            A refusal has none, nor has a special case of another format.
        member: for a kind of zip archive, a pattern for the names of its members, one to a line.
        fragile: whether its library can crash or hang on a damaged file, so that it runs in a child process.
    """

    name: str
    pattern: bytes | str
    read: Callable[[Any], list[Part]]
    endings: tuple[str, ...]
    member: str = ""
    fragile: bool = False


def _refused(name: str, pattern: bytes | str, advice: str, member: str = "", kind: type = NotData) -> Format:
    def refuse(content: Any) -> list[Part]:
        raise kind(f"It is {name}: {advice}.")

    return Format(name, pattern, refuse, endings=(), member=member)


def format_of(content: bytes | str) -> Format | None:
    """The binary format that fits bytes, or the text format that fits text."""
    start: Any = content[:_START]
    members = ""
    if isinstance(content, bytes) and re.match(ZIP, start):
        members = "".join(f"{name}\n" for name in zipfile.ZipFile(io.BytesIO(content)).namelist())
    for entry in reversed(FORMATS):
        if not isinstance(entry.pattern, type(start)):
            continue
        if re.match(entry.pattern, start) and re.search(entry.member, members, re.MULTILINE):
            return entry
    return None


def format_names() -> list[str]:
    """The names of the formats that can be read."""
    return [entry.name for entry in FORMATS if entry.endings]


def is_data_ending(ending: str) -> bool:
    """Whether a file ending, in lower case and without its dot, is that of a format or an archive."""
    return ending in _ARCHIVE_ENDINGS or any(ending in entry.endings for entry in FORMATS)


_AS_ARRAYS = "opening it could run code, so save the arrays as .npz or HDF5"
_AS_TABLE = "save it as .xlsx or CSV"
FORMATS = [
    Format(
        "CSV and other text tables", "", delimited.read_table, ("csv", "tsv", "tab", "txt", "data", "dat")
    ),
    Format("Andrews text", pairs.PATTERN, pairs.read_pairs, ("svm",)),
    Format("ARFF", r"(?is)(.*?\n)??[ \t]*@(relation|attribute)\s", arff.read_arff, ("arff",)),
    _refused("a web page or XML", r"(?i)\s*<(!doctype|html|\?xml)", "download the data file itself"),
    _refused("Octave's text format", r"# Created by Octave", "save it with save -v7"),
    _refused(
        "JSON", r'\s*(\{\s*("[^\n]*"\s*:|\})|\[\s*[\[{]|\[[^\n]*\]\s*\Z|\[\s*\n)', "save it as CSV or .npz"
    ),
    Format("milviz CSV", delimited.OWN_CSV, delimited.read_own_csv, ()),
    _refused(
        "a Git LFS pointer, not the data",
        rb"version https://git-lfs",
        "fetch the file itself with git lfs pull",
        kind=InputError,
    ),
    _refused(
        "an archive other than zip or gzip",
        rb"(?s)BZh[1-9]1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd|.{257}ustar[\0 ]",
        "unpack it first",
        kind=InputError,
    ),
    _refused("a picture", rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II[*+]\0|MM\0[*+]", "extract its features first"),
    _refused("a PDF document", rb"%PDF-", _AS_TABLE),
    _refused("an Arrow or Feather file", rb"ARROW1|FEA1", "save it as Parquet or CSV"),
    _refused("R data", rb"RD[ABX][23]\n|[XB]\n\0\0\0[\x02\x03]", "export it with write.csv"),
    _refused("a pickle", rb"\x80[\x02-\x05]", _AS_ARRAYS),
    _refused("a PyTorch file, which holds a pickle", ZIP, _AS_ARRAYS, member=r"/data\.pkl$"),
    _refused("an old (.xls) or password-protected Office file", rb"\xd0\xcf\x11\xe0", _AS_TABLE),
    _refused("an Office document, but no .xlsx workbook", ZIP, _AS_TABLE, member=r"^\[Content_Types\]\.xml$"),
    _refused("an OpenDocument file (.ods)", ZIP, _AS_TABLE, member=r"^META-INF/manifest\.xml$"),
    Format("Excel", ZIP, sheets.read_workbook, ("xlsx",), member=r"^xl/workbook\.xml$", fragile=True),
    Format("Parquet", rb"PAR1", sheets.read_parquet, ("parquet",), fragile=True),
    Format("MATLAB", rb"(?s)MATLAB.{120}(IM|MI)", containers.read_mat, ("mat",), fragile=True),
    Format("HDF5", rb"(?s)(.{512})?\x89HDF\r\n\x1a\n", containers.read_hdf5, ("h5", "hdf5"), fragile=True),
    Format("NumPy .npz", ZIP, containers.read_npz, ("npz",), member=r"\A(.*\.npy\n)+\Z"),
    Format("NumPy .npy", rb"\x93NUMPY", containers.read_npy, ("npy",)),
]
