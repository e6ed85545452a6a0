"""Files -> parts. Archives are unpacked and text is decoded; the table of formats does the rest."""

import gzip
import io
import math
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

import charset_normalizer

from milviz.errors import InputError
from milviz.readers.formats import ZIP, Format, format_of, is_data_ending
from milviz.readers.formats.containers import read_npz, unzipped
from milviz.readers.ledger import Unaccounted
from milviz.readers.limits import Budget, OverLimit, check_limit, within_limits
from milviz.readers.parsed import NotData, Part, cell_count, listing
from milviz.readers.questions import Question
from milviz.runtime.isolation import Aborted
from milviz.runtime.progress import report, stage

# Left to itself, the detector takes short tables for rare encodings.
ENCODINGS = ("utf_8", "utf_16", "cp1252", "cp1251", "gb18030", "cp932")
OPENING = "Opening "
_MOST_NESTED_ARCHIVES = 3
# Gzip states no reliable size. Tables of mostly zeros shrink about 200-fold, and a bomb 1,000-fold.
_GZIP_GRACE, _GZIP_MOST_RATIO = 100_000_000, 400
_GZIP_CHUNK = 2**22
_PAPERWORK = ("readme", "licen", "requirements")
_LOG = re.compile(r"(?i).*\.(log|out|err|md|ya?ml|py|sh)|(.*[\W_])?logs?([\W_\d].*)?\.txt")
_TWO_ALPHABETS = re.compile("(?i)[a-z]{2}[а-я]|[а-я][a-z]{2}")
_MOST_FAULTS = 20
# The detector's two measures. A reading that is less like a language is tied only if it is no messier.
_TIED_COHERENCE, _TIED_CHAOS, _EQUAL_CHAOS = 0.02, 0.025, 0.001
_SAMPLE_REACH = 20  # characters on each side of the one that is shown


@dataclass
class Opened:
    """The files' parts, and by name the files that gave none. Names are paths below their common folder."""

    parts: list[Part] = field(default_factory=list)
    not_data: dict[str, str] = field(default_factory=dict)  # left out, each with the reason
    skipped: list[str] = field(default_factory=list)
    faults: dict[str, str] = field(default_factory=dict)  # these stop the reading, unless they are skipped
    doubts: dict[str, Question] = field(default_factory=dict)
    encoding: str | None = None  # of any text that is not UTF-8

    @property
    def names(self) -> list[str]:
        """Every file or sheet that is read, or would be were it not skipped."""
        return sorted({*(part.name for part in self.parts), *self.skipped, *self.faults})


class _Refusal(InputError):
    """An error that names its file, and that no other file can make up for."""


