"""The dataset type: bags of feature vectors, with what is known about each bag."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from milviz.errors import InputError

Array: TypeAlias = NDArray[Any]
Task: TypeAlias = Literal["unlabelled", "binary", "multiclass", "regression"]

IMBALANCE_RATIO = 1.8

_PER_BAG = ("ids", "labels", "groups")
_PER_INSTANCE = ("instances", "instance_labels", "positions")


@dataclass(frozen=True, eq=False, repr=False)
class Bags:
    """An immutable multi-instance dataset. `bags[i]` is bag i, as an instances × features array.

    Attributes:
        instances: every instance, bag after bag; float32 or float64. NaN marks a missing cell.
        offsets: bag i holds rows `offsets[i]:offsets[i + 1]`.
        ids: one text id per bag.
        feature_names: one name per column. Unnamed columns are "1", "2", … by their original index.
        labels: one per bag, or None. An unlabelled bag among labelled ones holds NaN or None.
        quantities: whether the labels are quantities (regression) rather than classes.
        positive: the positive one of two classes, or None where that is not known.
        groups: one text value per bag, such as the patient, or None.
        instance_labels: one per instance, or None. Never used for learning.
        positions: coordinates per instance, or None. Never among the features.
        sparse: whether the file leaves zeros out, so that a feature it does not list is 0.
        notes: sentences on how the file was read and what was left out.
    """

    instances: Array
    offsets: Array
    ids: Array
    feature_names: tuple[str, ...]
    labels: Array | None = None
    quantities: bool = False
    positive: Any = None
    groups: Array | None = None
    instance_labels: Array | None = None
    positions: Array | None = None
    sparse: bool = False
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        precision = np.float32 if self.instances.dtype == np.float32 else np.float64
        self._freeze("instances", np.ascontiguousarray(self.instances, dtype=precision))
        self._freeze("offsets", np.asarray(self.offsets, dtype=np.int64))
        if len(self) < 1 or self.instances.ndim != 2 or self.instances.shape[1] < 1:
            raise InputError("A dataset needs at least one bag and one feature.")
        if self.sizes.min() < 1:
            raise InputError(f"Bag {self.ids[self.sizes.argmin()]} has no instances.")
        for names, count, unit in ((_PER_BAG, len(self), "bags"), (_PER_INSTANCE, self.offsets[-1], "rows")):
            for name in names:
                if (values := getattr(self, name)) is not None:
                    if len(values) != count:
                        raise InputError(f"There are {len(values)} {name} for {count} {unit}.")
                    self._freeze(name, np.asarray(values))

    def _freeze(self, name: str, values: Array) -> None:
        view = values.view()
        view.flags.writeable = False
        object.__setattr__(self, name, view)

    @classmethod
    def from_arrays(cls, arrays: Iterable[ArrayLike], labels: ArrayLike | None = None, **known: Any) -> Bags:
        """Build from one instances × features array per bag, dense or sparse; keywords set the rest."""
        try:
            bags = [np.asarray(bag.toarray() if hasattr(bag, "toarray") else bag) for bag in arrays]
            bags = [bag if bag.dtype == np.float32 else bag.astype(np.float64, copy=False) for bag in bags]
        except (TypeError, ValueError) as error:
            raise InputError(f"Each bag must be a 2-D array of numbers: {error}") from error
        if not bags:
            raise InputError("There are no bags.")
        for index, bag in enumerate(bags):
            if bag.ndim != 2:
                raise InputError(f"Bag {index} has shape {bag.shape}; a bag is instances × features.")
            if bag.shape[1] != bags[0].shape[1]:
                raise InputError(f"Bag {index} has {bag.shape[1]} features, bag 0 has {bags[0].shape[1]}.")
        known.setdefault("ids", np.arange(len(bags)).astype(str))
        known.setdefault("feature_names", tuple(str(column + 1) for column in range(bags[0].shape[1])))
        offsets = np.cumsum([0, *map(len, bags)])
        return cls(
            np.concatenate(bags), offsets, labels=None if labels is None else np.array(labels), **known
        )

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> Array:
        return self.instances[self.rows(index)]

    def __iter__(self) -> Iterator[Array]:
        return (self[index] for index in range(len(self)))

    def __repr__(self) -> str:
        return f"<Bags: {len(self)} bags, {len(self.instances)} instances, {self.n_features} features>"

    def rows(self, index: int) -> slice:
        """The rows of bag `index` in `instances`, `positions` and `instance_labels`."""
        index = range(len(self))[index]
        return slice(self.offsets[index], self.offsets[index + 1])

    @property
    def n_features(self) -> int:
        return int(self.instances.shape[1])

    @cached_property
    def sizes(self) -> Array:
        """The number of instances in each bag."""
        return np.diff(self.offsets)

    @cached_property
    def labelled(self) -> Array:
        """Which bags have a label."""
        if self.labels is None:
            return np.zeros(len(self), dtype=bool)
        return np.array([label is not None and label == label for label in self.labels.tolist()])

    @cached_property
    def classes(self) -> Array:
        """The distinct labels, sorted; empty for quantities and unlabelled data."""
        if self.labels is None or self.quantities:
            return np.array([])
        return np.unique(self.labels[self.labelled])

    @property
    def task(self) -> Task:
        if not self.labelled.any():
            return "unlabelled"
        if self.quantities:
            return "regression"
        return "multiclass" if len(self.classes) > 2 else "binary"

    @property
    def imbalanced(self) -> bool:
        """Whether one class so outnumbers another that plain accuracy would mislead."""
        counts = [(self.labels == name).sum() for name in self.classes]
        return bool(counts and max(counts) >= IMBALANCE_RATIO * min(counts))

    def replace(self, **changes: Any) -> Bags:
        """A copy with some attributes changed, such as `positive` or `labels`."""
        changed = replace(self, **changes)
        if "features_key" in self.__dict__ and not {"instances", "offsets"} & changes.keys():
            changed.__dict__["features_key"] = self.features_key
        return changed

    def subset(self, indices: ArrayLike) -> Bags:
        """The bags at `indices` (positions or a mask), in that order."""
        chosen = np.arange(len(self))[np.asarray(indices)]
        offsets = np.concatenate([[0], np.cumsum(self.sizes[chosen])])
        rows = np.repeat(self.offsets[chosen] - offsets[:-1], self.sizes[chosen]) + np.arange(offsets[-1])
        kept = {
            name: values[selection]
            for names, selection in ((_PER_BAG, chosen), (_PER_INSTANCE, rows))
            for name in names
            if (values := getattr(self, name)) is not None
        }
        part = self.replace(offsets=offsets, **kept)
        if "features_key" in self.__dict__:  # spares hashing every fold's instances again
            part.__dict__["features_key"] = digest(self.features_key, chosen)
        return part

    @cached_property
    def features_key(self) -> str:
        """A cache key for work that reads the instances alone. Equal keys mean equal instances."""
        return digest(self.instances, self.offsets)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of all the content: instances, ids, labels and the rest, but not the notes."""
        return digest(*(getattr(self, field.name) for field in fields(self) if field.name != "notes"))

    @cached_property
    def contents(self) -> Array:
        """A hash per bag, equal for bags with the same instances in any order."""
        # Adding 0.0 makes -0.0 and 0.0 the same bytes.
        rows = ((row.tobytes() for row in bag.astype(np.float64) + 0.0) for bag in self)
        return np.array([hashlib.sha256(b"".join(sorted(bag))).hexdigest()[:24] for bag in rows])


