"""A dataset of the visitor's own: its files, how they were read, and the remedies applied since."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import milviz
from milviz.bags import Bags
from milviz.checkup import Remedy
from milviz.readers import Parsed, Reading, interpret, open_files, open_paths
from milviz.scripts import Code, call


@dataclass(frozen=True)
class Source:
    """Uploaded `files`, or else `paths` from the command line. An upload's name is never used as a path."""

    parsed: Parsed
    files: tuple[tuple[str, bytes], ...] = ()
    paths: tuple[str, ...] = ()

    @property
    def names(self) -> list[str]:
        return [name for name, _ in self.files] or list(self.paths)

    def reopened(self, encoding: str) -> Self:
        return replace(
            self, parsed=open_files(self.files, encoding) if self.files else open_paths(self.paths, encoding)
        )


@dataclass(frozen=True)
class Held:
    name: str
    bags: Bags | None  # None while the reading has an open question
    code: tuple[str, ...]
    source: Source | None = None  # None for a sample with a remedy applied
    reading: Reading | None = None
    keywords: dict[str, Any] = field(default_factory=dict)
    remedies: tuple[Remedy, ...] = ()

    @property
    def key(self) -> str:
        """Its name in a link. The fingerprint lets the same bags, and no others, stand in for it."""
        return f"file:{self.name}:{self.bags.fingerprint[:10] if self.bags else ''}"

    def remedied(self, remedy: Remedy) -> Self:
        line = "bags = " + call(f"milviz.{remedy.function}", Code("bags"), **remedy.kwargs)
        bags = getattr(milviz, remedy.function)(self.bags, **remedy.kwargs)
        return replace(self, bags=bags, code=(*self.code, line), remedies=(*self.remedies, remedy))


def read(source: Source, keywords: dict[str, Any], name: str | None = None) -> Held:
    names = source.names
    reading = interpret(source.parsed, **keywords)
    name = name or Path(names[0]).name + (f" and {len(names) - 1} more" if names[1:] else "")
    code = "bags = " + call("milviz.read_bags", names if names[1:] else names[0], **keywords)
    return Held(name, reading.bags, (code,), source, reading, keywords)