class Opener:
    """Parses files one by one under shared limits, so that only one file's bytes are in memory at a time."""

    def __init__(self, encoding: str | None, skip: Sequence[str] = ()) -> None:
        self._encoding, self._skip = encoding, skip
        self._budget = Budget()
        self._opened = Opened()
        self._done, self._count = 0, 1

    def uploads(self, files: Sequence[tuple[str, bytes]]) -> Opened:
        self._admit([len(data) for _, data in files])
        names = _relative([name for name, _ in files])
        for done, (name, (_, data)) in enumerate(zip(names, files, strict=True)):
            self._done, self._count = done, len(files)
            self._add(name, data)
        return self._finished()

    def paths(self, paths: Iterable[Path]) -> Opened:
        files = files_in(paths)
        self._admit([path.stat().st_size for path in files])
        names = _relative([path.absolute().as_posix() for path in files])
        for done, (name, path) in enumerate(zip(names, files, strict=True)):
            if files[path] or self._is_data(name):
                self._done, self._count = done, len(files)
                with self._noting_faults(name):
                    self._add(name, path.read_bytes())
        return self._finished()

    def _admit(self, sizes: list[int]) -> None:
        self._budget.spend("files", len(sizes))
        self._budget.spend("bytes", sum(sizes))

    def _finished(self) -> Opened:
        opened = self._opened
        if not opened.parts:
            problems = [f"{name}: {why}" for name, why in (opened.faults or opened.not_data).items()]
            raise InputError(problems[0] if problems else "There is no data file to read.")
        # The order in which files are given does not matter.
        opened.parts.sort(key=lambda part: part.name.split("/"))
        return opened

    def _is_data(self, name: str) -> bool:
        """For what is found in a folder or an archive."""
        path = PurePosixPath(name)
        if _is_hidden(path):
            return False
        ending = path.suffix.lower().removeprefix(".")
        if is_data_ending(ending) and not path.name.lower().startswith(_PAPERWORK):
            return True
        self._opened.not_data[name] = "Going by its name, it is no data file."
        return False

    @contextmanager
    def _noting_faults(self, name: str) -> Iterator[None]:
        try:
            with _as_refusal():
                yield
        except NotData as error:
            self._opened.not_data[name] = str(error)
        except _Refusal:
            raise
        except InputError as error:
            if isinstance(error, OverLimit | Unaccounted) or len(self._opened.faults) >= _MOST_FAULTS:
                raise _Refusal(f"{name}: {error}") from error
            self._opened.faults[name] = str(error)

    def _add(self, name: str, data: bytes, depth: int = 0) -> None:
        if is_skipped(name, self._skip):
            self._opened.skipped.append(name)
            return
        with self._noting_faults(name):
            if depth > _MOST_NESTED_ARCHIVES:
                raise InputError("The archives are nested too deeply: unpack them first.")
            if data.startswith(b"\x1f\x8b"):
                self._add(re.sub(r"(?i)\.gz$", "", name), self._gunzip(data), depth + 1)
                return
            entry = format_of(data)
            # A zip of .npy files has the same content as an .npz, so only its name tells them apart.
            is_bundle = entry is None or (entry.read is read_npz and name.lower().endswith(".zip"))
            if is_bundle and re.match(ZIP, data):
                for member, content in unzipped(data, self._budget, lambda at: self._is_data(f"{name}/{at}")):
                    self._add(f"{name}/{member}", content, depth + 1)
                return
            with stage(OPENING + name, self._done / self._count, 1 / self._count):
                report("", 0)
                self._keep(name, _read(entry, data) if entry else self._read_text(name, data))

    def _keep(self, name: str, parts: list[Part]) -> None:
        has_sheets = len(parts) > 1
        for part in parts:
            self._budget.spend("cells", cell_count(part.fields))
            path = f"{name}/{part.name}" if has_sheets else name
            self._opened.parts.append(replace(part, name=path, workbook=name if has_sheets else ""))

    def _gunzip(self, data: bytes) -> bytes:
        packed, unpacked = io.BytesIO(data), io.BytesIO()
        with gzip.open(packed) as stream:
            while chunk := stream.read(_GZIP_CHUNK):
                self._budget.spend("unpacked bytes", unpacked.write(chunk))
                if unpacked.tell() > max(_GZIP_GRACE, _GZIP_MOST_RATIO * packed.tell()):
                    raise OverLimit(f"It unpacks to over {_GZIP_MOST_RATIO} times its size, the limit.")
        return unpacked.getvalue()

    def _read_text(self, name: str, data: bytes) -> list[Part]:
        if not data or data.isspace():
            raise NotData("The file is empty.")
        readings = _readings(data, self._encoding)
        encoding, text = next(iter(readings.items()))
        if "\0" in text:
            raise NotData("It is no data file of a known kind; as text, it is damaged by NUL bytes.")
        text = text.replace("\ufeff", "").removesuffix("\x1a")  # files pasted together each bring their mark
        text = text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
        entry = format_of(text)
        assert entry is not None, "any text can be tried as a table"
        try:
            parts = entry.read(text)
        except InputError as error:
            if _LOG.fullmatch(posixpath.basename(name)):
                raise NotData("It is prose or a log, not a table of data.") from error
            raise
        if encoding != "utf_8":
            self._opened.encoding = encoding
        if len(readings) > 1:
            options = {f"{_sample(text)} ({encoding})": encoding for encoding, text in readings.items()}
            asked = f"{name} is not UTF-8, and its text can be read as {listing(options, 'or')}."
            self._opened.doubts[name] = Question(asked, "encoding", options)
        elif encoding not in ("utf_8", "utf_16", self._encoding):
            note = f"The text was taken to be {encoding}, as in {_sample(text)}."
            parts = [replace(part, notes=(*part.notes, note)) for part in parts]
        return parts


