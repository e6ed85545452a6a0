"""The current lesson step, at the top of the sidebar."""

import streamlit as st

from milviz.lessons import load_lessons
from milviz.ui import controls, display, settings


def open_step(name: str, number: int, revealed: bool = False) -> None:
    step = load_lessons()[0][name].steps[number]
    chosen = step.settings | (step.reveal if revealed else {})
    settings.go_to(step.page, chosen, lesson=name, step=number + 1)
    if not revealed:
        st.session_state.pop("guess", None)


def _guess(name: str, number: int, choice: int) -> None:
    open_step(name, number, revealed=True)
    st.session_state["guess"] = (name, number, choice)


def show(page: str) -> None:
    name = settings.get("lesson")
    if not name or (lesson := load_lessons()[0].get(name)) is None:
        return
    number = controls.stored_number("step", 1, len(lesson.steps), 1) - 1
    step = lesson.steps[number]
    guess = st.session_state.get("guess", ())
    with st.container(border=True, key="lesson"):
        st.caption(f"{lesson.title} · step {number + 1} of {len(lesson.steps)}")
        if page != step.page:
            st.button(
                "Back to the lesson",
                type="primary",
                help="Sets the step up.",
                on_click=open_step,
                args=(name, number),
            )
        elif guess[:2] != (name, number):
            st.markdown(step.look)
            st.markdown(f"**{step.question}**")
            for place, choice in enumerate(step.choices):
                st.button(
                    choice,
                    key=f"guess-{place}",
                    width="stretch",
                    on_click=_guess,
                    args=(name, number, place),
                )
        else:
            from milviz.lessons.claims import answer  # it needs the slow libraries

            st.markdown(f"**{step.question}**")
            right = step.choices[guess[2]] == step.correct
            display.notice(
                "Right." if right else f"Not quite. The answer is: {step.correct}.",
                "info" if right else "warning",
            )
            st.markdown(answer(step))
            if number + 1 < len(lesson.steps):
                st.button(
                    "Next step", type="primary", width="stretch", on_click=open_step, args=(name, number + 1)
                )
            else:
                st.button(
                    "Finish", type="primary", width="stretch", on_click=settings.go_to, args=("lessons", {})
                )
        leave = dict(lesson=None, step=None)
        st.button(
            "Leave the lesson",
            type="tertiary",
            help="Keeps the settings.",
            on_click=settings.put,
            kwargs=leave,
        )
