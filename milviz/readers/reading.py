"""The way in: open files, then interpret what they hold."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

from milviz.bags import Bags
from milviz.errors import InputError
from milviz.readers.assemble import assemble
from milviz.readers.choices import Choices, Names, as_list
from milviz.readers.joining.joins import join
from milviz.readers.ledger import Ledger
from milviz.readers.limits import within_limits
from milviz.readers.parsed import LeftOut, Role
from milviz.readers.preparing import prepare
from milviz.readers.questions import Decision, Question, Unsettled
from milviz.readers.roles.assignment import Assignment
from milviz.readers.roles.columns import settle
from milviz.readers.sources import OPENING, Opened, Opener, files_in
from milviz.runtime.isolation import Aborted
from milviz.runtime.progress import report

Uploads: TypeAlias = Sequence[tuple[str, bytes]]
Paths: TypeAlias = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


class LeftOutWarning(UserWarning):
    """Something in the files is not in the bags."""


@dataclass(frozen=True)
class Column:
    """A column or a named array as it was understood. `role` is None where an open question comes first."""

    name: str
    role: Role | None
    reason: str
    preview: tuple[str, ...]


@dataclass(frozen=True)
class Reading:
    """How the files were understood. It has either `bags` or a `question`."""

    bags: Bags | None
    question: Question | None
    columns: tuple[Column, ...] = ()
    encoding: str | None = None
    layout: str = ""
    decisions: tuple[Decision, ...] = ()
    files: tuple[str, ...] = ()


def open_files(files: Uploads, encoding: str | None = None, skip: Names = None) -> Opened:
    """Parse uploads, given as names and contents. Nothing is read from the disk or written to it."""
    return Opener(encoding, as_list(skip)).uploads(files)


def open_paths(paths: Paths, encoding: str | None = None, skip: Names = None) -> Opened:
    """Parse a file, a folder, or several of them."""
    return Opener(encoding, as_list(skip)).paths(_listed(paths))


def _listed(paths: Paths) -> list[Path]:
    return [Path(path).expanduser() for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]


def interpret(opened: Opened, *, encoding: str | None = None, **keywords: Any) -> Reading:
    """Join the parts, give each column its role and build the bags, or stop at the first question.

    Takes the keywords of `read_bags`. `encoding` has done its work when the files were opened.
    """
    ledger = Ledger(Choices(**keywords))
    bags, question, assignment = None, None, None
    try:
        assignment = Assignment(join(prepare(opened, ledger), ledger), ledger)
        settle(assignment)
        bags = assemble(assignment)
    except Unsettled as stop:
        question = stop.question
    columns = []
    if assignment:
        for field in assignment.fields:
            role, reason = assignment.roles.get(field.name, (None, "not settled yet"))
            columns.append(Column(field.name, role, reason, field.preview()))
    layout = assignment.parsed.layout if assignment else ""
    return Reading(
        bags, question, tuple(columns), opened.encoding, layout, tuple(ledger.decisions), tuple(opened.names)
    )


def read_apart(files: Uploads, paths: Sequence[str], keywords: Mapping[str, Any]) -> Reading:
    """Read uploads, or else paths, wholly in a child process. No file can harm the caller."""
    size = sum(len(data) for _, data in files) + sum(path.stat().st_size for path in files_in(_listed(paths)))
    try:
        return within_limits(size, _read, files, paths, dict(keywords))
    except Aborted as error:
        if not error.doing.startswith(OPENING):
            raise InputError(f"The data is damaged or too large: {error.cause}.") from error
        name = error.doing.removeprefix(OPENING)
        text = f"{name}: It is damaged or too large: {error.cause}."
        if len(files) + len(paths) == 1 and "/" not in name and not (paths and Path(paths[0]).is_dir()):
            raise InputError(text) from error
        return Reading(
            None, Question(text, "skip", Ledger(Choices(skip=keywords.get("skip"))).skipping([name]))
        )


def _read(files: Uploads, paths: Sequence[str], keywords: dict[str, Any]) -> Reading:
    how = keywords.get("encoding"), keywords.get("skip")
    opened = open_files(files, *how) if files else open_paths(paths, *how)
    report("Building the bags", 1.0)
    return interpret(opened, **keywords)


def read_bags(paths: Paths, *, encoding: str | None = None, **keywords: Any) -> Bags:
    r"""Read a file, a folder or a list of files as `Bags`. docs/formats.md shows the layouts.

    Columns and arrays are given by name; a table without a header has "column 1", "column 2", …

    Args:
        paths: a file, a folder, or several of them, which together are one dataset.
        encoding: of text files that are not UTF-8; detected if not given.
        **keywords: any of those below. None is needed unless the files can be read in two ways.
        bag: the column of bag ids.
        label, group, instance_label, position: the column with that role, or False for none.
        features: exactly these are the features.
        include: features, besides those that the reader finds.
        ignore: columns to leave out.
        positive: the positive one of two classes.
        quantities: whether the labels are quantities rather than classes.
        decimal: the decimal mark: ".", "," or "both".
        recurring: what an id means that recurs with another label or group: "split", "blocks" or "merge".
        bag_order: the order of an array with a value for each bag: "sorted", "numbered" or "appearance".
        transpose: whether bags that all have one shape hold an instance in each column.
        join: the column by which a table is joined, or "by position"; for several, {file: column}.
        skip: files, folders or sheets to leave out.
        missing: words that stand for a missing cell.
        blanks: whether a blank bag id or group repeats the cell "above", or is "empty".
        padding: whether rows of filler at the ends of equally long bags are left out.
        totals: whether rows that look like totals of the others are left out.

    Raises:
        InputError: the files cannot be read, or can be read in two ways; it names the keyword to pass.

    Warns:
        LeftOutWarning: something was left out unasked. `Bags.notes` has this and every other decision.

    Example:
        >>> import pathlib, tempfile
        >>> import milviz
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     path = pathlib.Path(folder, "bags.csv")
        ...     _ = path.write_text("bag,grade,f1,f2\na,1,0.5,2.0\na,1,0.7,1.0\nb,0,0.1,3.0\n")
        ...     bags = milviz.read_bags(path, label="grade")
        >>> bags.ids.tolist(), bags.sizes.tolist(), bags.labels.tolist()
        (['a', 'b'], [2, 1], [1, 0])
    """
    reading = interpret(open_paths(paths, encoding, keywords.get("skip")), **keywords)
    if reading.bags is None:
        raise InputError(str(reading.question))
    if left_out := [note for note in reading.bags.notes if isinstance(note, LeftOut)]:
        warnings.warn(" ".join(left_out), LeftOutWarning, stacklevel=2)
    return reading.bags
