"""AutoMIL against every single method at its defaults: the figures of docs/automil.md.

`python -m benchmarks.automil --cells FILE` keeps finished cells in FILE, and measures only the missing ones.
"""

import argparse
import json
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import milviz
from benchmarks.data import STANDARD, load
from benchmarks.tables import Row, Table, figure, one_row, percent
from milviz.predict.methods import METHODS

AUTOMIL = "automil"
# As the published figures for the five standard sets have it.
STANDARD_REPEATS = 10
SKIPPED = "–"


@dataclass(frozen=True)
class Task:
    """`too_slow` names the methods that would take many seconds a fit, as EMD does on large bags."""

    title: str
    repeats: int
    developed_on: bool = False
    too_slow: tuple[str, ...] = ()


TASKS = {
    "musk1": Task("Musk1", 3),
    "musk2": Task("Musk2", 3),
    "elephant": Task("Elephant", 3),
    "fox": Task("Fox", 3),
    "tiger": Task("Tiger", 3),
    "trec": Task("TREC 1", 1),
    "web": Task("Web 1", 1),
    "protein": Task("Protein", 1, too_slow=("distance-svm",)),
    "hockey": Task("Hockey", 2, developed_on=True),
    "newsgroups-1": Task("Newsgroups 1", 2, developed_on=True),
    "mutagenesis-atoms": Task("Mutagenesis, atoms", 2, developed_on=True),
    "mutagenesis-chains": Task("Mutagenesis, chains", 2, developed_on=True),
    "breast cancer": Task("Breast cancer", 2, developed_on=True),
    "corel-dogs": Task("Corel dogs", 1, developed_on=True),
    "birds": Task("Birds, brown creeper", 1, developed_on=True),
    "digit-bags": Task("Digit bags", 2, developed_on=True),
    "digit-slides": Task("Digit slides", 1, developed_on=True, too_slow=("distance-svm",)),
}
# Quantities and many classes, beside the methods that serve all of them.
OTHER_TASKS = {
    "lj-160": Task("LJ-160.166.1", 3),
    "affinity": Task("Affinity toy", 3),
    "five-classes": Task("Five classes toy", 3),
    "corel-20": Task("Corel, 20 classes", 1, developed_on=True),
}
OTHER_METHODS = (AUTOMIL, "bartmip", "statistics")


class Cells:
    """The scores so far. The file has a line of JSON for each, and a later line replaces an earlier one."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = path
        lines = path.read_text().splitlines() if path and path.exists() else []
        self.known = {(task, method, repeats): cell for task, method, repeats, cell in map(json.loads, lines)}

    def get(self, task: str, method: str, repeats: int, again: bool = False) -> dict:
        if again or (task, method, repeats) not in self.known:
            bags, start = load(task), time.process_time()
            model = METHODS[method].make(regression=bags.quantities)
            result = milviz.evaluate(model, bags, milviz.Protocol(repeats=repeats))
            cell = {"score": result.score, "metric": result.metric, "seconds": time.process_time() - start}
            self.known[task, method, repeats] = cell
            if self.path:
                with self.path.open("a") as file:
                    print(json.dumps([task, method, repeats, cell]), file=file)
        return self.known[task, method, repeats]

    def scores(self, name: str, task: Task, methods: Sequence[str]) -> dict[str, float]:
        runnable = [method for method in methods if method not in task.too_slow]
        return {method: self.get(name, method, task.repeats)["score"] for method in runnable}


def _table(cells: Cells, tasks: dict[str, Task], methods: Sequence[str]) -> Table:
    def row(name: str, task: Task) -> Row:
        scores, metric = cells.scores(name, task, methods), cells.get(name, AUTOMIL, task.repeats)["metric"]
        written = [percent(scores[method]) if method in scores else SKIPPED for method in methods]
        developed = "yes" if task.developed_on else "no"
        return task.title, developed, metric, str(task.repeats), f"{_lead(scores):+.1f}", *written

    titles = [METHODS[method].title for method in methods]
    header = "task", "developed on", "metric, %", "repeats", "AutoMIL − best", *titles
    return Table(header, (row(name, task) for name, task in tasks.items()))


def _lead(scores: dict[str, float]) -> float:
    """AutoMIL's lead over the best single method, in points."""
    return 100 * (scores[AUTOMIL] - max(score for method, score in scores.items() if method != AUTOMIL))


def _summary(cells: Cells) -> Table:
    rows = [cells.scores(name, task, list(METHODS)) for name, task in TASKS.items()]
    leads = np.array([_lead(scores) for scores in rows])
    is_new = np.array([not task.developed_on for task in TASKS.values()])
    figures = {
        "mean lead": f"{leads.mean():+.1f}",
        "mean lead, not developed on": f"{leads[is_new].mean():+.1f}",
        "least lead": f"{leads.min():+.1f}",
    }
    for name, method in METHODS.items():
        if all(name in scores for scores in rows):
            figures[f"mean of {method.title}"] = percent(float(np.mean([scores[name] for scores in rows])))
    return Table(("over the tasks", "points"), list(figures.items()), is_detail=True)


def _standard(cells: Cells) -> Table:
    scores = {TASKS[name].title: cells.get(name, AUTOMIL, STANDARD_REPEATS)["score"] for name in STANDARD}
    scores["mean"] = np.mean(list(scores.values()))
    return one_row({name: percent(score) for name, score in scores.items()})


def _speed(cells: Cells) -> Table:
    """Processor time, summed over the threads, which other work on the machine changes little."""
    taken = {name: cells.get(name, AUTOMIL, repeats=1)["seconds"] for name in ("musk1", "digit-slides")}
    return one_row({f"{TASKS[name].title}, s": figure(seconds, 2) for name, seconds in taken.items()})


def tables(cells: Cells | None = None) -> Iterator[Table]:
    cells = cells or Cells()
    yield _standard(cells)
    yield _table(cells, TASKS, list(METHODS))
    yield _summary(cells)
    yield _table(cells, OTHER_TASKS, OTHER_METHODS)
    yield _speed(cells)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cells", type=Path, help="the file that keeps finished cells")
    parser.add_argument("--methods", nargs="+", choices=METHODS, help="only fill these columns of the file")
    parser.add_argument("--again", action="store_true", help="with --methods, replace their finished cells")
    options = parser.parse_args()
    cells = Cells(options.cells)
    if not options.methods:
        for table in tables(cells):
            print("", *table.lines(), sep="\n", flush=True)
        return
    for method in options.methods:
        for name, task in (TASKS | OTHER_TASKS if method in OTHER_METHODS else TASKS).items():
            if method not in task.too_slow:
                print(method, name, cells.get(name, method, task.repeats, options.again), flush=True)


if __name__ == "__main__":
    main()
