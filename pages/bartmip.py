"""Score BARTMIP with a base learner, and look into its predictions."""

from milviz.analyses.inputs import Inputs
from milviz.ui.panels import predict
from milviz.ui.widgets import display


def show(inputs: Inputs) -> None:
    display.header(
        "BARTMIP", "Each bag becomes its distances to the medoids; an ordinary learner predicts from those."
    )
    predict.show("bartmip", inputs)
