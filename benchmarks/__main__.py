"""`python -m benchmarks [PART ...]` prints the table of docs/performance.md."""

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
    "rpcl",
    "reading",
    "pages",
    "classroom",
    "scale",
)

for part in sys.argv[1:] or PARTS:
    if part not in PARTS:
        sys.exit(f"The parts are {', '.join(PARTS)}.")
    print(f"\n### {part}\n\n| what | measured | target | met |\n|---|---|---|---|")
    try:
        for what, measured, target, met in importlib.import_module(f"benchmarks.{part}").rows():
            verdict = "" if target == "reported" else "yes" if met else "**no**"
            print(f"| {what} | {measured} | {target} | {verdict} |", flush=True)
    except (Unavailable, ModuleNotFoundError) as reason:
        print(f"| the rest of this part | not run: {reason} | | **no** |")
