"""Reference values for purity and entropy: the paper's, or the visitor's own."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from milviz.analyses.inputs import Inputs
from milviz.analyses.scripts import call
from milviz.analyses.settings import Parts, Setting, as_text
from milviz.cautions import Caution
from milviz.datasets.published import MUSK1_BANDS
from milviz.datasets.samples import recognise_sample
from milviz.errors import InputError
from milviz.runtime.cache import shared_with_labels

_COLUMNS = list(MUSK1_BANDS.columns)
_MOST_ROWS = 30

BANDS = Setting(
    "bands",
    "Your own reference values",
    Parts(lambda row: len(row.split("_")) == len(_COLUMNS)),
    "A mean and a deviation (sd) for each k.",
    look="clicks",
    belongs_to=("data",),
)

sample_name = shared_with_labels(recognise_sample)


@dataclass(frozen=True)
class Bands:
    """`argument` passes them to `against_bands` in a script."""

    name: str
    table: pd.DataFrame
    argument: str = ""
    cautions: tuple[Caution, ...] = ()


def typed_table(inputs: Inputs) -> pd.DataFrame:
    """The visitor's values as they were typed, with gaps."""
    rows = [row.split("_") for row in inputs[BANDS][:_MOST_ROWS]]
    table = pd.DataFrame(rows, columns=_COLUMNS, dtype=object).apply(pd.to_numeric, errors="coerce")
    return table.astype(float).replace([np.inf, -np.inf], np.nan)


def as_rows(table: pd.DataFrame) -> list[str]:
    """The setting's value for a table like `typed_table`."""
    return ["_".join(map(as_text, row)) for row in table.astype(float).to_numpy().tolist()]


def bands(inputs: Inputs) -> Bands | None:
    own = typed_table(inputs).dropna(subset=["purity", "entropy"], how="all")
    if len(own):
        own = own.fillna({"k": 0, "purity_sd": 0, "entropy_sd": 0}).drop_duplicates("k")
        _require_sensible(own, len(inputs.bags))
        own = own.astype({"k": int})
        columns = own.astype(object).where(own.notna(), None).to_dict("list")
        return Bands("your reference", own, ", " + call("pandas.DataFrame", columns))
    if sample_name(inputs.bags) == "musk1":
        return Bands("the paper's band", MUSK1_BANDS, cautions=(Caution("fitted bands"),))
    return None


def _require_sensible(table: pd.DataFrame, n_bags: int) -> None:
    if not table["k"].between(1, n_bags).all():
        raise InputError(f"Each row of your reference values, under More, needs a k from 1 to {n_bags}.")
    if (table["purity"] > 1).any() or (table < 0).any(axis=None):
        raise InputError(
            "In your reference values, under More, purity must be from 0 to 1 and nothing negative."
        )


def tally(bands: Bands, checks: dict[tuple[str, str], pd.DataFrame]) -> str:
    counts = [
        f"{', '.join(line)} start: {each['inside'].sum()} of {len(each)}" for line, each in checks.items()
    ]
    return f"Inside {bands.name}: {'; '.join(counts)}."


def comparison(checks: dict[tuple[str, str], pd.DataFrame]) -> pd.DataFrame:
    """The results of `against_bands`, with a column for each (distance, start)."""
    first = next(iter(checks.values()))
    table = {"measure": first["measure"], "k": first["k"]}
    table["band"] = [
        f"{mean:.3f} ± {sd:.3f}" for mean, sd in zip(first["reference"], first["deviation"], strict=True)
    ]
    for line, check in checks.items():
        pairs = zip(check["ours"], check["inside"], strict=True)
        table[f"{', '.join(line)} start"] = [
            f"{ours:.3f} {'✓ inside' if inside else '✗ outside'}" for ours, inside in pairs
        ]
    return pd.DataFrame(table)
