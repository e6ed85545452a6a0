"""The benchmarks' stopwatch."""

import time
from collections.abc import Callable


def seconds(work: Callable[[], object], budget: float = 1.5, least: int = 2) -> float:
    """The best time of as many runs as fit the budget, and of `least` runs at least."""
    times: list[float] = []
    while len(times) < least or sum(times) < budget:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)
