"""What the pages that score methods share: the protocol's controls and a score's tiles."""

import streamlit as st

from milviz.analyses.inputs import Inputs
from milviz.analyses.methods import AUTOMATIC, METHOD
from milviz.analyses.predict import PANEL
from milviz.analyses.scoring import PROTOCOL, is_at_chance
from milviz.evaluation.results import Evaluation
from milviz.predict.metrics import format_score
from milviz.ui.state import settings
from milviz.ui.widgets import controls, display


def protocol_popover(inputs: Inputs) -> None:
    with st.popover("Protocol", icon=":material/rule:", help="How bags are held out for scoring."):
        controls.draw(inputs, *PROTOCOL)


def score_tiles(result: Evaluation, description: str) -> None:
    """Every score, the headline first, beside the baseline."""
    scores = result.scores()
    tiles = []
    for name in sorted(scores, key=lambda name: name != result.metric):
        label = name[0].upper() + name[1:]
        if name == result.metric:
            label += f", {description}"
        tiles.append((label, format_score(scores[name], name), _remark(result, name)))
    guess = "always the mean label" if result.task == "regression" else "always the majority class"
    if result.metric == "balanced accuracy":
        guess = f"majority class; {format_score(result.baseline('accuracy'), 'accuracy')} accuracy"
    display.figures([*tiles, ("Baseline", format_score(result.baseline(), result.metric), guess)])


def say_if_at_chance(result: Evaluation, method: str) -> None:
    """And offer AutoMIL, unless that is the `method`."""
    if not is_at_chance(result):
        return
    words = "This score is not clearly better than chance: its interval takes in the baseline."
    with st.container(horizontal=True, vertical_alignment="center"):
        if method == AUTOMATIC:
            display.notice(f"{words} There may be no signal, or too few bags to show it.", "warning")
            return
        display.notice(f"{words} Another kind of method may find what this one misses.", "warning")
        opening = {METHOD.key: None, PANEL.key: None}
        hint = "It tries several kinds of method on these bags."
        st.button(
            "Try AutoMIL",
            type="primary",
            help=hint,
            on_click=settings.go_to,
            args=("predict",),
            kwargs=opening,
        )


def _remark(result: Evaluation, name: str) -> str:
    if name == result.metric:
        return result.described_interval
    if "accuracy" in name and result.n_folds > 1:
        return f"± {format_score(result.spread(name), name)} between folds"
    if name in ("F1", "AUC"):
        return f"for label {result.positive}" if result.task == "binary" else "mean over the classes"
    return ""
