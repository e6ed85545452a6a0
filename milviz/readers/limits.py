"""How much may be read. Each limit on a size is checked before the memory is spent."""

from collections.abc import Callable
from typing import Any, TypeVar

import psutil

from milviz.errors import InputError
from milviz.runtime.isolation import isolated

Result = TypeVar("Result")

LIMITS = {
    "bytes": 4_000_000_000,
    "unpacked bytes": 2_000_000_000,
    "files": 20_000,
    "cells": 500_000_000,
    "columns": 100_000,
    "bags": 200_000,
    "as a feature index": 1_000_000_000,
}
# Deflate packs 1,032 bytes into one, and a cell of two bytes takes some 35 while it is read.
_BASE_MEMORY, _MEMORY_PER_BYTE, _MOST_OF_FREE_MEMORY = 150_000_000, 10_000, 0.6
_BASE_SECONDS, _SECONDS_PER_BYTE, _MOST_SECONDS = 15, 5e-5, 900


class OverLimit(InputError):
    """It ends the reading at once, whichever file it came from."""


def check_limit(unit: str, count: float, subject: str = "The data") -> None:
    if count > LIMITS[unit]:
        raise OverLimit(f"{subject} has {count:,.0f} {unit}; the limit is {LIMITS[unit]:,}.")


class Budget:
    """Running totals, so that many small parts cannot pass a limit together."""

    def __init__(self) -> None:
        self._spent = dict.fromkeys(LIMITS, 0)

    def spend(self, unit: str, count: int) -> None:
        self._spent[unit] += count
        check_limit(unit, self._spent[unit])


def within_limits(size: int, function: Callable[..., Result], *arguments: Any) -> Result:
    """Call a reader in a child process, with the memory and the time that `size` bytes of files can need."""
    free = _MOST_OF_FREE_MEMORY * psutil.virtual_memory().available
    memory = _BASE_MEMORY + min(_MEMORY_PER_BYTE * size, free)
    seconds = min(_BASE_SECONDS + _SECONDS_PER_BYTE * size, _MOST_SECONDS)
    return isolated(function, *arguments, memory=memory, seconds=seconds)
