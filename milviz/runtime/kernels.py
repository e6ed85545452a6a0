"""The one way in which a loop is compiled."""

from collections.abc import Callable
from typing import Any

from numba import njit


def kernel(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Compile a function with numba, to run without the GIL. `options` are further ones for `njit`."""

    def compiled(function: Callable[..., Any]) -> Any:
        try:
            return njit(nogil=True, cache=True, **options)(function)
        except RuntimeError:  # numba can write to no folder, so each process compiles for itself
            return njit(nogil=True, **options)(function)

    return compiled
