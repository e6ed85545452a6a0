"""Downloads. The two dataset formats are stored formats: docs/formats.md defines them."""

import io
import json
import re
from typing import Any

import numpy as np
import pandas as pd

from milviz.bags import Array, BagsLike, as_bags
from milviz.readers.formats.arrays import NPZ_VERSION
from milviz.readers.names import FEATURE_PREFIX, named_role
from milviz.readers.parsed import FORMULA


def table_csv(frame: pd.DataFrame) -> bytes:
    """A table as the bytes of a CSV file. No text in it runs as a formula in a spreadsheet.

    Args:
        frame: the table. Its index is not written.

    Example:
        >>> import pandas as pd
        >>> import milviz
        >>> table = pd.DataFrame({"bag": ["a", "=1+1"], "size": [3, 5]})
        >>> milviz.table_csv(table).decode("utf-8-sig").splitlines()
        ['bag,size', 'a,3', "'=1+1,5"]
    """
    safe = frame.set_axis(range(frame.shape[1]), axis="columns")
    for column, dtype in safe.dtypes.items():
        if not pd.api.types.is_numeric_dtype(dtype):
            safe[column] = pd.Series([_inert(cell) for cell in safe[column]], safe.index, dtype=object)
    text = safe.to_csv(index=False, header=[_inert(name) for name in frame.columns], lineterminator="\r\n")
    return str(text).encode("utf-8-sig")  # Excel needs the byte-order mark to take it for UTF-8


def to_csv(bags: BagsLike) -> bytes:
    """The bytes of a CSV file with a row for each instance, which `read_bags` reads back.

    The columns are the bag and its label, then any group, instance label and positions, then the features.

    Args:
        bags: `Bags`, or a list of instances × features arrays.

    Example:
        >>> import milviz
        >>> bags = milviz.Bags.from_arrays([[[1, 2], [3, 4]], [[5, 6]]], labels=["yes", "no"])
        >>> milviz.to_csv(bags).decode("utf-8-sig").splitlines()
        ['bag,label,1,2', '0,yes,1.0,2.0', '0,yes,3.0,4.0', '1,no,5.0,6.0']
    """
    bags = as_bags(bags)
    labels = np.full(len(bags), "") if bags.labels is None else bags.labels
    per_bag = {"bag": bags.ids, "label": labels, "group": bags.groups}
    known = {name: values.repeat(bags.sizes) for name, values in per_bag.items() if values is not None}
    if bags.instance_labels is not None:
        known["instance_label"] = bags.instance_labels
    if bags.positions is not None:
        axes = bags.positions.reshape(len(bags.positions), -1).T
        known |= {f"position_{number}": axis for number, axis in enumerate(axes, 1)}
    # As float64, since the shortest digits of a float32 would read back as another number.
    features = pd.DataFrame(bags.instances, columns=list(map(_heading, bags.feature_names)), dtype=float)
    return table_csv(pd.concat([pd.DataFrame(known), features], axis="columns"))


def to_npz(bags: BagsLike) -> bytes:
    """The bytes of an .npz file with everything but the notes, which `numpy.load` opens without pickles.

    Args:
        bags: `Bags`, or a list of instances × features arrays.

    Example:
        >>> import io
        >>> import numpy as np
        >>> import milviz
        >>> saved = np.load(io.BytesIO(milviz.to_npz(milviz.load_sample("musk1"))))
        >>> saved["features"].shape, saved["bag_sizes"].shape
        ((476, 166), (92,))
    """
    bags = as_bags(bags)
    positive = bags.positive.item() if isinstance(bags.positive, np.generic) else bags.positive
    stated = dict(positive=positive, quantities=bool(bags.quantities), sparse=bool(bags.sparse))
    arrays = dict(
        milviz=np.array(json.dumps({"version": NPZ_VERSION, **stated})),
        features=bags.instances,
        feature_names=np.array(bags.feature_names),
        bag_sizes=bags.sizes,
        bag_ids=bags.ids,
        labels=bags.labels,
        groups=bags.groups,
        instance_labels=bags.instance_labels,
        positions=bags.positions,
    )
    plain: dict[str, Any] = {name: _plain(values) for name, values in arrays.items() if values is not None}
    file = io.BytesIO()
    (np.savez_compressed if bags.sparse else np.savez)(file, allow_pickle=False, **plain)
    return file.getvalue()


def _inert(cell: Any) -> Any:
    if isinstance(cell, str) and re.match(FORMULA, cell) and not re.fullmatch(r"-\d+(\.\d+)?", cell):
        return f"'{cell}"
    return cell


def _heading(name: str) -> str:
    """A feature's name, marked if the reader would take it for something else."""
    is_plain = not named_role(name)[0] and name.casefold() != "x" and not name.startswith(FEATURE_PREFIX)
    return name if is_plain else FEATURE_PREFIX + name


def _plain(values: Array) -> Array:
    """An object array as text or numbers, with "" or NaN where there is no value."""
    if values.dtype != object:
        return values
    if any(isinstance(value, str) for value in values):
        return np.where(pd.isna(values), "", values).astype(str)
    return values.astype(float)
