"""Choose or upload a dataset, and see what is in it."""

import streamlit as st

import milviz
from milviz.analyses import data
from milviz.analyses.common import BAG
from milviz.analyses.inputs import Inputs
from milviz.datasets.samples import SAMPLE_FOLDER
from milviz.errors import InputError
from milviz.figures.data import overview
from milviz.ui.server import startup
from milviz.ui.state import datasets
from milviz.ui.state.visitor import visitor
from milviz.ui.widgets import controls, display


def show(inputs: Inputs) -> None:
    try:
        dataset = inputs.dataset
    except InputError as error:
        dataset = None
        display.notice(str(error), "warning")
    display.header(
        "Data", f"{dataset.title}. {dataset.summary}" if dataset else "Upload a file, or choose a sample."
    )
    messages = st.container()
    if dataset:
        display.figures(data.counts(dataset.bags))
    picture, own = st.columns([5, 2])
    if dataset:
        with picture:
            display.chart(overview(dataset.bags), "Bag sizes and labels", height=300)

    startup.wait_until_ready()  # the first picture is out before the slow imports
    from milviz.ui.panels import checkup, reading
    from milviz.ui.state import changes

    with own:
        reading.uploader()
        example = SAMPLE_FOLDER / "example.csv"
        display.download("Example CSV", example.read_bytes, example.name, type="tertiary")
        display.page_link("bamic", "Watch BAMIC cluster these bags", "play_circle")
        display.page_link("predict", "Can their labels be predicted?", "query_stats")
        display.page_link("lessons", "New to MIL? Take a lesson", "school")
    with messages:
        changes.carry_out()
        for waiting in visitor().waiting.values():
            reading.ask(waiting)
        if dataset:
            checkup.serious(dataset)
        if dataset and (upload := datasets.upload_behind(dataset)):
            reading.show_left_out(upload)
            reading.undo_button(upload)
    if dataset:
        _details(inputs)


def _details(inputs: Inputs) -> None:
    from milviz.ui.panels import bag, checkup, reading

    bags, upload = inputs.bags, datasets.upload_behind(inputs.dataset)
    if upload and upload.reading:
        st.subheader("How the file was read", anchor=False)
        reading.decisions(upload)
    st.subheader("Look inside a bag", anchor=False)
    controls.draw(inputs, BAG)
    bag.show(inputs, inputs[BAG])
    st.subheader("Check-up", anchor=False)
    checkup.others(inputs.dataset)
    with st.container(horizontal=True):
        display.download("Dataset as CSV", lambda: milviz.to_csv(bags), "bags.csv")
        display.download("Dataset as .npz", lambda: milviz.to_npz(bags), "bags.npz")
        if upload:
            st.button(
                "Remove this dataset", help="Frees its memory.", on_click=datasets.remove, args=(upload,)
            )
