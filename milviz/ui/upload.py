"""The Data page's panels: uploading, how the file was read, and the check-up."""

from collections.abc import Callable
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

import milviz
from milviz.checkup import Finding, Remedy
from milviz.distances import MOSTLY_ZERO, zero_share
from milviz.errors import InputError
from milviz.figures import style
from milviz.options import DISTANCES
from milviz.readers import ENCODINGS, ROLES, open_files, with_role
from milviz.ui import controls, datasets, display, settings
from milviz.ui.held import Held, Source, read
from milviz.ui.view import View
from milviz.ui.visitor import visitor


def _attempt(make: Callable[[], Held]) -> None:
    """Hold the dataset, or leave everything as it was and keep the reason for the page."""
    st.session_state["revision"] = st.session_state.get("revision", 0) + 1  # resets the panels' widgets
    try:
        datasets.hold(make())
    except InputError as error:
        st.session_state["refusal"] = str(error)


def _key(name: str) -> str:
    return f"{name}-{st.session_state.get('revision', 0)}"


def uploader() -> list[Any]:
    hint = (
        "CSV and other tables, Andrews text, ARFF, .mat, .npz, .npy or HDF5; plain, gzipped or zipped. "
        "Select files that belong together in one go. A plain CSV has the columns bag, label, features."
    )
    return st.file_uploader("Open your own data", accept_multiple_files=True, key=_key("upload"), help=hint)


def receive(uploads: list[Any]) -> None:
    """Read what the uploader holds, and rerun on the outcome."""
    files = tuple((upload.name, upload.getvalue()) for upload in uploads)

    def opened() -> Held:
        held, taken = read(Source(open_files(files), files), {}), visitor().held
        names = (held.name + f" ({number})" * (number > 1) for number in range(1, len(taken) + 2))
        free = next(
            name for name in names if name not in taken or taken[name].key == replace(held, name=name).key
        )
        return replace(held, name=free)

    with st.spinner("Reading…"):
        _attempt(opened)
    st.rerun()


def _reread(held: Held, keywords: dict[str, Any]) -> None:
    def again() -> Held:
        assert held.source is not None
        source = held.source
        if keywords.get("encoding") != held.keywords.get("encoding"):
            source = source.reopened(keywords["encoding"])
        fresh = read(source, keywords, held.name)
        # Remedies name features, so they carry over as long as those are the same.
        if fresh.bags and held.reading and held.reading.bags:
            same = fresh.bags.feature_names == held.reading.bags.feature_names
            return reduce(Held.remedied, held.remedies if same else (), fresh)
        return fresh

    _attempt(again)


def _keyword_menu(held: Held, keyword: str, label: str, options: dict[str, Any], now: Any, hint: str) -> None:
    key, values = _key(f"{keyword}-{held.name}-{held.bags is None}"), list(options.values())

    def chosen() -> None:
        _reread(held, held.keywords | {keyword: options[st.session_state[key]]})

    index = values.index(now) if now in values else None
    st.selectbox(
        label, list(options), index, key=key, help=hint, on_change=chosen, width=300, placeholder="Choose…"
    )


def ask(held: Held) -> None:
    """An open question about files that are not loaded yet."""
    assert held.reading is not None and held.reading.question is not None
    question = held.reading.question
    with st.container(border=True):
        display.notice(f"{held.name}: {question.text}", "warning")
        with controls.row():
            hint = "The dataset in use stays until you answer."
            _keyword_menu(held, question.keyword, "Your answer", dict(question.options), object(), hint)
            st.button("Discard this file", help=hint, on_click=setattr, args=(visitor(), "unsettled", None))
        _roles(held)


