"""Andrews text: `instance:bag:label index:value …`, with the zeros left out."""

import re

import numpy as np
from scipy import sparse

from milviz.errors import InputError
from milviz.readers.limits import Budget, check_limit
from milviz.readers.parsed import Field, Parsed

_LINE = re.compile(r"([^\s:]+):([^\s:]+):([^\s:]*)((?:\s+\d+:[^\s:]+)*+)")


def is_andrews(start: str) -> bool:
    return re.search(r"^[ \t]*[^\s:,;#]+:[^\s:,;]+:[^\s:,;]*[ \t]+\d+:[^\s:]+(\s|$)", start, re.M) is not None


def read_andrews(text: str, budget: Budget) -> Parsed:
    bags, labels, rows = [], [], []
    for number, line in enumerate(text.split("\n"), 1):
        if not (line := line.partition("#")[0].strip()):
            continue
        if not (match := _LINE.fullmatch(line)):
            raise InputError(f"Line {number} is cut short or is not 'instance:bag:label index:value …'.")
        try:
            pairs = np.array(match[4].replace(":", " ").split(), dtype=float).reshape(-1, 2)
        except ValueError as error:
            raise InputError(f"Line {number} has a value that is not a number ({error}).") from error
        check_limit("as a feature index", pairs[:, 0].max(initial=0), f"Line {number}")
        if len(set(pairs[:, 0].tolist())) < len(pairs):
            raise InputError(f"Line {number} gives one feature index twice.")
        bags.append(match[2])
        labels.append(match[3])
        rows.append(pairs)
    indexes, values = np.concatenate(rows).T
    used, columns = np.unique(indexes.astype(np.int64), return_inverse=True)
    budget.spend("cells", len(rows) * len(used))
    matrix = sparse.csr_array((values, columns, np.cumsum([0, *map(len, rows)])), (len(rows), len(used)))
    fields = (
        Field.of_text("bag", bags, role="bag", reason="the second part of each line's head"),
        Field.of_text("label", labels, role="label", reason="the third part of each line's head"),
        Field("features", matrix, "feature", "the index:value pairs", names=tuple(map(str, used))),
    )
    return Parsed("Andrews text", fields, is_table=False, notes=("Instance numbers are not features.",))
