"""The current lesson step, at the top of the sidebar."""

from typing import TYPE_CHECKING

import streamlit as st

from milviz.analyses.frame import GUESS, LESSON, STEP
from milviz.analyses.inputs import Inputs
from milviz.analyses.pages import inputs_for
from milviz.errors import InputError
from milviz.ui.server import startup
from milviz.ui.state import settings
from milviz.ui.widgets import controls, display

if TYPE_CHECKING:
    from milviz.lessons import Lesson, Step


def open_step(name: str, step: "Step", number: int, guess: int = 0) -> None:
    """From a callback. `number` and `guess` count from 1."""
    place = {LESSON.key: name, STEP.key: number, GUESS.key: guess}
    settings.open_link(step.page, step.texts(is_revealed=bool(guess)) | place)


def show(page: str, inputs: Inputs, frame: Inputs) -> None:
    if not frame[LESSON]:
        return
    startup.wait_until_ready()
    from milviz.lessons import load_lessons

    lesson = load_lessons()[0].get(frame[LESSON])
    with st.container(border=True, key="lesson"):
        if lesson is None:
            display.notice(f"There is no lesson called {frame[LESSON]} here.", "warning")
        else:
            _step(page, inputs, frame, lesson)
        leave = dict.fromkeys((LESSON.key, STEP.key, GUESS.key))
        controls.setter("Leave the lesson", "Keeps the settings.", leave, type="tertiary")


def _step(page: str, inputs: Inputs, frame: Inputs, lesson: "Lesson") -> None:
    name, number = frame[LESSON], min(frame[STEP], len(lesson.steps))
    step = lesson.steps[number - 1]
    guess = frame[GUESS] if frame[GUESS] <= len(step.choices) else 0
    again = (name, step, number, guess)
    st.caption(f"{lesson.title} · step {number} of {len(lesson.steps)}")
    if number < frame[STEP]:
        display.notice(f"The link has step = {frame[STEP]}, but this is the last one.", "warning")
    if page != step.page:
        st.button(
            "Back to the lesson", type="primary", help="Sets the step up.", on_click=open_step, args=again
        )
        return
    if guess:
        _answer(step, guess, inputs)
        if number < len(lesson.steps):
            following = (name, lesson.steps[number], number + 1)
            st.button("Next step", type="primary", width="stretch", on_click=open_step, args=following)
        else:
            st.button(
                "Finish", type="primary", width="stretch", on_click=settings.open_link, args=("lessons", {})
            )
    else:
        st.markdown(step.look)
        st.markdown(f"**{step.question}**")
        for place, choice in enumerate(step.choices, 1):
            chosen = (name, step, number, place)
            st.button(choice, key=f"guess-{place}", width="stretch", on_click=open_step, args=chosen)
    if inputs.link() != inputs_for(page, step.texts(is_revealed=bool(guess)), inputs.own).link():
        display.notice("The page no longer has the settings that this text is about.", "quiet")
        st.button("Set the step up again", help="Undoes your changes.", on_click=open_step, args=again)


def _answer(step: "Step", guess: int, inputs: Inputs) -> None:
    from milviz.lessons.claims import answer

    st.markdown(f"**{step.question}**")
    if step.choices[guess - 1] == step.correct:
        display.notice("Right.")
    else:
        display.notice(f"Not quite. The answer is: {step.correct}.", "warning")
    try:
        st.markdown(answer(step, inputs.own))
    except InputError as error:
        display.notice(f"The numbers for this answer cannot be had. {error}", "warning")