def reading(held: Held) -> None:
    """How the files were understood, with a control for every decision."""
    assert held.reading is not None and held.bags is not None
    bags, encoding = held.bags, held.reading.encoding
    display.notice(" ".join([f"Layout: {held.reading.layout}.", *bags.notes]))
    with controls.row():
        if bags.labels is not None:
            kinds = {"classes": False, "quantities": True}
            hint = "Classes are predicted by a classifier, quantities by regression."
            _keyword_menu(held, "quantities", "The labels are", kinds, bags.quantities, hint)
        if len(bags.classes) == 2:
            classes = {str(name): name for name in bags.classes.tolist()}
            hint = "The class that a single instance can cause. F1 and the ROC curve are about it."
            _keyword_menu(held, "positive", "Positive class", classes, bags.positive, hint)
        if encoding:
            names = {name: name for name in (*ENCODINGS, encoding, "cp1250", "cp1251", "cp932", "mac_roman")}
            _keyword_menu(
                held, "encoding", "Text encoding", names, encoding, "Change it if letters look wrong."
            )
    _roles(held)


def _roles(held: Held) -> None:
    assert held.reading is not None
    columns, key = held.reading.columns, _key(f"roles-{held.name}-{held.bags is None}")
    asked = list(held.reading.question.options.values()) if held.reading.question else []
    # What is not a plain feature comes first: it is what there is to check.
    listed = sorted(columns, key=lambda column: (column.name not in asked, column.role == "feature"))
    rows = [(column.name, column.role, column.reason, ", ".join(column.preview)) for column in listed]

    def edited() -> None:
        keywords = held.keywords
        for row, change in st.session_state[key]["edited_rows"].items():
            keywords = with_role(keywords, listed[int(row)].name, change["role"])
        _reread(held, keywords)

    role = st.column_config.SelectboxColumn(
        options=ROLES, required=True, help="Double-click a role to change it."
    )
    table = pd.DataFrame(rows, columns=["column or array", "role", "why", "first values"])
    st.data_editor(
        table,
        column_config={"role": role},
        disabled=["column or array", "why", "first values"],
        hide_index=True,
        placeholder="–",
        height=min(260, 38 + 34 * len(rows)),
        key=key,
        on_change=edited,
    )
    display.notice("Double-click a role to change it. A change to the features undoes any remedies.", "quiet")

    display.download_table(table, "roles", "CSV", type="tertiary", key=f"download-{key}")


def show_findings(view: View, found: list[Finding]) -> None:
    dataset = view.dataset
    held = datasets.held_for(dataset.key) or Held(f"{dataset.title}, edited", dataset.bags, dataset.code)

    def apply(remedy: Remedy) -> None:
        _attempt(lambda: held.remedied(remedy))

    for finding in found:
        with st.container(horizontal=True, vertical_alignment="center"):
            display.notice(finding.text, "warning" if finding.serious else "info")
            for remedy in finding.remedies:
                key = f"remedy-{hash((finding.text, remedy.title)):x}"
                st.button(
                    remedy.title, key=key, help="Your file is not changed.", on_click=apply, args=(remedy,)
                )


def remove(held: Held) -> None:
    del visitor().held[held.name]
    datasets.choose("musk1")


def check_distances(view: View) -> bool:
    """Point out a variant that is 0 for most pairs of a few bags; returns whether there is one."""
    bags = view.bags
    chosen = style.thinned(len(bags), 40)
    few = bags.subset(chosen[: max(2, bags.sizes[chosen].cumsum().searchsorted(3000))])
    if len(few) < 2 or len(few.instances) > 10_000 or not np.isfinite(few.instances).all():
        return False
    zeros = {name: zero_share(milviz.distance_matrix(few, "none", name)) for name in DISTANCES}
    useless = [name for name, share in zeros.items() if share > MOSTLY_ZERO]
    for name in useless:
        with st.container(horizontal=True, vertical_alignment="center"):
            text = f"The {name} distance is 0 for {zeros[name]:.0%} of the pairs tried: it is of no use."
            display.notice(text, "warning" if name == view.distance else "info")
            if name == view.distance and "average" not in useless:
                back: dict[str, Any] = dict(on_click=settings.put, kwargs=dict(distance=None))
                st.button("Use the average distance", help="It counts every instance.", **back)
    return bool(useless)
