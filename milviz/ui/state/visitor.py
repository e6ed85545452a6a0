"""What one visitor has, and the cache that all share."""

import math
import os
import threading
import uuid
from collections.abc import Hashable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import streamlit as st

from milviz.analyses.catalogue import names_own
from milviz.runtime.cache import Cache, shared_work
from milviz.ui.server.jobs import Job, Work

if TYPE_CHECKING:
    from milviz.figures.report import Run
    from milviz.ui.state.uploads import Upload

CACHE = Cache(int(os.environ.get("MILVIZ_CACHE_MB", "1000")) * 2**20)
_MOST_JOBS = 12
_FIRST_RESULTS_SECONDS = 0.3


@dataclass(eq=False)
class Visitor:
    token: str = field(default_factory=lambda: uuid.uuid4().hex)
    uploads: dict[str, "Upload"] = field(default_factory=dict)
    waiting: dict[str, "Upload"] = field(default_factory=dict)  # files that wait for the answer to a question
    jobs: dict[tuple[str, Hashable], Job] = field(default_factory=dict)
    runs: list["Run"] = field(default_factory=list)
    revision: int = 0  # counts the changes to the uploads, after which their controls are drawn anew
    farewell: threading.Timer | None = None

    def job(self, page: str, key: Hashable, work: Work, trial_seconds: float = math.inf) -> Job:
        """This page's job for the settings `key`, started if new. It stops the job that it replaces."""
        for (other_page, other_key), job in self.jobs.items():
            if other_page == page and other_key != key and job.running:
                job.stop()
                job.replaced = True
        known = self.jobs.pop((page, key), None)
        self.jobs[page, key] = job = known or Job(work)
        if known is None or job.replaced:
            job.start(trial_seconds)
            job.wait(_FIRST_RESULTS_SECONDS)
        for stale in list(self.jobs)[:-_MOST_JOBS]:
            self.jobs.pop(stale).stop()
        return job

    def free(self) -> None:
        for job in self.jobs.values():
            job.stop()
        self.uploads, self.waiting, self.jobs, self.runs = {}, {}, {}, []
        CACHE.forget(self.token)


def visitor() -> Visitor:
    if "visitor" not in st.session_state:
        st.session_state["visitor"] = Visitor()
    return st.session_state["visitor"]


def shared_cache(texts: Mapping[str, str]) -> AbstractContextManager[None]:
    """Results on a visitor's files are cached for that visitor alone, and freed when they leave."""
    uses_own = any(map(names_own, texts.values()))
    return shared_work(CACHE, visitor().token if uses_own else None)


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
