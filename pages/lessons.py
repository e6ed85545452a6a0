"""Short guided lessons on the real pages."""

from typing import Any

import streamlit as st

from milviz.lessons import load_lessons
from milviz.ui import display, lesson_panel

display.header(
    "Lessons", "A few minutes each. Every step sets up a real page, and asks for your guess before it tells."
)
lessons, faults = load_lessons()
for fault in faults:
    display.notice(fault, "warning")
listed = list(lessons.items())
for first in range(0, len(listed), 3):
    for place, (column, (name, lesson)) in enumerate(
        zip(st.columns(3), listed[first : first + 3], strict=False)
    ):
        with column, st.container(border=True, height="stretch"):
            display.figures([(f"Lesson {first + place + 1} · {len(lesson.steps)} steps", lesson.title, "")])
            st.text(lesson.summary)
            st.space("stretch")
            begin: dict[str, Any] = dict(on_click=lesson_panel.open_step, args=(name, 0))
            st.button(
                "Start",
                key=f"start-{name}",
                type="primary",
                help="The lesson appears in the sidebar.",
                **begin,
            )
