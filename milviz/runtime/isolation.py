"""Run a function in a child process, so that a crash, a hang or a runaway allocation costs only that call.

multiprocessing would run the user's main script again, and loky cannot limit one call's time or memory.
"""

import atexit
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any, TypeVar

import psutil

from milviz.errors import InputError
from milviz.runtime.progress import report, watch

Result = TypeVar("Result")

_POLL_SECONDS = 0.01
_PIPE_BYTES = 1 << 20
# A child that has grown by this much is not used again, which gives its memory back.
_RETIRE_FROM_BYTES = 100_000_000
# More calls than this wait their turn, so that together they cannot take many times one call's memory.
_turns = threading.Semaphore(2)
_idle: list["_Child"] = []
_is_child = False


class Aborted(Exception):
    """The child crashed or passed a limit while it was `doing` what it last reported."""

    def __init__(self, cause: str, doing: str) -> None:
        super().__init__(cause, doing)
        self.cause, self.doing = cause, doing


def isolated(function: Callable[..., Result], *arguments: Any, memory: float, seconds: float) -> Result:
    """The result of a module-level function, computed within `memory` more bytes and `seconds`."""
    if _is_child:
        return function(*arguments)
    while not _turns.acquire(timeout=0.2):
        report("Waiting for other files to be read", 0.0)
    try:
        child = _idle_child(function.__module__)
        try:
            is_error, outcome = child.call(function, arguments, memory, seconds)
        except BaseException:
            child.end()
            raise
        if child.growth() < _RETIRE_FROM_BYTES:
            _idle.append(child)
        else:
            child.end()
    finally:
        _turns.release()
    if is_error:
        raise outcome
    return outcome


def prepare(module: str) -> None:
    """Have a child ready that has imported `module`."""
    _idle.append(_idle_child(module))


def _idle_child(module: str) -> "_Child":
    with suppress(IndexError):
        while (child := _idle.pop()).process.poll() is not None:
            child.end()
        return child
    return _Child(module)


class _Child:
    def __init__(self, module: str) -> None:
        # -P and this process's own path, so that it imports the very same packages.
        code = f"import {module}, {__name__} as isolation; isolation.serve()"
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"}
        self.process = psutil.Popen(
            [sys.executable, "-P", "-c", code],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            pipesize=_PIPE_BYTES,
            env=environment,
        )
        pickle.load(self.process.stdout)  # its greeting: the limits start after the imports
        self._at_rest = 0
        self._at_rest = self.growth()

    def growth(self) -> int:
        # On Windows, a virtual environment's python.exe is a launcher with the interpreter as its child.
        with suppress(psutil.Error):
            family = [self.process, *(self.process.children() if os.name == "nt" else [])]
            return int(sum(process.memory_info().rss for process in family) - self._at_rest)
        return 0

    def call(self, function: Any, arguments: Any, memory: float, seconds: float) -> tuple[bool, Any]:
        """Whether the function raised, and its exception or its result."""
        done, deadline = threading.Event(), time.monotonic() + seconds
        cause, doing = "it crashed the library that reads it", ""

        def guard() -> None:
            nonlocal cause
            while not done.wait(_POLL_SECONDS):
                if self.growth() > memory:
                    cause = f"reading it took more memory than its limit of {memory / 1e6:,.0f} MB"
                elif time.monotonic() > deadline:
                    cause = f"reading it took longer than its limit of {seconds:,.0f} seconds"
                else:
                    continue
                with suppress(psutil.Error):
                    self.process.kill()
                return

        guarding = threading.Thread(target=guard, daemon=True)
        guarding.start()
        try:
            _send(self.process.stdin, (function, arguments))
            while (message := pickle.load(self.process.stdout))[0] == "progress":
                doing = message[1]
                report(*message[1:])
        except (EOFError, OSError, pickle.UnpicklingError) as error:
            raise Aborted(cause, doing) from error
        finally:
            done.set()
            guarding.join()
        return message[0] == "error", message[1]

    def end(self) -> None:
        with suppress(psutil.Error):
            self.process.kill()
        with suppress(OSError):
            self.process.stdin.close()
        self.process.stdout.close()
        self.process.wait()


@atexit.register
def _end_idle() -> None:
    while _idle:
        _idle.pop().end()


if hasattr(os, "register_at_fork"):  # a forked process must not talk through its parent's pipes
    os.register_at_fork(after_in_child=_idle.clear)


def _send(pipe: IO[bytes], message: Any) -> None:
    pickle.dump(message, pipe, protocol=5)  # writes arrays straight from their memory
    pipe.flush()


def serve() -> None:
    """The child's life: answer calls until the parent closes the pipe."""
    global _is_child
    _is_child = True
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which then ends this process
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a library prints must not get among the answers
    leave_with(os.getppid())
    with suppress(EOFError, BrokenPipeError):
        _send(answers, "ready")
        while True:
            _send(answers, _answer(answers, *pickle.load(sys.stdin.buffer)))


def leave_with(parent: int) -> None:
    """End this process once the one with this id has. On Windows, `getppid()` would never change."""
    process = psutil.Process(parent)

    def wait() -> None:
        with suppress(psutil.Error):
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(1)
        os._exit(0)

    threading.Thread(target=wait, daemon=True).start()


def _answer(answers: IO[bytes], function: Any, arguments: Any) -> tuple[str, Any]:
    try:
        with watch(lambda doing, share_done: _send(answers, ("progress", doing, share_done))):
            return "result", function(*arguments)
    except InputError as error:
        return "error", error
    except Exception:  # not every exception can be pickled
        return "error", RuntimeError(traceback.format_exc())
