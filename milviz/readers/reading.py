"""The way in: open files, then interpret what they hold."""

import os
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

from milviz.bags import Bags
from milviz.errors import InputError
from milviz.readers.assemble import assemble
from milviz.readers.choices import Choices
from milviz.readers.combine import combine
from milviz.readers.parsed import LEFT_OUT, Parsed, Question, Role, Unsettled
from milviz.readers.roles import Assignment
from milviz.readers.sources import Opener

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
    columns: tuple[Column, ...]
    encoding: str | None
    layout: str


def open_files(files: Sequence[tuple[str, bytes]], encoding: str | None = None) -> Parsed:
    """Parse uploads, given as names and contents. Nothing is read from the disk or written to it."""
    opener = Opener(encoding)
    opener.add_uploads(files)
    return _combined(opener)


def open_paths(paths: Paths, encoding: str | None = None) -> Parsed:
    """Parse a file, a folder, or several of them."""
    opener = Opener(encoding)
    listed = [paths] if isinstance(paths, str | os.PathLike) else paths
    opener.add_paths(Path(path).expanduser() for path in listed)
    return _combined(opener)


def _combined(opener: Opener) -> Parsed:
    parsed = combine(opener.parts)
    if not any(map(len, parsed.fields)):
        raise InputError("There are no rows or arrays of data.")
    notes = opener.notes + parsed.notes
    if not opener.encoding and parsed.encoding in ("cp1252", "gb18030"):
        notes += (f"The text was taken to be {parsed.encoding}; change the encoding if it looks wrong.",)
    return replace(parsed, notes=notes)


def interpret(parsed: Parsed, *, encoding: str | None = None, **keywords: Any) -> Reading:
    """Give each column its role and build the bags, or stop at the first question.

    Takes the keywords of `read_bags`. `encoding` has done its work when the files were opened.
    """
    assignment = Assignment(parsed, Choices(**keywords))
    bags, question = None, None
    try:
        assignment.settle()
        bags = assemble(assignment)
    except Unsettled as stop:
        question = stop.question
    columns = []
    for field in parsed.fields:
        role, reason = assignment.roles.get(field.name, (None, "not settled yet"))
        columns.append(Column(field.name, role, reason, field.preview()))
    return Reading(bags, question, tuple(columns), parsed.encoding, parsed.layout)


def read_bags(paths: Paths, *, encoding: str | None = None, **keywords: Any) -> Bags:
    """Read a file, a folder or a list of files as `Bags`. docs/formats.md shows the layouts.

    Columns and arrays are given by name; a table without a header has "column 1", "column 2", …

    Args:
        encoding: of text files; detected if not given.
        bag: the column of bag ids.
        label, group, instance_label, position: the column with that role, or False for none.
        features: exactly these are the features.
        include: features, besides those that the reader finds.
        ignore: columns to leave out.
        positive: the positive one of two classes.
        quantities: whether the labels are quantities rather than classes.
        decimal: the decimal mark, "." or ",".
        recurring: what an id means that recurs with another label or group: "split", "blocks" or "merge".
        bag_order: the order of an array with a value for each bag: "sorted" or "appearance".
        transpose: whether bags that all have one shape hold an instance in each column.

    Raises:
        InputError: the files cannot be read, or can be read in two ways; it names the keyword to pass.

    Warns:
        LeftOutWarning: something was left out unasked. `Bags.notes` has this and every other decision.
    """
    reading = interpret(open_paths(paths, encoding), **keywords)
    if reading.bags is None:
        raise InputError(str(reading.question))
    if left_out := [note for note in reading.bags.notes if note.startswith(LEFT_OUT)]:
        warnings.warn(" ".join(left_out), LeftOutWarning, stacklevel=2)
    return reading.bags
