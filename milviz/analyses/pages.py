"""The table of pages. Under its name, each has `settings()` in this package and `show()` in `pages/`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Literal

from milviz.analyses.catalogue import Dataset, is_same_own
from milviz.analyses.common import USUAL_DATASET
from milviz.analyses.inputs import Inputs
from milviz.analyses.settings import Setting
from milviz.datasets.toys import TOYS


@dataclass(frozen=True)
class Page:
    """
    Attributes:
        group: its menu.
        work: "computes" waits for the libraries and keeps to the limits on the data; "lists" has no settings.
    """

    title: str
    group: str
    work: Literal["computes", "describes", "lists"] = "computes"


# By their paths. The first is the home page.
PAGES = {
    "data": Page("Data", "", "describes"),
    "lessons": Page("Lessons", "", "lists"),
    "distances": Page("Distances", "Explore"),
    "map": Page("Map", "Explore"),
    "bamic": Page("BAMIC", "Cluster"),
    "quality": Page("Quality", "Cluster"),
    "rpcl": Page("RPCL", "Cluster"),
    "predict": Page("Predict", "Predict"),
    "bartmip": Page("BARTMIP", "Predict"),
    "tune": Page("Tune", "Predict"),
    "networks": Page("Networks", "Predict"),
    "compare": Page("Compare", "Predict"),
    "history": Page("History", "Results", "lists"),
}


def settings_of(page: str) -> list[Setting]:
    # Imported only now, so that the home page need not wait for the other pages' libraries.
    return [] if PAGES[page].work == "lists" else import_module(f"milviz.analyses.{page}").settings()


def inputs_for(page: str, given: Mapping[str, str], own: Sequence[Dataset] = ()) -> Inputs:
    return Inputs(settings_of(page), given, own)


def distances_of(page: str, inputs: Inputs) -> list[Any]:
    """Those that the page will compute: its `distances(inputs)`, or else the one in its settings."""
    analysis = import_module(f"milviz.analyses.{page}")
    if hasattr(analysis, "distances"):
        return analysis.distances(inputs)
    setting = inputs.settings.get("distance")
    return [inputs.get(setting, "average") if setting else "average"]


def every_setting() -> dict[str, Setting]:
    return {setting.key: setting for page in PAGES for setting in settings_of(page)}


def outlived(before: Mapping[str, str], after: Mapping[str, str]) -> set[str]:
    """The keys of the settings whose subject is gone, once the texts change from `before` to `after`."""
    old, new = before.get("data", USUAL_DATASET), after.get("data", USUAL_DATASET)
    changed = {key for key in {*before, *after} if before.get(key) != after.get(key)}
    if old == new or is_same_own(old, new):
        changed.discard("data")
    if not changed:
        return set()
    keys = {key for key, setting in every_setting().items() if changed.intersection(setting.belongs_to)}
    if "data" in changed and (old in TOYS or new in TOYS):
        keys |= {"k", "scaling"}  # each toy has its own, under which it shows its lesson
    if "picks" in keys and after.get("start") == "picked":
        keys.add("start")
    return keys
