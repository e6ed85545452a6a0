"""What one visitor holds, and the cache that all share."""

import os
import threading
import uuid
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import streamlit as st

from milviz.runtime.cache import Cache
from milviz.ui.jobs import Job

if TYPE_CHECKING:
    from milviz.figures.report import Run
    from milviz.ui.held import Held

CACHE = Cache(int(os.environ.get("MILVIZ_CACHE_MB", "1000")) * 2**20)


@dataclass(eq=False)
class Visitor:
    token: str = field(default_factory=lambda: uuid.uuid4().hex)
    held: dict[str, "Held"] = field(default_factory=dict)
    waiting: dict[str, "Held"] = field(default_factory=dict)  # files that wait for the answer to a question
    jobs: dict[tuple[str, Hashable], Job] = field(default_factory=dict)
    runs: list["Run"] = field(default_factory=list)
    farewell: threading.Timer | None = None

    def free(self) -> None:
        for job in self.jobs.values():
            job.stop()
        self.held, self.waiting, self.jobs, self.runs = {}, {}, {}, []
        CACHE.forget(self.token)


def visitor() -> Visitor:
    if "visitor" not in st.session_state:
        st.session_state["visitor"] = Visitor()
    return st.session_state["visitor"]


def _disconnected(guest: Visitor) -> None:
    # Streamlit lets a dropped connection resume for this long, but frees nothing until the next visit.
    guest.farewell = threading.Timer(st.get_option("server.disconnectedSessionTTL"), guest.free)
    guest.farewell.daemon = True
    guest.farewell.start()


@st.cache_resource(scope="session", on_release=_disconnected, show_spinner=False)
def mark_present(_guest: Visitor, token: str) -> Visitor:
    if _guest.farewell:
        _guest.farewell.cancel()
    return _guest
