"""The Data page's panels: uploading, how the file was read, and the check-up."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

import milviz
from milviz.distances.hausdorff import MOSTLY_ZERO, zero_share
from milviz.distances.table import DISTANCES
from milviz.figures import style
from milviz.prepare.checkup import Finding, Remedy
from milviz.readers import ENCODINGS, ROLES, LeftOut, with_role
from milviz.readers.choices import as_list
from milviz.ui import changes, controls, datasets, display, settings
from milviz.ui.held import Held, Source, read
from milviz.ui.view import View
from milviz.ui.visitor import visitor

_RARER_ENCODINGS = ("cp1250", "cp1253", "cp1254", "cp949", "big5", "mac_roman")


def uploader() -> None:
    hint = (
        "CSV and other tables, Excel, Parquet, Andrews text, ARFF, .mat, .npz, .npy or HDF5; plain, "
        "gzipped or zipped. Select files that belong together in one go. A plain CSV has the columns bag, "
        "label, features."
    )
    slot = st.container()
    is_folder = st.toggle(
        "A whole folder", help="Keeps the names of subfolders, which may say what a file holds."
    )
    with slot:
        uploads = st.file_uploader(
            "Open your own data",
            accept_multiple_files="directory" if is_folder else True,
            key=changes.key(f"upload-{is_folder}"),
            help=hint,
        )
        changes.show_refusal("upload")
    if uploads:
        files = tuple((upload.name, upload.getvalue()) for upload in uploads)
        changes.request("upload", lambda: _with_a_free_name(read(Source(files), {})))


def _with_a_free_name(held: Held) -> Held:
    """The same files take their own place again; any others leave what is there alone."""
    taken = visitor().held | visitor().waiting
    names = [held.name, *(f"{held.name} ({number})" for number in range(2, len(taken) + 2))]
    free = next(
        name
        for name in names
        if name not in taken or (taken[name].source == held.source and not taken[name].changes)
    )
    return replace(held, name=free)


def _menu(
    held: Held, label: str, answers: Mapping[str, Mapping[str, Any]], now: int | None, hint: str
) -> None:
    """A choice among keywords of `read_bags`; `now` is the place of the one in force."""
    control = f"menu-{hash((label, *answers)):x}-{held.name}-{held.bags is None}"
    key = changes.key(control)

    def chosen() -> None:
        caption = st.session_state[key]
        title = caption if now is None and held.bags is None else f"{label}, {caption}"
        changes.request(control, lambda: held.reread(title, {**held.keywords, **answers[caption]}))

    width = min(max(220, 60 + 8 * max(map(len, answers))), 560)
    with st.container(width=width):
        st.selectbox(label, list(answers), now, key=key, help=hint, on_change=chosen, placeholder="Choose…")
        changes.show_refusal(control)


def _keyword_menu(
    held: Held, keyword: str, label: str, options: Mapping[str, Any], now: Any, hint: str
) -> None:
    values = list(options.values())
    answers = {caption: {keyword: value} for caption, value in options.items()}
    _menu(held, label, answers, values.index(now) if now in values else None, hint)


def ask(held: Held) -> None:
    """An open question about files that are not loaded yet. They wait until it is answered."""
    assert held.reading is not None and held.reading.question is not None
    question = held.reading.question
    with st.container(border=True):
        about = "" if held.name in question.text else f"{held.name}: "
        display.notice(about + question.text, "warning")
        with controls.row():
            _menu(held, "Your answer", question.answers, None, "The dataset in use stays until you answer.")
            if question.keyword != "skip" and len(held.reading.files) > 1:
                _files_menu(held, held.reading.files)
            st.button(
                "Discard",
                key=changes.key(f"discard-{held.name}"),
                help="Forget these files without reading them.",
                on_click=changes.discard,
                args=(held,),
            )
        changes.undo_button(held)
        if held.reading.columns:
            _roles(held)


def reading(held: Held) -> None:
    """How the files were understood, with a control for every decision."""
    assert held.reading is not None and held.bags is not None
    bags, encoding = held.bags, held.reading.encoding
    decided = [note for note in bags.notes if not isinstance(note, LeftOut)]
    display.notice(" ".join([f"Layout: {held.reading.layout}.", *decided]))
    with st.container(horizontal=True):
        for decision in held.reading.decisions:
            asked = decision.question
            values = list(asked.options.values())
            now = values.index(decision.chosen) if decision.chosen in values else None
            _menu(held, decision.title, asked.answers, now, "The files are read again with your choice.")
        if bags.labels is not None:
            kinds = {"classes": False, "quantities": True}
            hint = "Classes are predicted by a classifier, quantities by regression."
            _keyword_menu(held, "quantities", "The labels are", kinds, bags.quantities, hint)
        if len(bags.classes) == 2:
            classes = {str(name): name for name in bags.classes.tolist()}
            hint = "The class that a single instance can cause. F1 and the ROC curve are about it."
            _keyword_menu(held, "positive", "Positive class", classes, bags.positive, hint)
        if encoding:
            names = {name: name for name in (*ENCODINGS[1:], encoding, *_RARER_ENCODINGS)}
            _keyword_menu(
                held, "encoding", "Text encoding", names, encoding, "Change it if letters look wrong."
            )
        if len(held.reading.files) > 1:
            _files_menu(held, held.reading.files)
    _roles(held)


def _files_menu(held: Held, files: tuple[str, ...]) -> None:
    skipped = as_list(held.keywords.get("skip"))
    answers = {f"Use {name} again": {"skip": [n for n in skipped if n != name]} for name in skipped}
    answers |= {f"Leave out {name}": {"skip": [*skipped, name]} for name in files if name not in skipped}
    _menu(held, "Files and sheets", answers, None, "Leave one out, or use it again.")


def show_left_out(held: Held) -> None:
    """What is in the files but not in the bags."""
    notes = [note for note in held.bags.notes if isinstance(note, LeftOut)] if held.bags else []
    if notes:
        display.notice(" ".join(notes))


def _roles(held: Held) -> None:
    assert held.reading is not None
    columns, control = held.reading.columns, f"roles-{held.name}-{held.bags is None}"
    key = changes.key(control)
    asked = list(held.reading.question.options.values()) if held.reading.question else []
    # What is not a plain feature comes first: it is what there is to check.
    listed = sorted(columns, key=lambda column: (column.name not in asked, column.role == "feature"))
    rows = [(column.name, column.role, column.reason, ", ".join(column.preview)) for column in listed]

    def edited() -> None:
        keywords, titles = held.keywords, []
        for row, change in st.session_state[key]["edited_rows"].items():
            keywords = with_role(keywords, listed[int(row)].name, change["role"])
            titles.append(f"{listed[int(row)].name} as {change['role']}")
        changes.request(control, lambda: held.reread(", ".join(titles), keywords))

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
    changes.show_refusal(control)
    display.notice("Double-click a role to change it. A change to the features undoes any remedies.", "quiet")
    display.download_table(table, "roles", "CSV", type="tertiary", key=f"download-{key}")


def show_findings(view: View, found: list[Finding]) -> None:
    dataset = view.dataset
    held = datasets.held_for(dataset.key)
    held = held or Held(f"{dataset.title}, edited", dataset.bags, dataset.code, sample=dataset.key)

    def apply(control: str, remedy: Remedy) -> None:
        changes.request(control, lambda: held.remedied(remedy))

    for finding in found:
        control = f"remedy-{hash(finding.text):x}"
        with st.container(horizontal=True, vertical_alignment="center"):
            display.notice(finding.text, "warning" if finding.serious else "info")
            for place, remedy in enumerate(finding.remedies):
                hint = "Your file is not changed, and you can undo this."
                st.button(
                    remedy.title, key=f"{control}-{place}", help=hint, on_click=apply, args=(control, remedy)
                )
        changes.show_refusal(control)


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
