"""The one sidebar."""

import streamlit as st

from milviz.datasets.toys import TOYS
from milviz.distances.table import DISTANCES
from milviz.prepare.scaling import SCALINGS, auto_method
from milviz.ui import controls, datasets, display, settings
from milviz.ui.view import View

_USUAL_MOST_K = 100


def sidebar() -> View | None:
    """Draw the shared controls. Without the dataset that a link asks for, there is no view."""
    key = settings.get("data", "musk1")
    dataset = datasets.find(key)
    if dataset and dataset.key != key:
        settings.put(data=(key := dataset.key))
    options = datasets.titles() | ({} if dataset else {key: "(not loaded)"})

    def switch() -> None:
        chosen = settings.get("data", "musk1")
        settings.put(data=key)
        datasets.choose(chosen)

    hint = "A sample, a 2-D toy set, or a file that you uploaded on the Data page."
    controls.choice("data", "Dataset", options, "musk1", help=hint, after=switch)
    if dataset is None:
        return None
    toy = TOYS.get(key)
    if toy:
        dataset = datasets.toy_controls(dataset)
    count = len(dataset.bags)
    distance = controls.choice(
        "distance", "Hausdorff distance", list(DISTANCES), help=controls.explained(DISTANCES), look="buttons"
    )
    usual = toy.k if toy else min(5, max(count - 1, 1))
    asked = controls.stored_number("k", 1, 10**9, usual)
    hint = "How many clusters BAMIC makes. BARTMIP has its own control for its medoids."
    k = controls.number("k", "Clusters, k", 1, min(count, max(asked, _USUAL_MOST_K)), usual, help=hint)
    if asked > count:
        display.notice(f"k = {asked} is more than the {count} bags, so k is {count}.", "warning")
    hint = f"Fitted on the training bags.\n{controls.explained(SCALINGS)}"
    scaling = controls.choice(
        "scaling", "Feature scaling", list(SCALINGS), "none" if toy else "auto", help=hint
    )
    if scaling == "auto":
        display.notice(f"auto chose: {auto_method(dataset.bags)}", "quiet")
    seed = controls.number("seed", "Seed", 0, 10**6, 0, typed=True, help="Fixes every random choice.")
    return View(dataset, scaling, distance, k, seed)


def footer() -> None:
    with st.popover("Figure downloads", type="tertiary", icon=":material/photo_camera:"):
        hint = "What the camera button at a figure's top right saves."
        controls.choice("image", "Format", {"png": "PNG", "svg": "SVG"}, help=hint, look="buttons")
