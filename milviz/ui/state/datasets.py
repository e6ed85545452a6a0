"""Keeping a visitor's own datasets, and making one of them the current one."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

import streamlit as st

from milviz.analyses import catalogue
from milviz.analyses.catalogue import Dataset
from milviz.analyses.common import DATA
from milviz.analyses.settings import Setting
from milviz.cli import launch
from milviz.errors import InputError
from milviz.ui.server import startup
from milviz.ui.state import settings
from milviz.ui.state.visitor import visitor

if TYPE_CHECKING:
    from milviz.ui.state.uploads import Upload

MOST_UPLOADS = 10


def own() -> list[Dataset]:
    return [upload.dataset for upload in visitor().uploads.values()]


def upload_behind(dataset: Dataset) -> "Upload | None":
    return next((each for each in visitor().uploads.values() if each.dataset.key == dataset.key), None)


def with_a_free_name(upload: "Upload") -> "Upload":
    """The same files take their own place again; any others leave what is there alone."""
    taken = visitor().uploads | visitor().waiting
    names = [upload.name, *(f"{upload.name} ({number})" for number in range(2, len(taken) + 2))]

    def is_free(name: str) -> bool:
        return name not in taken or (taken[name].source == upload.source and not taken[name].version.previous)

    return replace(upload, name=next(filter(is_free, names)))


def keep(upload: "Upload", setting: Setting = DATA) -> None:
    """Keep a dataset and set `setting` to it. One with an open question waits, and changes no setting."""
    guest = visitor()
    if len({upload.name, *guest.uploads, *guest.waiting}) > MOST_UPLOADS:
        raise InputError(
            f"You already have {MOST_UPLOADS} datasets of your own. Remove or discard one first."
        )
    if upload.bags is None:
        guest.waiting[upload.name] = upload
    else:
        guest.waiting.pop(upload.name, None)
        guest.uploads[upload.name] = upload
        settings.put_again({setting.key: upload.dataset.key})


def remove(upload: "Upload") -> None:
    visitor().uploads.pop(upload.name, None)
    naming = [
        key for key, text in settings.texts().items() if catalogue.is_same_own(text, upload.dataset.key)
    ]
    settings.put(**dict.fromkeys(naming, upload.sample or None))


def discard(upload: "Upload") -> None:
    visitor().waiting.pop(upload.name, None)


def bring_back(texts: Mapping[str, str]) -> None:
    """Return uploads to the roles and remedies that these settings name, after Back or Restore."""
    uploads = visitor().uploads
    for key in filter(None, (texts.get("new"), texts.get(DATA.key))):
        earlier = next((upload for upload in uploads.values() if key in upload.seen), None)
        if earlier and catalogue.find(key, own()) is None:
            with st.spinner("Reading…"):
                uploads[earlier.name] = earlier.at(earlier.seen[key])
            visitor().revision += 1


def keep_launch_files() -> str | None:
    """Give a new visitor the files named on the command line. Returns their key, if they could be read."""
    if launch.reading is None or "launched" in st.session_state:
        return None
    st.session_state["launched"] = True
    startup.import_libraries()
    from milviz.ui.state.uploads import Source, from_reading

    upload = from_reading(Source(paths=tuple(launch.paths)), {}, launch.reading)
    if upload.bags is None:
        visitor().waiting[upload.name] = upload
        return None
    visitor().uploads[upload.name] = upload
    return upload.dataset.key
