"""What the benchmarks print: Markdown tables with one figure a cell, as docs/performance.md has them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

Row: TypeAlias = Sequence[str]


@dataclass(frozen=True)
class Table:
    """`is_detail` marks a table that the docs only sum up. Rows may be measured as they are printed."""

    header: Row
    rows: Iterable[Row]
    is_detail: bool = False

    def lines(self) -> Iterator[str]:
        if self.is_detail:
            yield "In detail, which the docs leave out:\n"
        yield _line(self.header)
        yield "|---" * len(self.header) + "|"
        for row in self.rows:
            assert len(row) == len(self.header), row
            yield _line(row)


def _line(cells: Row) -> str:
    return f"| {' | '.join(cells)} |"


def one_row(figures: dict[str, str]) -> Table:
    return Table(list(figures), [list(figures.values())])


def speed_table(rows: Iterable[Row]) -> Table:
    """Several parts have rows in this table."""
    return Table(("part", "work", "milviz, s", "peer", "peer, s", "peer ÷ milviz"), rows)


def speed_row(part: str, work: str, ours: float, peer: str = "", theirs: float | None = None) -> Row:
    if theirs is None:
        return part, work, figure(ours), "", "", ""
    return part, work, figure(ours), peer, figure(theirs), figure(theirs / ours)


def figure(value: float, digits: int = 3) -> str:
    """So many significant digits, without an exponent."""
    return np.format_float_positional(value, digits, fractional=False, trim="-")


def percent(share: float) -> str:
    return f"{100 * share:.1f}"
