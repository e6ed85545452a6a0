"""Files -> parsed parts. Archives are opened, and a container is known by its first bytes, not its name."""

import gzip
import io
import math
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path, PurePosixPath

import charset_normalizer

from milviz.errors import InputError
from milviz.readers.andrews import is_andrews, read_andrews
from milviz.readers.arff import is_arff, read_arff
from milviz.readers.arrays import read_arrays
from milviz.readers.containers import load_hdf5, load_mat, load_npy
from milviz.readers.delimited import read_table
from milviz.readers.limits import Budget, check_limit
from milviz.readers.parsed import LEFT_OUT, Parsed, listing
from milviz.readers.sheets import read_parquet, read_workbook

ENDINGS = (
    *("csv", "tsv", "tab", "txt", "data", "dat", "svm", "arff", "xlsx", "parquet"),
    *("mat", "npy", "npz", "h5", "hdf5", "gz", "zip"),
)
# Left to itself, the detector takes short Western and Chinese tables for rare encodings.
ENCODINGS = ("utf_8", "utf_16", "cp1252", "gb18030")
_PICKLE = "It is a pickle (or a PyTorch file), which could run code: save the arrays as .npz or HDF5."
_HDF5 = b"\x89HDF\r\n\x1a\n"
_MOST_NESTED_ARCHIVES = 3
# Gzip states no reliable size. Tables of mostly zeros shrink about 200-fold, and a bomb 1,000-fold.
_GZIP_GRACE, _GZIP_MOST_RATIO = 100_000_000, 400