def files_in(paths: Iterable[Path]) -> dict[Path, bool]:
    """Every file, and whether it was named itself rather than found in a folder."""
    files = {}
    for path in paths:
        if not path.exists():
            raise InputError(f"There is no file or folder {path}.")
        if not path.is_dir():
            files[path] = True
            continue
        for entry in path.rglob("*"):
            if entry.is_file() and not _is_hidden(entry.relative_to(path)):
                files.setdefault(entry, False)
                check_limit("files", len(files))
    return dict(sorted(files.items()))


def is_skipped(name: str, skip: Sequence[str]) -> bool:
    """`skip` may hold a file's name, its path, or a folder above it."""
    return any(f"/{given.strip('/')}/" in f"/{name}/" for given in skip)


def _is_hidden(path: PurePosixPath | Path) -> bool:
    return any(part.startswith((".", "__MACOSX", "~$")) and part != ".." for part in path.parts)


def _relative(paths: list[str]) -> list[str]:
    shared = posixpath.commonprefix(paths).rfind("/") + 1
    return [path[shared:] for path in paths]


def _read(entry: Format, data: bytes) -> list[Part]:
    return within_limits(len(data), _read_guarded, entry.read, data) if entry.fragile else entry.read(data)


def _read_guarded(read: Callable[[bytes], list[Part]], data: bytes) -> list[Part]:
    with _as_refusal():
        return read(data)


def _readings(data: bytes, encoding: str | None) -> dict[str, str]:
    """The text under the likeliest encoding, and under any that are tied with it."""
    try:
        # The detector's ranking is made for prose, and bytes are hardly ever valid UTF-8 by chance.
        if b"\0" not in data:
            return {"utf_8": data.decode()}
    except UnicodeDecodeError:
        pass
    if encoding:
        try:
            return {encoding: data.decode(encoding)}
        except (UnicodeError, LookupError) as error:
            raise InputError(f"It cannot be read as {encoding}: {error}.") from error
    ranked = charset_normalizer.from_bytes(data, cp_isolation=list(ENCODINGS), threshold=math.inf)
    # It finds nothing odd in "Durйe", which is Windows-1252 read as Cyrillic.
    matches = [match for match in ranked if not _TWO_ALPHABETS.search(str(match))] or list(ranked)
    if not matches:
        return {"": "\0"}
    tied = [match for match in matches if _is_tied(match, matches[0])]
    # The detector lists once the encodings that give the same text.
    return {
        next(name for name in ENCODINGS if name in match.could_be_from_charset): str(match) for match in tied
    }


def _is_tied(match: charset_normalizer.CharsetMatch, best: charset_normalizer.CharsetMatch) -> bool:
    is_as_coherent = best.coherence - match.coherence <= _TIED_COHERENCE
    return match.chaos - best.chaos < (_TIED_CHAOS if is_as_coherent else _EQUAL_CHAOS)


def _sample(text: str) -> str:
    """The first cell that is not plain ASCII."""
    found = re.search(r"[^\x00-\x7f]", text)
    around = text[max(found.start() - _SAMPLE_REACH, 0) : found.end() + _SAMPLE_REACH] if found else ""
    return "“" + next((cell for cell in re.split(r'[,;|\t\r\n"]', around) if not cell.isascii()), "") + "”"


@contextmanager
def _as_refusal() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Aborted as error:
        raise InputError(f"It is damaged or too large: {error.cause}.") from error
    except MemoryError as error:
        raise InputError("It is damaged or too large: there is not enough memory to read it.") from error
    except Exception as error:  # the libraries raise all sorts on a damaged file
        raise InputError(f"It is cut short, damaged or unreadable ({error}).") from error
