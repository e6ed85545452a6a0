"""The Data page's panels for a visitor's files: opening them, and how they were read."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
import streamlit as st

from milviz.readers import ENCODINGS, ROLES, LeftOut, format_names, with_role
from milviz.readers.choices import as_list
from milviz.ui.state import changes, datasets
from milviz.ui.state.uploads import Source, Upload, read
from milviz.ui.widgets import controls, display

_RARER_ENCODINGS = ("cp1250", "cp1253", "cp1254", "cp949", "big5", "mac_roman")


def uploader() -> None:
    hint = (
        f"Formats: {', '.join(format_names())}; plain, gzipped or zipped. Select files that belong "
        "together in one go. A plain CSV has the columns bag, label, features."
    )
    slot = st.container()
    is_folder = st.toggle(
        "A whole folder", help="Keeps the names of subfolders, which may say what a file holds."
    )
    with slot:
        file_picker("Open your own data", hint, is_folder)


def file_picker(label: str, hint: str, is_folder: bool = False) -> None:
    """Asks for the files to be read, which the page's `changes.carry_out` then does."""
    uploads = st.file_uploader(
        label,
        accept_multiple_files="directory" if is_folder else True,
        key=changes.key(f"upload-{label}-{is_folder}"),
        help=hint,
    )
    show_refusal("upload")
    if uploads:
        files = tuple((upload.name, upload.getvalue()) for upload in uploads)
        changes.request("upload", lambda: datasets.with_a_free_name(read(Source(files), {})))


def _menu(
    upload: Upload, label: str, answers: Mapping[str, Mapping[str, Any]], now: int | None, hint: str
) -> None:
    """A choice among keywords of `read_bags`; `now` is the place of the one in force."""
    control = f"menu-{hash((label, *answers)):x}-{upload.name}-{upload.bags is None}"
    key = changes.key(control)

    def chosen() -> None:
        caption = st.session_state[key]
        title = caption if now is None and upload.bags is None else f"{label}, {caption}"
        changes.request(
            control, lambda: upload.reread(title, {**upload.version.keywords, **answers[caption]})
        )

    width = min(max(220, 60 + 8 * max(map(len, answers))), 560)
    with st.container(width=width):
        st.selectbox(label, list(answers), now, key=key, help=hint, on_change=chosen, placeholder="Choose…")
        show_refusal(control)


def _keyword_menu(
    upload: Upload, keyword: str, label: str, options: Mapping[str, Any], now: Any, hint: str
) -> None:
    values = list(options.values())
    answers = {caption: {keyword: value} for caption, value in options.items()}
    _menu(upload, label, answers, values.index(now) if now in values else None, hint)


def ask(upload: Upload) -> None:
    """An open question about files that are not loaded yet. They wait until it is answered."""
    assert upload.reading is not None and upload.reading.question is not None
    question = upload.reading.question
    with st.container(border=True):
        about = "" if upload.name in question.text else f"{upload.name}: "
        display.notice(about + question.text, "warning")
        with controls.row():
            _menu(upload, "Your answer", question.answers, None, "The dataset in use stays until you answer.")
            if question.keyword != "skip" and len(upload.reading.files) > 1:
                _files_menu(upload, upload.reading.files)
            st.button(
                "Discard",
                key=changes.key(f"discard-{upload.name}"),
                help="Forget these files without reading them.",
                on_click=datasets.discard,
                args=(upload,),
            )
        undo_button(upload)
        if upload.reading.columns:
            _roles(upload)


def decisions(upload: Upload) -> None:
    """How the files were understood, with a control for every decision."""
    assert upload.reading is not None and upload.bags is not None
    bags, encoding = upload.bags, upload.reading.encoding
    decided = [note for note in bags.notes if not isinstance(note, LeftOut)]
    display.notice(" ".join([f"Layout: {upload.reading.layout}.", *decided]))
    with st.container(horizontal=True):
        for decision in upload.reading.decisions:
            asked = decision.question
            values = list(asked.options.values())
            now = values.index(decision.chosen) if decision.chosen in values else None
            _menu(upload, decision.title, asked.answers, now, "The files are read again with your choice.")
        if bags.labels is not None:
            kinds = {"classes": False, "quantities": True}
            hint = "Classes are predicted by a classifier, quantities by regression."
            _keyword_menu(upload, "quantities", "The labels are", kinds, bags.quantities, hint)
        if len(bags.classes) == 2:
            classes = {str(name): name for name in bags.classes.tolist()}
            hint = "The class that a single instance can cause. F1 and the ROC curve are about it."
            _keyword_menu(upload, "positive", "Positive class", classes, bags.positive, hint)
        if encoding:
            names = {name: name for name in (*ENCODINGS[1:], encoding, *_RARER_ENCODINGS)}
            _keyword_menu(
                upload, "encoding", "Text encoding", names, encoding, "Change it if letters look wrong."
            )
        if len(upload.reading.files) > 1:
            _files_menu(upload, upload.reading.files)
    _roles(upload)


def _files_menu(upload: Upload, files: tuple[str, ...]) -> None:
    skipped = as_list(upload.version.keywords.get("skip"))
    answers = {f"Use {name} again": {"skip": [n for n in skipped if n != name]} for name in skipped}
    answers |= {f"Leave out {name}": {"skip": [*skipped, name]} for name in files if name not in skipped}
    _menu(upload, "Files and sheets", answers, None, "Leave one out, or use it again.")


def show_left_out(upload: Upload) -> None:
    """What is in the files but not in the bags."""
    notes = [note for note in upload.bags.notes if isinstance(note, LeftOut)] if upload.bags else []
    if notes:
        display.notice(" ".join(notes))


def _roles(upload: Upload) -> None:
    assert upload.reading is not None
    columns, control = upload.reading.columns, f"roles-{upload.name}-{upload.bags is None}"
    key = changes.key(control)
    asked = list(upload.reading.question.options.values()) if upload.reading.question else []
    # What is not a plain feature comes first: it is what there is to check.
    listed = sorted(columns, key=lambda column: (column.name not in asked, column.role == "feature"))
    rows = [(column.name, column.role, column.reason, ", ".join(column.preview)) for column in listed]

    def edited() -> None:
        keywords, titles = upload.version.keywords, []
        for row, change in st.session_state[key]["edited_rows"].items():
            keywords = with_role(keywords, listed[int(row)].name, change["role"])
            titles.append(f"{listed[int(row)].name} as {change['role']}")
        changes.request(control, lambda: upload.reread(", ".join(titles), keywords))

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
    show_refusal(control)
    display.notice("Double-click a role to change it. A change to the features undoes any remedies.", "quiet")
    display.download_table(table, "roles", "CSV", type="tertiary", key=f"download-{key}")


def show_refusal(control: str) -> None:
    """Beside the control that caused it."""
    if refusal := changes.take_refusal(control):
        display.notice(refusal, "error")


def undo_button(upload: Upload) -> None:
    if upload.version.previous is None:
        return
    control = f"undo-{upload.name}-{upload.bags is None}"
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button(
            "Undo",
            key=changes.key(control),
            icon=":material/undo:",
            help="Take back this change.",
            on_click=changes.undo,
            args=(control, upload),
        )
        display.notice(f"Last change: {upload.version.change}.", "quiet")
    show_refusal(control)
