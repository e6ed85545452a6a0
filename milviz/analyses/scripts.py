"""Results as Python scripts on the public API."""

import ast
import inspect
import sys
from dataclasses import is_dataclass
from functools import cache
from typing import Any

import numpy as np

import milviz
from milviz.version import __version__

_LINE = 88
_LIBRARIES = ("milviz", "pandas", "sklearn")


@cache
def _defaults(kind: type) -> dict[str, Any]:
    return {name: parameter.default for name, parameter in inspect.signature(kind).parameters.items()}


def source(value: Any) -> str:
    """An expression that rebuilds an estimator, a protocol or a plain value. Defaults are left out."""
    kind: Any = type(value)
    if kind.__name__ == "Pipeline":
        return call("sklearn.pipeline.make_pipeline", *(step for _, step in value.steps))
    if hasattr(value, "get_params") or is_dataclass(value):
        given = {name: getattr(value, name) for name in _defaults(kind)}
        changed = {name: item for name, item in given.items() if source(item) != repr(_defaults(kind)[name])}
        return call(_public_name(kind), **changed)
    if isinstance(value, dict):
        return _bracketed("{", [f"{source(key)}: {source(item)}" for key, item in value.items()], "}")
    if isinstance(value, list | np.ndarray):
        return _bracketed("[", [source(item) for item in value], "]")
    return repr(value.item() if isinstance(value, np.generic) else value)


def _public_name(kind: type) -> str:
    package, *modules = kind.__module__.split(".")
    if package == "sklearn":
        return f"sklearn.{modules[0]}.{kind.__name__}"
    is_exported = package == "milviz" and kind.__name__ in dir(milviz)
    return f"{'milviz' if is_exported else kind.__module__}.{kind.__name__}"


class Code(str):
    """Text that `source` passes through as it is, such as a variable's name."""

    def __repr__(self) -> str:
        return str(self)


def call(function: str, /, *args: Any, **kwargs: Any) -> str:
    parts = [*map(source, args), *(f"{name}={source(value)}" for name, value in kwargs.items())]
    return _bracketed(f"{function}(", parts, ")")


def _bracketed(opening: str, parts: list[str], closing: str) -> str:
    flat = opening + ", ".join(parts) + closing
    if "\n" not in flat and (len(flat) <= _LINE or max(map(len, parts), default=0) < 8):
        return flat
    return opening + "".join(f"\n{part},".replace("\n", "\n    ") for part in parts) + "\n" + closing


def script(*lines: str) -> str:
    """Join the lines under the imports that they need."""
    body = "\n".join(lines)
    calls = [node for node in ast.walk(ast.parse(body)) if isinstance(node, ast.Call)]
    owners = {ast.unparse(each.func.value) for each in calls if isinstance(each.func, ast.Attribute)}
    modules = {"milviz"} | {
        name for name in owners if name in sys.modules and name.partition(".")[0] in _LIBRARIES
    }
    imports = "".join(f"import {module}\n" for module in sorted(modules))
    return f"# Made with milviz {__version__}\n{imports}\n{body}\n"


def printing_cautions(expression: str) -> str:
    """The lines that print the cautions which `expression` gives."""
    return f"for caution in {expression}:\n    print('Caution:', caution)"
