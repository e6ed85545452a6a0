"""Score BARTMIP with a base learner, and look into its predictions."""

import streamlit as st

from milviz.analyses import bartmip
from milviz.analyses.bartmip import ALL_VARIANTS, LEARNER, MEDOIDS, PANEL, USE_K
from milviz.analyses.inputs import Inputs
from milviz.analyses.scoring import setup
from milviz.ui.panels import scoring, take_home
from milviz.ui.panels.predictions import PANELS
from milviz.ui.widgets import controls, display


def show(inputs: Inputs) -> None:
    display.header(
        "BARTMIP", "Each bag becomes its distances to the medoids; an ordinary learner predicts from those."
    )
    with controls.row():
        controls.draw(inputs, LEARNER, *bartmip.learner_settings(inputs[LEARNER]).values(), MEDOIDS)
        with st.popover("More", icon=":material/tune:", help="Other ways to set the medoids."):
            controls.draw(inputs, USE_K, ALL_VARIANTS)
        scoring.protocol_popover(inputs)
    display.cautions(setup(inputs).cautions(inputs.bags))
    result = bartmip.result(inputs)
    display.cautions(result.cautions)
    scoring.score_tiles(result.evaluation, result.description)
    controls.draw(inputs, PANEL, hide_label=True)
    result, figures = PANELS[inputs[PANEL]](inputs, result)
    take_home.offer("bartmip", inputs, result, figures, download="Predictions")
