"""Score any method, and look into its predictions."""

from milviz.analyses.inputs import Inputs
from milviz.ui.panels import predict
from milviz.ui.widgets import display


def show(inputs: Inputs) -> None:
    display.header(
        "Predict", "How well can the labels be predicted, and why? AutoMIL finds the method for you."
    )
    predict.show("predict", inputs)
