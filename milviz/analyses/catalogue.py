"""The datasets that a link can name: the samples, the toys and a visitor's own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import milviz
from milviz.analyses.scripts import Code, call
from milviz.bags import Bags
from milviz.datasets.samples import SAMPLES, load_sample
from milviz.datasets.toys import TOYS
from milviz.errors import InputError
from milviz.runtime.cache import shared_with_labels

_OWN = "file:"
_FINGERPRINT_DIGITS = 10


@dataclass(frozen=True)
class Call:
    """A call of one of milviz's public functions, less the bags that it may start from."""

    function: str
    args: tuple[Any, ...] = ()
    kwargs: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Dataset:
    """
    Attributes:
        key: its name in a link.
        calls: how a script makes it. Each call after the first changes the bags of the one before.
        files: the names of the files that it was read from, in the order of the upload.
    """

    key: str
    title: str
    summary: str
    bags: Bags
    calls: tuple[Call, ...]
    files: tuple[str, ...] = ()

    def code(self, name: str = "bags") -> list[str]:
        """The lines of a script that put these bags in the variable `name`."""
        first, *later = self.calls
        lines = [call(f"milviz.{first.function}", *first.args, **first.kwargs)]
        lines += [call(f"milviz.{each.function}", Code(name), *each.args, **each.kwargs) for each in later]
        return [f"{name} = {line}" for line in lines]

    def derived(self, mark: str, function: str, **kwargs: Any) -> "Dataset":
        """The dataset after one of milviz's functions. `mark` is added to its title."""
        bags = _applied(function, self.bags, kwargs)
        calls = (*self.calls, Call(function, (), kwargs))
        return replace(self, title=f"{self.title} ({mark})", bags=bags, calls=calls)

    def answers_to(self, key: str) -> bool:
        """Whether a link's key means these bags. Their fingerprint counts, whatever the file is called."""
        if is_same_own(key, self.key):
            return True
        return key.startswith(f"{_OWN}{self.title}:") and key == self._key_in_upload_order

    @cached_property
    def _key_in_upload_order(self) -> str:
        """Version 1 of the links hashed a file per bag in the order of the upload, not of the names."""
        places = {Path(name).stem: place for place, name in enumerate(self.files)}
        ids = self.bags.ids.tolist()
        order = sorted(range(len(ids)), key=lambda bag: places.get(ids[bag], 0))
        return own_key(self.title, self.bags.subset(order))


@shared_with_labels
def _applied(function: str, bags: Bags, kwargs: dict[str, Any]) -> Bags:
    return getattr(milviz, function)(bags, **kwargs)


def own_key(name: str, bags: Bags) -> str:
    return f"{_OWN}{name}:{bags.fingerprint[:_FINGERPRINT_DIGITS]}"


def names_own(text: str) -> bool:
    """Whether a setting's text names a dataset of the visitor's own."""
    return _OWN in text


def is_same_own(key: str, other: str) -> bool:
    return names_own(key) and key.rpartition(":")[2] == other.rpartition(":")[2]


def titles(own: Sequence[Dataset]) -> dict[str, str]:
    return {
        **{dataset.key: f"File: {dataset.title}" for dataset in own},
        **{key: sample.title for key, sample in SAMPLES.items()},
        **{key: f"Toy: {toy.title}" for key, toy in TOYS.items()},
    }


def find(key: str, own: Sequence[Dataset]) -> Dataset | None:
    """The dataset with this key; toys come at their defaults."""
    loading = (Call("load_sample", (key,)),)
    if sample := SAMPLES.get(key):
        about = f"{sample.summary} From {sample.credit}."
        return Dataset(key, sample.title, about, load_sample(key), loading)
    if toy := TOYS.get(key):
        return Dataset(key, toy.title, toy.lesson, load_sample(key), loading)
    same = [dataset for dataset in own if dataset.answers_to(key)]
    return max(same, key=lambda dataset: dataset.key == key, default=None)


def require(key: str, own: Sequence[Dataset]) -> Dataset:
    if dataset := find(key, own):
        return dataset
    if not names_own(key):
        raise InputError(f"There is no dataset called {key}. Choose another.")
    name = key.removeprefix(_OWN).rpartition(":")[0]
    if any(dataset.title == name for dataset in own):
        raise InputError(
            f"{name} is loaded, but not with the roles and remedies that this link was made with. "
            "Choose it from the list of datasets, or change it on the Data page."
        )
    raise InputError(
        f"This link needs the file {name}, read with the same roles and remedies. "
        "Upload it on the Data page, or choose another dataset."
    )
