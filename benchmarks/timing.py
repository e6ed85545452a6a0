"""What the benchmarks share: a stopwatch and the shape of a row."""

import time
from collections.abc import Callable

# What was measured, the figure, the target, and whether it was met.
Row = tuple[str, str, str, bool]


def seconds(work: Callable[[], object], budget: float = 1.5, least: int = 2) -> float:
    """The best time of as many runs as fit the budget, and of `least` runs at least."""
    times: list[float] = []
    while len(times) < least or sum(times) < budget:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def at_least(what: str, value: float, floor: float, unit: str) -> Row:
    return what, f"{value:.3g} {unit}", f"≥ {floor:g} {unit}", value >= floor


def at_most(what: str, value: float, ceiling: float, unit: str) -> Row:
    return what, f"{value:.3g} {unit}", f"≤ {ceiling:g} {unit}", value <= ceiling
