"""Settings that a link holds beside the page's own, and that no result depends on."""

from milviz.analyses.settings import Choice, Number, Setting, Text, labelled

SUMMARY_SIZES = (5, 10, 20, 50, 100)
_MOST_STEPS = 1000

IMAGE = Setting(
    "image",
    "Format",
    Choice({"png": "PNG", "svg": "SVG"}),
    "What the camera button at a figure's top right saves.",
    look="buttons",
)
SUMMARY_SIZE = Setting(
    "summary_size",
    "Super-instances per bag",
    Choice(labelled(SUMMARY_SIZES), 20),
    "Each bag is replaced by the centres of this many clusters of its own instances.",
    width=200,
)
LESSON = Setting("lesson", "Lesson", Text(), "The name of its file.", look="clicks")
STEP = Setting(
    "step",
    "Step",
    Number(1, _MOST_STEPS, 1),
    "Counted from 1.",
    look="clicks",
    conditions=(lambda inputs: bool(inputs[LESSON]),),
)
GUESS = Setting(
    "guess",
    "Guess",
    Number(0, _MOST_STEPS, 0),
    "The place of the student's choice, counted from 1; 0 before the guess.",
    look="clicks",
    conditions=(lambda inputs: bool(inputs[LESSON]),),
)
SETTINGS = (IMAGE, SUMMARY_SIZE, LESSON, STEP, GUESS)
