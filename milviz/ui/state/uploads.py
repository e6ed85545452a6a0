"""A dataset of the visitor's own: its files, how they were read, and the remedies applied since."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from pathlib import Path
from typing import Any

import milviz
from milviz.analyses.catalogue import Call, Dataset, own_key
from milviz.bags import Bags
from milviz.prepare.checkup import Remedy
from milviz.readers import Reading, read_apart


@dataclass(frozen=True)
class Source:
    """Uploaded `files`, or else `paths` from the command line. An upload's name is never used as a path."""

    files: tuple[tuple[str, bytes], ...] = ()
    paths: tuple[str, ...] = ()

    @property
    def names(self) -> list[str]:
        return [name for name, _ in self.files] or list(self.paths)


@dataclass(frozen=True)
class Version:
    """How to make one state of an upload. Keeping each state's bags would cost memory.

    Attributes:
        keywords: those of `read_bags`.
        change: what the visitor did to `previous` to get here.
    """

    keywords: Mapping[str, Any] = field(default_factory=dict)
    remedies: tuple[Remedy, ...] = ()
    change: str = ""
    previous: "Version | None" = None


@dataclass(frozen=True)
class Upload:
    """
    Attributes:
        bags: None while the reading has an open question.
        source: None for a sample with a remedy applied; `sample` is then the key of that sample.
        unremedied: the upload before its remedies, if it has any.
        seen: the versions that it has been in, by their keys in links, for Back and Restore.
    """

    name: str
    bags: Bags | None
    calls: tuple[Call, ...]
    source: Source | None = None
    reading: Reading | None = None
    version: Version = Version()
    unremedied: "Upload | None" = None
    seen: Mapping[str, Version] = field(default_factory=dict)
    sample: str = ""

    @cached_property
    def dataset(self) -> Dataset:
        assert self.bags is not None
        files = tuple(self.source.names) if self.source else ()
        return Dataset(
            own_key(self.name, self.bags), self.name, "Your own data.", self.bags, self.calls, files
        )

    def remedied(self, remedy: Remedy) -> "Upload":
        changed = self._with(remedy)
        return self._followed_by(changed, changed.dataset.bags.notes[-1].removesuffix("."))

    def reread(self, change: str, keywords: Mapping[str, Any]) -> "Upload":
        assert self.source is not None
        fresh = read(self.source, keywords, self.name)
        # Remedies name features, so they carry over as long as those are the same.
        before = (self.unremedied or self).bags
        if fresh.bags and before and fresh.bags.feature_names == before.feature_names:
            fresh = reduce(Upload._with, self.version.remedies, fresh)
        return self._followed_by(fresh, change)

    def at(self, version: Version) -> "Upload":
        """The upload as it was, made again."""
        plain = self.unremedied or self
        if self.source is not None and version.keywords != self.version.keywords:
            plain = read(self.source, version.keywords, self.name)
        return replace(reduce(Upload._with, version.remedies, plain), version=version, seen=self._all_seen())

    def _with(self, remedy: Remedy) -> "Upload":
        return replace(
            self,
            bags=getattr(milviz, remedy.function)(self.bags, **remedy.kwargs),
            calls=(*self.calls, Call(remedy.function, (), remedy.kwargs)),
            version=replace(self.version, remedies=(*self.version.remedies, remedy)),
            unremedied=self.unremedied or self,
        )

    def _followed_by(self, changed: "Upload", change: str) -> "Upload":
        version = replace(changed.version, change=change, previous=self.version)
        return replace(changed, version=version, seen=self._all_seen())

    def _all_seen(self) -> Mapping[str, Version]:
        return self.seen if self.bags is None else {**self.seen, self.dataset.key: self.version}


def read(source: Source, keywords: Mapping[str, Any], name: str | None = None) -> Upload:
    """Read the files in a child process, so that none of them can end the server."""
    return from_reading(source, keywords, read_apart(source.files, source.paths, keywords), name)


def from_reading(
    source: Source, keywords: Mapping[str, Any], reading: Reading, name: str | None = None
) -> Upload:
    first, *others = source.names
    title = f"{Path(first).name} and {len(others)} more" if others else Path(first).name
    reading_call = Call("read_bags", (source.names if others else first,), keywords)
    return Upload(name or title, reading.bags, (reading_call,), source, reading, Version(keywords))
