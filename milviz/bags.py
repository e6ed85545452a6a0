"""The dataset type: bags of feature vectors, with what is known about each bag."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Literal, TypeAlias, cast, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from milviz.errors import InputError

Array: TypeAlias = NDArray[Any]
Task: TypeAlias = Literal["unlabelled", "binary", "multiclass", "regression"]

IMBALANCE_RATIO = 1.8

_HASH_LENGTH = 24
_PER_BAG = ("ids", "labels", "groups")
_PER_INSTANCE = ("instances", "instance_labels", "positions")


@dataclass(frozen=True, eq=False, repr=False)
class Bags:
    """An immutable multi-instance dataset. `bags[i]` is bag i, as an instances × features array.

    A slice, a list of positions or a mask gives those bags as `Bags`. The arrays are read-only, and one that
    the caller could still edit is copied. `Bags.from_arrays` and `read_bags` are the usual ways to make one.

    Args:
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

    Example:
        >>> import milviz
        >>> bags = milviz.Bags.from_arrays([[[0, 1], [2, 3]], [[4, 5]], [[6, 7]]], labels=["a", "b", "a"])
        >>> bags[0].shape
        (2, 2)
        >>> bags[bags.labels == "a"]
        <Bags: 2 bags, 3 instances, 2 features>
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
        self._keep("instances", np.float32 if _is_single(self.instances) else np.float64)
        self._keep("offsets", np.int64)
        if self.offsets.ndim != 1 or self.offsets[:1].tolist() != [0]:
            raise InputError("offsets must list each bag's first row, from 0, and then the number of rows.")
        if len(self) < 1 or self.instances.ndim != 2 or self.instances.shape[1] < 1:
            raise InputError("A dataset needs at least one bag and one feature.")
        for name in (*_PER_BAG, *_PER_INSTANCE):
            if getattr(self, name) is not None:
                self._keep(name)
                self._require_one_each(name)
        if self.sizes.min() < 1:
            raise InputError(f"Bag {self.ids[self.sizes.argmin()]} has no instances.")

    def _keep(self, name: str, dtype: type | None = None) -> None:
        """Make an attribute an array that nobody can edit, since the fingerprint stands for its content."""
        values = getattr(self, name)
        copy = None if _is_frozen(values) else True  # None copies only to convert
        try:
            values = np.array(values, dtype, order="C", copy=copy)
        except (TypeError, ValueError) as error:
            raise InputError(f"The {name} do not make an array: {error}") from error
        if name in _PER_BAG and values.shape[1:] == (1,):
            values = values[:, 0]
        object.__setattr__(self, name, frozen(values))

    def _require_one_each(self, name: str) -> None:
        values = getattr(self, name)
        count, unit = (len(self), "bag") if name in _PER_BAG else (self.offsets[-1], "row")
        if values.ndim == 0 or (name in _PER_BAG and values.ndim > 1):
            raise InputError(f"The {name} have the shape {values.shape}: give one value for each {unit}.")
        if len(values) != count:
            raise InputError(f"There are {len(values)} {name} for {count} {unit}s.")

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Arrays come out of a pickle or a deep copy writable."""
        for name, value in state.items():
            object.__setattr__(self, name, frozen(value) if isinstance(value, np.ndarray) else value)

    @classmethod
    def from_arrays(cls, arrays: Iterable[ArrayLike], labels: ArrayLike | None = None, **known: Any) -> Bags:
        """Build a dataset from one array per bag.

        Args:
            arrays: each bag as instances × features, dense or sparse. Data frames give the features their
                names, and their columns are matched by name.
            labels: one per bag.
            known: any other attribute, such as `groups`, `ids` or `quantities=True`.
        """
        try:
            arrays = list(arrays)
            if names := _column_names(arrays):
                arrays = [cast(Any, frame)[list(names)] for frame in arrays]
                known.setdefault("feature_names", names)
            bags = [np.asarray(bag.toarray() if hasattr(bag, "toarray") else bag) for bag in arrays]
            bags = [bag if _is_single(bag) else bag.astype(np.float64, copy=False) for bag in bags]
        except InputError:
            raise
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
        known.setdefault("feature_names", _numbered(bags[0].shape[1]))
        offsets = np.cumsum([0, *map(len, bags)])
        return cls(frozen(np.concatenate(bags)), offsets, **known, labels=cast("Array | None", labels))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @overload
    def __getitem__(self, index: int | np.integer) -> Array: ...

    @overload
    def __getitem__(self, index: slice | Sequence[int] | Array) -> Bags: ...

    def __getitem__(self, index: Any) -> Array | Bags:
        if isinstance(index, tuple):
            raise InputError(
                "Bags take one index: write bags[i][j] for an instance, bags[[i, j]] for two bags."
            )
        if isinstance(index, slice):
            return self.subset(range(len(self))[index])
        if isinstance(index, int | np.integer):
            return self.instances[self.rows(int(index))]
        return self.subset(index)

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
        return frozen(np.diff(self.offsets))

    @cached_property
    def labelled(self) -> Array:
        """Which bags have a label."""
        if self.labels is None:
            return frozen(np.zeros(len(self), dtype=bool))
        if self.labels.dtype != object:
            return frozen(self.labels == self.labels)  # NaN alone differs from itself
        import pandas as pd  # slow to load, and only objects can be None or pandas' own NA

        return frozen(pd.notna(self.labels))

    @cached_property
    def classes(self) -> Array:
        """The distinct labels, sorted; empty for quantities and unlabelled data."""
        if self.labels is None or self.quantities:
            return np.array([])
        return frozen(encode_labels(self.labels[self.labelled])[0])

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
        chosen = bag_positions(indices, len(self))
        offsets = np.concatenate([[0], np.cumsum(self.sizes[chosen])])
        rows = np.repeat(self.offsets[chosen] - offsets[:-1], self.sizes[chosen]) + np.arange(offsets[-1])
        kept = {
            name: frozen(values[selection])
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
        hashes = [hashlib.sha256(b"".join(sorted(bag))).hexdigest()[:_HASH_LENGTH] for bag in rows]
        return frozen(np.array(hashes))


BagsLike: TypeAlias = Bags | Iterable[ArrayLike]


def as_bags(bags: BagsLike) -> Bags:
    """Accept `Bags` or a list of arrays."""
    return bags if isinstance(bags, Bags) else Bags.from_arrays(bags)


def names_features(given: BagsLike, bags: Bags) -> bool:
    """Whether what was `given` for these bags names their features, as `Bags` and data frames do."""
    return isinstance(given, Bags) or bags.feature_names != _numbered(bags.n_features)


def _numbered(count: int) -> tuple[str, ...]:
    return tuple(str(column + 1) for column in range(count))


def _column_names(arrays: list[Any]) -> tuple[str, ...]:
    """Those of the first bag, if all are data frames whose columns have names of their own."""
    columns = [tuple(getattr(bag, "columns", ())) for bag in arrays]
    for names in columns:
        if not names or len(set(names)) < len(names) or not all(isinstance(name, str) for name in names):
            return ()
    for index, names in enumerate(columns):
        if differing := sorted(set(names) ^ set(columns[0])):
            raise InputError(f"Bags 0 and {index} have different columns: only one has {differing[0]}.")
    return columns[0] if columns else ()


def require_bags(value: object, name: str = "bags") -> None:
    """Refuse a list of arrays where the labels, groups or ids are needed too."""
    if not isinstance(value, Bags):
        raise InputError(
            f"{name} must be Bags, which carry the labels; got {type(value).__name__}. "
            "Make them with milviz.Bags.from_arrays(arrays, labels)."
        )


def bag_positions(indices: ArrayLike, n_bags: int) -> Array:
    """Positions, which may count from the end, or a mask, as positions from 0."""
    try:
        given = np.asarray(indices)
        chosen = np.arange(n_bags)[given if given.size else []]
    except (IndexError, ValueError) as error:
        raise InputError(
            f"Choose among the {n_bags} bags by their positions or by a mask: {error}"
        ) from error
    if chosen.ndim != 1:
        raise InputError(f"Choose bags by a list of positions or by a mask; got the shape {given.shape}.")
    return chosen


def encode_labels(labels: Array) -> tuple[Array, Array]:
    """The sorted classes, and each label's position among them."""
    try:
        return np.unique(labels, return_inverse=True)
    except TypeError as error:
        raise InputError("The labels mix text and numbers: make them all one or the other.") from error


def frozen(array: Array) -> Array:
    """Make an array of one's own read-only, with any that it is a view of. `Bags` then takes it uncopied."""
    array.setflags(write=False)
    if isinstance(array.base, np.ndarray):
        frozen(array.base)
    return array


def _is_frozen(values: object) -> bool:
    if not isinstance(values, np.ndarray) or values.flags.writeable:
        return False
    # A read-only view can still be edited through the array that it shows.
    return _is_frozen(values.base) if isinstance(values.base, np.ndarray) else True


def _is_single(values: object) -> bool:
    return getattr(values, "dtype", None) == np.float32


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
    return state.hexdigest()[:_HASH_LENGTH]
