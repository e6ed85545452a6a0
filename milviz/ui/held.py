"""A dataset of the visitor's own: its files, how they were read, and the remedies applied since."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from pathlib import Path
from typing import Any

import milviz
from milviz.analyses.scripts import Code, call
from milviz.bags import Bags
from milviz.prepare.checkup import Remedy
from milviz.readers import Reading, read_apart

_FINGERPRINT_DIGITS = 10


@dataclass(frozen=True)
class Source:
    """Uploaded `files`, or else `paths` from the command line. An upload's name is never used as a path."""

    files: tuple[tuple[str, bytes], ...] = ()
    paths: tuple[str, ...] = ()

    @property
    def names(self) -> list[str]:
        return [name for name, _ in self.files] or list(self.paths)


@dataclass(frozen=True)
class Change:
    """What the user did, and how the dataset stood before it."""

    title: str
    keywords: Mapping[str, Any]
    remedies: tuple[Remedy, ...]


@dataclass(frozen=True)
class Held:
    name: str
    bags: Bags | None  # None while the reading has an open question
    code: tuple[str, ...]
    source: Source | None = None  # None for a sample with a remedy applied
    reading: Reading | None = None
    keywords: Mapping[str, Any] = field(default_factory=dict)
    remedies: tuple[Remedy, ...] = ()
    unremedied: "Held | None" = None
    changes: tuple[Change, ...] = ()
    sample: str = ""  # the key of the dataset that it was made from

    @property
    def key(self) -> str:
        """Its name in a link. The fingerprint lets the same bags, and no others, stand in for it."""
        return f"file:{self.name}:{self.bags.fingerprint[:_FINGERPRINT_DIGITS] if self.bags else ''}"

    def answers_to(self, key: str) -> bool:
        fingerprint = key.rpartition(":")[2]
        return fingerprint == self.key.rpartition(":")[2] or (
            key.startswith(f"file:{self.name}:") and fingerprint == self._fingerprint_as_uploaded
        )

    @cached_property
    def _fingerprint_as_uploaded(self) -> str | None:
        """Version 1 of the links hashed a file per bag in the order of the upload, not of the names."""
        if self.source is None or self.bags is None:
            return None
        places = {Path(name).stem: place for place, name in enumerate(self.source.names)}
        ids = self.bags.ids.tolist()
        order = sorted(range(len(ids)), key=lambda bag: places.get(ids[bag], 0))
        return self.bags.subset(order).fingerprint[:_FINGERPRINT_DIGITS]

    def remedied(self, remedy: Remedy) -> "Held":
        changed = self._with(remedy)
        assert changed.bags is not None
        return self._recorded(changed.bags.notes[-1].removesuffix("."), changed)

    def reread(self, title: str, keywords: Mapping[str, Any]) -> "Held":
        assert self.source is not None
        fresh = read(self.source, keywords, self.name)
        # Remedies name features, so they carry over as long as those are the same.
        before = (self.unremedied or self).bags
        if fresh.bags and before and fresh.bags.feature_names == before.feature_names:
            fresh = reduce(Held._with, self.remedies, fresh)
        return self._recorded(title, fresh)

    def undone(self) -> "Held":
        """The dataset before its last change. It is made again, as keeping each version would cost memory."""
        last, plain = self.changes[-1], self.unremedied or self
        if self.source is not None and last.keywords != self.keywords:
            plain = read(self.source, last.keywords, self.name)
        return replace(reduce(Held._with, last.remedies, plain), changes=self.changes[:-1])

    def _with(self, remedy: Remedy) -> "Held":
        line = "bags = " + call(f"milviz.{remedy.function}", Code("bags"), **remedy.kwargs)
        return replace(
            self,
            bags=getattr(milviz, remedy.function)(self.bags, **remedy.kwargs),
            code=(*self.code, line),
            remedies=(*self.remedies, remedy),
            unremedied=self.unremedied or self,
        )

    def _recorded(self, title: str, changed: "Held") -> "Held":
        return replace(changed, changes=(*self.changes, Change(title, self.keywords, self.remedies)))


def read(source: Source, keywords: Mapping[str, Any], name: str | None = None) -> Held:
    """Read the files in a child process, so that none of them can end the server."""
    return held_from(source, keywords, read_apart(source.files, source.paths, keywords), name)


def held_from(source: Source, keywords: Mapping[str, Any], reading: Reading, name: str | None = None) -> Held:
    names = source.names
    name = name or Path(names[0]).name + (f" and {len(names) - 1} more" if names[1:] else "")
    code = "bags = " + call("milviz.read_bags", names if names[1:] else names[0], **keywords)
    return Held(name, reading.bags, (code,), source, reading, keywords)
