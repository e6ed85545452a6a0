"""Files -> tables or named arrays (`open_files`, `open_paths`) -> roles -> Bags (`interpret`)."""

from milviz.readers.choices import ROLES, with_role
from milviz.readers.limits import LIMITS
from milviz.readers.parsed import Parsed, Question, Role
from milviz.readers.reading import (
    Column,
    LeftOutWarning,
    Reading,
    interpret,
    open_files,
    open_paths,
    read_bags,
)
from milviz.readers.sources import ENCODINGS

__all__ = [
    "ENCODINGS",
    "LIMITS",
    "ROLES",
    "Column",
    "LeftOutWarning",
    "Parsed",
    "Question",
    "Reading",
    "Role",
    "interpret",
    "open_files",
    "open_paths",
    "read_bags",
    "with_role",
]
