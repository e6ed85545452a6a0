"""`python -m benchmarks [PART ...]` prints the tables of docs/performance.md."""

import importlib
import sys

from benchmarks.data import Unavailable

PARTS = (
    "distances",
    "accuracy",
    "calibration",
    "nested",
    "tuning",
    "methods",
    "automil",
    "rpcl",
    "reading",
    "pages",
    "classroom",
    "scale",
)


def print_part(part: str) -> None:
    print(f"\n## {part}")
    try:
        for table in importlib.import_module(f"benchmarks.{part}").tables():
            print()
            for line in table.lines():
                print(line, flush=True)
    except (Unavailable, ModuleNotFoundError) as reason:
        print(f"\nThe rest of this part was not run: {reason}.")


if __name__ == "__main__":
    parts = sys.argv[1:] or PARTS
    if not set(parts) <= set(PARTS):
        sys.exit(f"The parts are {', '.join(PARTS)}.")
    for part in parts:
        print_part(part)
