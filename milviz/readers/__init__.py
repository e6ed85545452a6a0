"""Files -> parts (`open_files`, `open_paths`) -> one joined dataset -> roles -> Bags (`interpret`)."""

from milviz.readers.choices import ROLES, with_role
from milviz.readers.formats import format_names
from milviz.readers.limits import LIMITS
from milviz.readers.parsed import LeftOut, Role
from milviz.readers.questions import Decision, Question
from milviz.readers.reading import (
    Column,
    LeftOutWarning,
    Reading,
    interpret,
    open_files,
    open_paths,
    read_apart,
    read_bags,
)
from milviz.readers.sources import ENCODINGS

__all__ = [
    "ENCODINGS",
    "LIMITS",
    "ROLES",
    "Column",
    "Decision",
    "LeftOut",
    "LeftOutWarning",
    "Question",
    "Reading",
    "Role",
    "format_names",
    "interpret",
    "open_files",
    "open_paths",
    "read_apart",
    "read_bags",
    "with_role",
]
