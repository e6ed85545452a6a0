"""The datasets that a visitor can choose from: samples, toys and their own."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import streamlit as st

import milviz
from milviz.analyses.scripts import Code, call
from milviz.bags import Bags
from milviz.cli import launch
from milviz.datasets.samples import SAMPLES, load_sample
from milviz.datasets.toys import BAG_SIZE, NOISE, TOYS, Edit, edit_instances, make_toy, parse_edits
from milviz.errors import InputError
from milviz.runtime.cache import remember
from milviz.ui import controls, settings
from milviz.ui.visitor import visitor

if TYPE_CHECKING:
    from milviz.ui.held import Held

MOST_HELD = 10


@dataclass(frozen=True)
class Dataset:
    key: str
    title: str
    summary: str
    bags: Bags
    code: tuple[str, ...]  # lines that make `bags` in a script
    caution: str = ""  # to be shown wherever its results appear

    def derived(self, function: str, mark: str, caution: str, **kwargs: Any) -> "Dataset":
        """The dataset after one of milviz's functions that make it smaller."""
        key = (function, self.bags.fingerprint, *kwargs.values())
        return replace(
            self,
            title=f"{self.title} ({mark})",
            bags=remember(key, lambda: getattr(milviz, function)(self.bags, **kwargs)),
            code=(*self.code, "bags = " + call(f"milviz.{function}", Code("bags"), **kwargs)),
            caution=f"{self.caution} {caution}".strip(),
        )


def titles() -> dict[str, str]:
    own = {held.key: f"File: {held.name}" for held in visitor().held.values()}
    samples = {key: sample.title for key, sample in SAMPLES.items()}
    return own | samples | {key: f"Toy: {toy.title}" for key, toy in TOYS.items()}


def find(key: str) -> Dataset | None:
    """The dataset with this key; toys come at their defaults."""
    if key in SAMPLES or key in TOYS:
        about = f"{SAMPLES[key].summary} From {SAMPLES[key].credit}." if key in SAMPLES else TOYS[key].lesson
        title = (SAMPLES[key] if key in SAMPLES else TOYS[key]).title
        return Dataset(key, title, about, load_sample(key), ("bags = " + call("milviz.load_sample", key),))
    held = held_for(key)
    return (
        Dataset(held.key, held.name, "Your own data.", held.bags, held.code) if held and held.bags else None
    )


def held_for(key: str) -> "Held | None":
    same = [held for held in visitor().held.values() if held.answers_to(key)]
    return max(same, key=lambda held: held.key == key, default=None)


def missing_text(key: str) -> str:
    if not key.startswith("file:"):
        return f"There is no dataset called {key}. Choose one in the sidebar."
    name = key.removeprefix("file:").rpartition(":")[0]
    if name in visitor().held:
        return (
            f"{name} is loaded, but not with the roles and remedies that this link was made with. "
            "Choose it in the sidebar; the Data page can undo your changes."
        )
    return (
        f"This link needs the file {name}, read with the "
        "same roles and remedies. Upload it on the Data page, or choose another dataset in the sidebar."
    )


def choose(key: str) -> None:
    """Make a dataset the current one, and forget the settings that belonged to the last."""
    last = settings.get("data", "musk1")
    if not (last.startswith("file:") and key.rpartition(":")[2] == last.rpartition(":")[2]):
        own_defaults = ("k", "scaling") if key in TOYS or last in TOYS else ()
        settings.put(**dict.fromkeys((*settings.PER_DATASET, *own_defaults)))
    settings.put(data=key)


def hold(held: "Held") -> None:
    """Keep a dataset and switch to it; one with an open question waits, and the dataset in use stays."""
    guest = visitor()
    if len({held.name, *guest.held, *guest.waiting}) > MOST_HELD:
        raise InputError(f"You already hold {MOST_HELD} datasets of your own. Remove or discard one first.")
    if held.bags is None:
        guest.waiting[held.name] = held
    else:
        guest.waiting.pop(held.name, None)
        guest.held[held.name] = held
        choose(held.key)


def hold_launch_files() -> None:
    """Give a new visitor the files named on the command line."""
    if launch.reading is None or "launched" in st.session_state:
        return
    st.session_state["launched"] = True
    from milviz.ui.held import Source, held_from  # the readers are slow to import

    held, guest = held_from(Source(paths=tuple(launch.paths)), {}, launch.reading), visitor()
    if held.bags is None:
        guest.waiting[held.name] = held
        return
    guest.held[held.name] = held
    if not settings.get("data"):
        settings.put(data=held.key)


def toy_controls(dataset: Dataset) -> Dataset:
    toy = TOYS[dataset.key]
    with st.expander("Shape the toy data"):
        chosen: dict[str, Any] = dict(
            n_bags=controls.number("toy_bags", "Bags", 10, 300, toy.n_bags, step=2, help="How many bags."),
            bag_size=controls.number("toy_size", "Bag size", 2, 30, BAG_SIZE, help="Instances in each bag."),
        )
        if toy.key_share:
            hint = "The share of a bag's instances that carry its label; one at least."
            share = controls.number(
                "toy_share", "Key instances", 0.05, 0.5, toy.key_share, step=0.05, help=hint
            )
            chosen["key_share"] = share
        chosen["noise"] = controls.number(
            "toy_noise", "Noise", 0.1, 2.0, NOISE, step=0.1, help="The scatter."
        )
        chosen["seed"] = controls.number(
            "toy_draw", "Draw", 0, 20, 0, help="Another random draw of the data."
        )
    edits = parse_edits(settings.get("edits"))
    code = ["bags = " + call("milviz.make_toy", dataset.key, **chosen)]
    if edits:
        settings.note_used("edits", settings.get("edits"))
        code.append("bags = " + call("milviz.edit_instances", Code("bags"), edits))
    bags = _toy(dataset.key, tuple(edits), **chosen)
    return replace(dataset, title=dataset.title + " (edited)" * bool(edits), bags=bags, code=tuple(code))


@lru_cache(maxsize=64)
def _toy(name: str, edits: tuple[Edit, ...], **chosen: Any) -> Bags:
    return edit_instances(make_toy(name, **chosen), list(edits))


def add_edit(bag: int, instance: int | None, point: tuple[float, float] | None) -> None:
    parts = [bag, "" if instance is None else instance, *(f"{value:.2f}" for value in point or ())]
    settings.put(edits=[*filter(None, [settings.get("edits")]), "_".join(map(str, parts))])


def several(key: str, label: str, besides: str, *, help: str) -> list[Dataset]:
    """A control for more datasets. One that a link names must be loaded: none is left out silently."""
    options = {unquoted.replace(",", " "): name for unquoted, name in titles().items() if unquoted != besides}
    for wanted in filter(None, settings.get(key).split(",")):
        if wanted not in options and wanted != besides.replace(",", " "):
            options[wanted] = found.title if (found := find(wanted)) else "(not loaded)"
    chosen = controls.several(key, label, options, [], help=help, look="menu", width=360)
    loaded = [found for wanted in chosen if (found := find(wanted))]
    for wanted in chosen:
        if find(wanted) is None:
            raise InputError(missing_text(wanted))
    return loaded


def renamed(code: tuple[str, ...], name: str) -> list[str]:
    """A dataset's lines of script, making the variable `name` in place of `bags`."""
    return [
        re.sub(r"^bags = (milviz\.\w+\(\s*)(bags\b)?", lambda m: f"{name} = {m[1]}{name * bool(m[2])}", line)
        for line in code
    ]
