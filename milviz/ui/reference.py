"""Reference values for purity and entropy: the user's own, and the table that compares with any."""

import numpy as np
import pandas as pd
import streamlit as st

from milviz.datasets.published import MUSK1_BANDS
from milviz.errors import InputError
from milviz.ui import settings

_COLUMNS = list(MUSK1_BANDS.columns)


def _stored() -> pd.DataFrame:
    rows = [row.split("_") for row in settings.get("bands").split(",")[:30]]
    table = pd.DataFrame([row for row in rows if len(row) == len(_COLUMNS)], columns=_COLUMNS, dtype=object)
    return (
        table.map(lambda cell: pd.to_numeric(cell, errors="coerce"))
        .astype(float)
        .replace([np.inf, -np.inf], np.nan)
    )


def require_sensible(bands: pd.DataFrame, n_bags: int) -> None:
    if not bands["k"].between(1, n_bags).all():
        raise InputError(f"Each row of your reference values, under More, needs a k from 1 to {n_bags}.")
    if (bands["purity"] > 1).any() or (bands < 0).any(axis=None):
        raise InputError(
            "In your reference values, under More, purity must be from 0 to 1 and nothing negative."
        )


def edit() -> pd.DataFrame | None:
    """A table to type reference values into; returns the usable rows, if there are any."""
    with st.form("reference", border=False):
        st.caption("Your own reference values: a mean and a deviation (sd) for each k.")
        typed = st.data_editor(_stored(), num_rows="dynamic", hide_index=True, width=480, placeholder="")
        if st.form_submit_button("Draw them", help="They are drawn as a band, and kept in the link."):
            rows = ["_".join(map(settings.as_text, row)) for row in typed.astype(float).to_numpy().tolist()]
            settings.put(bands=rows or None)
            st.rerun()
    if not settings.get("bands"):
        return None
    settings.note_used("bands", settings.get("bands"))
    bands = _stored().dropna(subset=["purity", "entropy"], how="all")
    bands = bands.fillna({"k": 0, "purity_sd": 0, "entropy_sd": 0}).astype({"k": int}).drop_duplicates("k")
    return bands if len(bands) else None


def comparison(checks: dict[tuple[str, str], pd.DataFrame]) -> pd.DataFrame:
    """The results of `against_bands`, with a column for each (variant, start)."""
    first = next(iter(checks.values()))
    table = {"measure": first["measure"], "k": first["k"]}
    table["band"] = [
        f"{mean:.3f} ± {sd:.3f}" for mean, sd in zip(first["reference"], first["deviation"], strict=True)
    ]
    for name, check in checks.items():
        pairs = zip(check["ours"], check["inside"], strict=True)
        table[f"{', '.join(name)} start"] = [
            f"{ours:.3f} {'✓ inside' if inside else '✗ outside'}" for ours, inside in pairs
        ]
    return pd.DataFrame(table)
