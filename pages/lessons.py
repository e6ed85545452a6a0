"""Short guided lessons on the real pages."""

import streamlit as st

from milviz.analyses.inputs import Inputs
from milviz.lessons import Lesson, load_lessons
from milviz.lessons.checks import doubts
from milviz.ui.panels.lesson import open_step
from milviz.ui.widgets import display

_COLUMNS = 3


def show(inputs: Inputs) -> None:
    display.header(
        "Lessons",
        "A few minutes each. Every step sets up a real page, and asks for your guess before it tells.",
    )
    lessons, faults = load_lessons()
    faults += [doubt for name, lesson in lessons.items() for doubt in doubts(name, lesson, inputs.own)]
    for fault in faults:
        display.notice(fault, "warning")
    for place, (name, lesson) in enumerate(lessons.items()):
        if place % _COLUMNS == 0:
            columns = st.columns(_COLUMNS)
        with columns[place % _COLUMNS], st.container(border=True, height="stretch"):
            _card(place + 1, name, lesson)


def _card(number: int, name: str, lesson: Lesson) -> None:
    display.figures([(f"Lesson {number} · {len(lesson.steps)} steps", lesson.title, "")])
    st.text(lesson.summary)
    st.space("stretch")
    st.button(
        "Start",
        key=f"start-{name}",
        type="primary",
        help="The lesson appears in the sidebar.",
        on_click=open_step,
        args=(name, lesson.steps[0], 1),
    )
