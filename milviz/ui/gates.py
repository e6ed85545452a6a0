"""What must be settled before a page computes on a dataset: missing cells, too many bags, hours of work."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import streamlit as st

import milviz
from milviz.analyses.scripts import Code, call
from milviz.bags import Bags
from milviz.cautions import Caution
from milviz.errors import InputError
from milviz.ui import controls, display, settings
from milviz.ui.datasets import Dataset
from milviz.ui.view import View

if TYPE_CHECKING:
    from milviz.prepare.checkup import Finding

# The three float32 matrices of this many bags take 770 MB.
MOST_BAGS = 8000
ASK_FROM_SECONDS = 60
_SUBSAMPLE = 2000
_SUPER_INSTANCES = (5, 10, 20, 50, 100)


def reduced(view: View) -> View:
    """The view after the subsample and the summary that the visitor has asked for."""
    dataset = summarised(_subsampled(view.dataset))
    return replace(view, dataset=dataset, k=min(view.k, len(dataset.bags)))


def summarised(dataset: Dataset) -> Dataset:
    """Test bags and new bags pass through here too, so that they are like the training bags."""
    if not (n := controls.stored_number("summarise", 0, 1000, 0)):
        return dataset
    settings.note_used("summarise", n)
    if dataset.bags.sizes.max() <= n:
        return dataset
    return dataset.derived("summarise_bags", "approximate", Caution("summary", n=n), n=n)


def _subsampled(dataset: Dataset) -> Dataset:
    count = controls.stored_number("subsample", 0, MOST_BAGS, 0)
    if not 0 < count < len(dataset.bags):
        return dataset
    settings.note_used("subsample", count)
    caution = Caution("subsample", count=count, total=len(dataset.bags))
    return dataset.derived("subsample_bags", "subsample", caution, n_bags=count)


def passable(view: View) -> bool:
    """Whether the page may go on; if not, say why and offer the ways forward."""
    from milviz.distances.tiles import distance_seconds  # numba is slow to import

    bags = view.bags
    try:
        require_few_enough(bags)
    except InputError as error:
        display.notice(str(error), "warning")
        hint = "A random draw that keeps the class balance."
        label = f"Use a stratified subsample of {_SUBSAMPLE:,} bags"
        st.button(label, type="primary", help=hint, on_click=settings.put, kwargs=dict(subsample=_SUBSAMPLE))
        return False
    accepted = st.session_state.setdefault("waits_accepted", set())
    if bags.features_key in accepted or (seconds := distance_seconds(bags)) < ASK_FROM_SECONDS:
        return True
    display.notice(
        f"The exact distances between these {len(bags.instances):,} instances will take about "
        f"{display.duration(seconds)}, and as long again for each fold of a score.",
        "warning",
    )
    with controls.row():
        sizes = [n for n in _SUPER_INSTANCES if n < bags.sizes.max()]
        if sizes and not settings.get("summarise"):
            hint = "Each bag is replaced by the centres of this many clusters of its own instances."
            n = controls.choice("summary_size", "Super-instances per bag", sizes, 20, help=hint, width=200)
            summarise: dict[str, Any] = dict(on_click=settings.put, kwargs=dict(summarise=n))
            st.button("Summarise (approximate)", type="primary", help=hint, **summarise)
        hint = "It shows its progress and can be stopped."
        st.button("Compute exactly", help=hint, on_click=accepted.add, args=(bags.features_key,))
    return False


def findings(bags: Bags) -> "list[Finding]":
    from milviz.prepare import concerns  # the check-up is slow to import

    return concerns.findings(bags)


def caution(view: View) -> None:
    """Say what is amiss with the data, or approximate, on every page that computes on it."""
    found = milviz.data_cautions(view.bags)
    display.cautions((each for each in found if each.kind == "check-up"), hint="See the Data page.")
    if reductions := [each for each in found if each.kind != "check-up"]:
        with st.container(horizontal=True, vertical_alignment="center"):
            display.cautions(reductions)
            undo = dict(subsample=None, summarise=None)
            st.button("Use the full data", help="Undo this.", on_click=settings.put, kwargs=undo)


def require_few_enough(bags: Bags) -> None:
    if len(bags) > MOST_BAGS:
        raise InputError(f"This dataset has {len(bags):,} bags; the pages take up to {MOST_BAGS:,}.")


def distance_caution(view: View) -> str:
    """Warn of a distance that is mostly 0. Returns a script's expression for this and the data's cautions."""
    display.cautions(milviz.distance_cautions(view.bags, view.scaling, view.distance))
    of_distance = call("milviz.distance_cautions", Code("bags"), view.scaling, view.distance)
    return f"milviz.data_cautions(bags) + {of_distance}"
