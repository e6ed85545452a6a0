"""Long evaluations, run beside the page so that they survive a page switch."""

import contextvars
import logging
import threading
import time
from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import Any

from milviz.errors import InputError
from milviz.runtime.progress import watch

# Given the results so far, yields (name, result) as results grow.
Work = Callable[[Mapping[Any, Any]], Iterator[tuple[Hashable, Any]]]

# The pages being drawn right now, for any visitor. Jobs give way to them.
drawing: set[object] = set()
_GIVE_WAY_SECONDS = 0.02


class _Stopped(Exception):
    pass


class Job:
    """Can be stopped and started again; `results` keeps what is done."""

    def __init__(self, work: Work) -> None:
        self.results: dict[Any, Any] = {}
        self.error = ""
        self.finished = False
        self.replaced = False  # stopped by a change of settings, not by the user
        self.doing, self.share_done = "Starting", 0.0
        self._work = work
        # It has the page's shared cache, which is not open when Continue starts the job again.
        self._context = contextvars.copy_context()
        self._stop = threading.Event()
        self._thread: threading.Thread | None = None

    @property
    def running(self) -> bool:
        return self._thread is not None and self._thread.is_alive() and not self._stop.is_set()

    def start(self, for_seconds: float = float("inf")) -> None:
        """Go on from where it stopped. After `for_seconds` it stops again, once it has something to show."""
        self._stop.set()
        self._stop, self.replaced = threading.Event(), False
        arguments = (self._run, self._stop, time.monotonic() + for_seconds)
        self._thread = threading.Thread(target=self._context.copy().run, args=arguments, daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stop.set()

    def wait(self, seconds: float) -> None:
        if self._thread and self.running:
            self._thread.join(seconds)

    def _run(self, stop: threading.Event, deadline: float) -> None:
        rested = time.monotonic()

        def watcher(doing: str, share_done: float) -> None:
            nonlocal rested
            if stop.is_set():
                raise _Stopped
            self.doing, self.share_done = doing, share_done
            if drawing and time.monotonic() - rested > _GIVE_WAY_SECONDS / 2:
                time.sleep(_GIVE_WAY_SECONDS)
                rested = time.monotonic()

        try:
            with watch(watcher):
                for name, result in self._work(self.results):
                    if stop.is_set():
                        return
                    # A new dict, as the page may be reading the old one.
                    self.results = self.results | {name: result}
                    if time.monotonic() > deadline:
                        return
            self.finished = True
        except _Stopped:
            pass
        except InputError as error:
            self.error = str(error)
        except Exception:
            logging.getLogger(__name__).exception("A run failed")
            self.error = "This run failed. Try other settings; the server's log has the details."
