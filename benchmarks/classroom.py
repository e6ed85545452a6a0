"""Thirty visitors and a big grid on one server.

The visitors speak Streamlit's own protocol, since thirty browsers would use up the cores by themselves.
"""

import random
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import connect

from benchmarks.browser import Server, serve
from benchmarks.tables import Table, figure, one_row
from milviz.distances.table import HAUSDORFF

VISITORS, ACTIONS, PAUSE = 30, 84, 5
_ESTIMATE_SECONDS = 15  # until the grid asks whether to go on
_SAMPLES = ("musk1", "musk2", "elephant", "corel-dogs")
_PAGES = ("distances", "bamic", "quality", "map", "bartmip")
_BIG_GRID = "data=musk2&repeats=10&grid.medoids=0.1,0.2,0.4,0.6,0.8,1"


class Visitor:
    def __init__(self, socket: Any, page: str, query: str) -> None:
        self.socket, self.page, self.query = socket, page, query
        self.widgets: dict[str, str] = {}
        self.faults = 0

    def run(self, label: str = "", **value: Any) -> float:
        """Set a control, and return the seconds until the whole page has run."""
        message = BackMsg()
        message.rerun_script.page_name, message.rerun_script.query_string = self.page, self.query
        if label:
            message.rerun_script.widget_states.widgets.add(id=self.widgets[label], **value)
        start = time.perf_counter()
        self.socket.send(message.SerializeToString())
        while True:
            reply = ForwardMsg.FromString(self.socket.recv(timeout=300))
            element = reply.delta.new_element
            if kind := element.WhichOneof("type"):
                content = getattr(element, kind)
                if kind == "exception" or (kind == "html" and "notice error" in content.body):
                    self.faults += 1
                if hasattr(content, "id") and hasattr(content, "label"):
                    self.widgets[content.label] = content.id
            if reply.HasField("page_info_changed"):
                self.query = reply.page_info_changed.query_string
            if (
                reply.HasField("script_finished")
                and reply.script_finished == ForwardMsg.FINISHED_SUCCESSFULLY
            ):
                return time.perf_counter() - start


def _connect(server: Server) -> Any:
    return connect(
        f"ws://127.0.0.1:{server.port}/_stcore/stream", max_size=None, proxy=None, ping_interval=None
    )


def _changes(page: str, chance: random.Random) -> dict[str, dict[str, Any]]:
    """A new value for each control of a page, by its label."""
    changes: dict[str, dict[str, Any]] = {
        "Distance between bags": dict(string_array_value=dict(data=[chance.choice(HAUSDORFF)])),
        "Seed": dict(double_value=chance.randint(0, 20)),
    }
    if page != "bartmip":  # it takes a share of medoids instead
        changes["Clusters, k"] = dict(double_array_value=dict(data=[chance.randint(2, 40)]))
    return changes


def _attend(server: Server, number: int) -> tuple[list[float], int]:
    chance = random.Random(number)
    times: list[float] = []
    with _connect(server) as socket:
        time.sleep(chance.uniform(0, PAUSE))
        page, sample = _PAGES[number % len(_PAGES)], _SAMPLES[number % len(_SAMPLES)]
        visitor = Visitor(socket, page, f"data={sample}")
        visitor.run()
        for _ in range(ACTIONS):
            time.sleep(max(0, PAUSE - (times[-1] if times else chance.uniform(0, PAUSE))))
            changes = _changes(page, chance)
            label = chance.choice(list(changes))
            times.append(visitor.run(label, **changes[label]))
    return times, visitor.faults


def megabytes(server: Server) -> float:
    """The memory of the server and its UMAP worker."""
    process = psutil.Process(server.process.pid)
    return sum(each.memory_info().rss for each in (process, *process.children(recursive=True))) / 1e6


def tables() -> Iterator[Table]:
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "log")
        with serve(log=log, NUMBA_THREADING_LAYER="workqueue") as server, _connect(server) as socket:
            tuner = Visitor(socket, "tune", _BIG_GRID)
            tuner.run()
            time.sleep(_ESTIMATE_SECONDS)
            tuner.run()
            if "Continue" in tuner.widgets:
                tuner.run("Continue", trigger_value=True)
            with ThreadPoolExecutor(VISITORS) as pool:
                futures, memory = [pool.submit(_attend, server, number) for number in range(VISITORS)], []
                while not all(future.done() for future in futures):
                    memory.append(megabytes(server))
                    time.sleep(1)
            tuner.widgets.clear()
            tuner.run()
        times = np.concatenate([future.result()[0] for future in futures])
        faults = sum(future.result()[1] for future in futures) + log.read_text().count("Traceback")
    sixths = [f"{max(part):.0f}" for part in np.array_split(memory, 6)]
    yield one_row(
        {
            "actions": f"{len(times):,}",
            "errors": str(faults),
            "median, s": figure(np.median(times)),
            "95th percentile, s": figure(np.quantile(times, 0.95)),
            "grid at the end": "running" if "Stop" in tuner.widgets else "done",
            **dict(zip(("MB, 1st sixth", "2nd", "3rd", "4th", "5th", "6th"), sixths, strict=True)),
        }
    )