class Opener:
    """Parses files one by one under shared limits, so that only one file's bytes are held at a time."""

    def __init__(self, encoding: str | None) -> None:
        self.encoding = encoding
        self.budget = Budget()
        self.parts: list[tuple[str, Parsed]] = []
        self.skipped: list[str] = []

    @property
    def notes(self) -> tuple[str, ...]:
        return (f"{LEFT_OUT}: {listing(self.skipped)} (not a data file).",) if self.skipped else ()

    def add_uploads(self, files: Sequence[tuple[str, bytes]]) -> None:
        self._admit([len(data) for _, data in files], "bytes")
        for name, data in files:
            self._add(name, data)

    def add_paths(self, paths: Iterable[Path]) -> None:
        files = []
        for path in paths:
            if not path.exists():
                raise InputError(f"There is no file or folder {path}.")
            if not path.is_dir():
                files.append(path)
                continue
            found = []
            for entry in path.rglob("*"):
                if entry.is_file() and self._is_data(entry.relative_to(path).as_posix()):
                    found.append(entry)
                    check_limit("files", len(found))
            files += sorted(found)
        self._admit([path.stat().st_size for path in files], "bytes")
        for path in files:
            with _naming(path.name):
                data = path.read_bytes()
            self._add(path.absolute().as_posix(), data)

    def _admit(self, sizes: list[int], unit: str) -> None:
        self.budget.spend("files", len(sizes))
        self.budget.spend(unit, sum(sizes))

    def _is_data(self, name: str) -> bool:
        path = PurePosixPath(name)
        if any(part.startswith((".", "__MACOSX", "~$")) and part != ".." for part in path.parts):
            return False
        if path.suffix[1:].lower() in ENDINGS and not path.name.lower().startswith(("readme", "licen")):
            return True
        self.skipped.append(name)
        return False

    def _add(self, name: str, data: bytes, depth: int = 0) -> None:
        with _naming(PurePosixPath(name).name):
            if depth > _MOST_NESTED_ARCHIVES:
                raise InputError("The archives are nested too deeply: unpack them first.")
            if data.startswith(b"\x1f\x8b"):
                inner = name[:-3] if name.lower().endswith(".gz") else name
                self._add(inner, self._gunzip(data), depth + 1)
            elif data.startswith((b"PK\x03\x04", b"PK\x05\x06")):
                self._add_zip(name, data, depth)
            else:
                self.parts.append((name, self._parse(data)))

    def _gunzip(self, data: bytes) -> bytes:
        packed, unpacked = io.BytesIO(data), io.BytesIO()
        with gzip.open(packed) as stream:
            while chunk := stream.read(1 << 22):
                self.budget.spend("unpacked bytes", unpacked.write(chunk))
                if unpacked.tell() > max(_GZIP_GRACE, _GZIP_MOST_RATIO * packed.tell()):
                    raise InputError(f"It unpacks to over {_GZIP_MOST_RATIO} times its size, the limit.")
        return unpacked.getvalue()

    def _add_zip(self, name: str, data: bytes, depth: int) -> None:
        archive = zipfile.ZipFile(io.BytesIO(data))
        members = [member for member in archive.infolist() if not member.is_dir()]
        self._admit([member.file_size for member in members], "unpacked bytes")
        names = [member.filename for member in members]

        def unpack(member: zipfile.ZipInfo) -> bytes:
            with archive.open(member) as stream:
                return stream.read(member.file_size)  # read() would unpack it all before checking the size

        if "xl/workbook.xml" in names:
            self.parts.append((name, read_workbook(data, self.budget)))
        elif any(member.endswith("/data.pkl") for member in names):
            raise InputError(_PICKLE)
        elif not name.lower().endswith(".zip") and all(member.endswith(".npy") for member in names):
            arrays = {member.filename[:-4]: load_npy(unpack(member), self.budget) for member in members}
            self.parts.append((name, read_arrays(arrays)))
        else:
            for member in sorted(members, key=lambda member: member.filename):
                if self._is_data(member.filename):
                    self._add(f"{name}/{member.filename}", unpack(member), depth + 1)

    def _parse(self, data: bytes) -> Parsed:
        if data.startswith(b"\x93NUMPY"):
            return replace(read_arrays({"array": load_npy(data, self.budget)}), layout=".npy")
        if _HDF5 in (data[:8], data[512:520]):
            return read_arrays(load_hdf5(data, self.budget))
        if data.startswith(b"MATLAB") and data[126:128] in (b"IM", b"MI"):
            return read_arrays(load_mat(data, self.budget))
        if data.startswith(b"PAR1"):
            return read_parquet(data, self.budget)
        if data[:1] == b"\x80" and data[1:2] in b"\x02\x03\x04\x05":
            raise InputError(_PICKLE)
        if data.startswith(b"\xd0\xcf\x11\xe0"):
            raise InputError("It is an old or password-protected Office file: save it as .xlsx or CSV.")
        text, encoding = self._decode(data)
        start = text[:100_000]
        read = read_arff if is_arff(start) else read_andrews if is_andrews(start) else read_table
        return replace(read(text, self.budget), encoding=encoding)

    def _decode(self, data: bytes) -> tuple[str, str]:
        if not data or data.isspace():
            raise InputError("The file is empty.")
        if self.encoding:
            try:
                text, encoding = data.decode(self.encoding), self.encoding
            except (UnicodeError, LookupError) as error:
                raise InputError(f"It cannot be read with encoding={self.encoding!r}: {error}.") from error
        else:
            matches = charset_normalizer.from_bytes(data, cp_isolation=list(ENCODINGS), threshold=math.inf)
            # Its ranking is made for prose; bytes are hardly ever valid UTF-8 by chance.
            match = next((match for match in matches if match.encoding == "utf_8"), matches.best())
            text, encoding = (str(match), match.encoding) if match else ("\0", "")
        if "\0" in text:
            raise InputError("It is no data file of a known kind; if it is text, give its encoding=.")
        text = text.removeprefix("\ufeff")
        return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text, encoding


class _FileError(InputError):
    """An error that already names its file."""


@contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except (_FileError, MemoryError):
        raise
    except InputError as error:
        raise _FileError(f"{name}: {error}") from error
    except Exception as error:  # the libraries raise all sorts on a damaged file
        raise _FileError(f"{name}: It is cut short, damaged or unreadable ({error}).") from error
