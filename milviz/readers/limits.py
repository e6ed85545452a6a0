"""How much may be read. Each limit is checked before the memory is spent."""

from milviz.errors import InputError

LIMITS = {
    "bytes": 4_000_000_000,
    "unpacked bytes": 2_000_000_000,
    "files": 20_000,
    "cells": 500_000_000,
    "columns": 100_000,
    "bags": 200_000,
    "as a feature index": 1_000_000_000,
}


def check_limit(unit: str, count: float, subject: str = "The data") -> None:
    if count > LIMITS[unit]:
        raise InputError(f"{subject} has {count:,.0f} {unit}; the limit is {LIMITS[unit]:,}.")


class Budget:
    """Running totals, so that many small parts cannot pass a limit together."""

    def __init__(self) -> None:
        self._spent = dict.fromkeys(LIMITS, 0)

    def spend(self, unit: str, count: int) -> None:
        self._spent[unit] += count
        check_limit(unit, self._spent[unit])