BagsLike: TypeAlias = Bags | Iterable[ArrayLike]


def as_bags(bags: BagsLike) -> Bags:
    """Accept `Bags` or a list of arrays."""
    return bags if isinstance(bags, Bags) else Bags.from_arrays(bags)


def require_finite(bags: Bags) -> None:
    """Refuse missing or infinite cells, naming the first."""
    if np.isfinite(bags.instances.min()) and np.isfinite(bags.instances.max()):
        return
    row, column = np.argwhere(~np.isfinite(bags.instances))[0]
    bag = bags.ids[np.searchsorted(bags.offsets, row, side="right") - 1]
    fault = "a missing" if np.isnan(bags.instances[row, column]) else "an infinite"
    raise InputError(f"Bag {bag} has {fault} value in column {bags.feature_names[column]}: drop or fill it.")


def digest(*parts: Any) -> str:
    """A short hash of arrays and plain values."""
    state = hashlib.sha256()
    for part in parts:
        if not isinstance(part, np.ndarray):
            state.update(repr(part.item() if isinstance(part, np.generic) else part).encode())
        elif part.dtype.kind in "biuf":
            state.update(f"{part.dtype}{part.shape}".encode())
            state.update(np.ascontiguousarray(part).data)
        else:
            state.update(repr(part.tolist()).encode())
        state.update(b"\0")
    return state.hexdigest()[:24]
