"""What the benchmarks share: a stopwatch and the shape of a row."""

import time
from collections.abc import Callable

# What was measured, the figure, the target, and whether it was met.
Row = tuple[str, str, str, bool]


def seconds(work: Callable[[], object], budget: float = 1.5) -> float:
    """The best time of as many runs as fit the budget, and of two at least."""
    times: list[float] = []
    while len(times) < 2 or sum(times) < budget:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)
