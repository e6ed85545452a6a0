"""Choose or upload a dataset, and see what is in it."""

import numpy as np
import streamlit as st

import milviz
from milviz.datasets.samples import SAMPLE_FOLDER
from milviz.figures.data import overview
from milviz.ui import datasets, display, gates, warm
from milviz.ui.view import active
from milviz.ui.visitor import visitor

view = active.get()
about = f"{view.dataset.title}. {view.dataset.summary}" if view else "Upload a file, or choose a sample."
display.header("Data", about)
messages = st.container()

if view:
    bags = view.bags
    kinds = {"unlabelled": "none", "regression": "quantities"}
    unlabelled = f"{(~bags.labelled).sum():,} bags have none" * (
        bags.task != "unlabelled" and not bags.labelled.all()
    )
    positive = f"positive: {bags.positive}" * (bags.positive is not None)
    display.figures(
        [
            (
                "Bags",
                f"{len(bags):,}",
                "" if bags.groups is None else f"in {len(np.unique(bags.groups)):,} groups",
            ),
            (
                "Instances",
                f"{len(bags.instances):,}",
                " to ".join(f"{size:,}" for size in sorted({bags.sizes.min(), bags.sizes.max()}))
                + " per bag",
            ),
            ("Features", f"{bags.n_features:,}", "per instance"),
            (
                "Labels",
                kinds.get(bags.task, f"{len(bags.classes)} class" + "es" * (len(bags.classes) > 1)),
                unlabelled or positive,
            ),
        ]
    )
picture, own = st.columns([5, 2])
if view:
    with picture:
        display.chart(overview(bags), "Bag sizes and labels", height=300)

# The first picture is out before these slow imports.
warm.load_libraries()
from milviz.ui import bag_panel, changes, upload  # noqa: E402

with own:
    upload.uploader()
    example = SAMPLE_FOLDER / "example.csv"
    display.download("Example CSV", example.read_bytes, example.name, type="tertiary")
    st.page_link("pages/bamic.py", label="Watch BAMIC cluster these bags", icon=":material/play_circle:")
    st.page_link("pages/lessons.py", label="New to MIL? Take a lesson", icon=":material/school:")
with messages:
    changes.carry_out()
    for waiting in visitor().waiting.values():
        upload.ask(waiting)

if view:
    found = gates.findings(bags)
    held = datasets.held_for(view.dataset.key)
    with messages:
        upload.show_findings(view, [finding for finding in found if finding.serious])
        if held:
            upload.show_left_out(held)
            changes.undo_button(held)
    if held and held.reading:
        st.subheader("How the file was read", anchor=False)
        upload.reading(held)
    st.subheader("Look inside a bag", anchor=False)
    bag_panel.show(view, bag_panel.choose(bags))
    st.subheader("Check-up", anchor=False)
    upload.show_findings(view, [finding for finding in found if not finding.serious])
    if not upload.check_distances(view) and not found:
        display.notice(
            "The check-up found no missing cells, copied labels, counters, constant columns or duplicates."
        )
    with st.container(horizontal=True):
        display.download("Dataset as CSV", lambda: milviz.to_csv(bags), "bags.csv")
        display.download("Dataset as .npz", lambda: milviz.to_npz(bags), "bags.npz")
        if held:
            st.button("Remove this dataset", help="Frees its memory.", on_click=changes.remove, args=(held,))
