"""Every lesson's claims hold, and are the numbers that the pages render."""

import base64
import html
import re
from pathlib import Path

import numpy as np
import pytest

import milviz
from milviz.lessons import Claim, Step, claims, load_lessons
from milviz.lessons.checks import doubts
from milviz.lessons.measures import MEASURES
from tests.helpers.pages import charts, choose, controls, go_back, link, press, text, visit

RELEASED = Path(__file__).parents[1] / "specimens" / "release-0.1"
STEPS = {
    f"{name}-{number}": step
    for name, lesson in load_lessons()[0].items()
    for number, step in enumerate(lesson.steps, 1)
}


def tile(app, label):
    return html.unescape(re.search(rf"<span>{label}[^<]*</span><b>([^<]*)</b>", text(app))[1])


def on_curve(app, name):
    trace = next(trace for trace in charts(app)[0]["data"] if name in trace.get("name", ""))
    return trace["y"][trace["x"].index(controls(app)["k"].value)]


def numbers_in(values):
    return np.frombuffer(base64.b64decode(values["bdata"]), values["dtype"])


def score_text(value, shown):
    return f"{value:.1%}" if shown.endswith("%") else f"{value:.3f}"


# For each measure, whether the page that a claim's link opens has this value on it.
RENDERS = {
    "label": lambda app, value: (
        f"label {value:g}" in controls(app)["bag"].options[controls(app)["bag"].index]
    ),
    "distance": lambda app, value: any(f": {value:.4g}** (drawn)" in each.value for each in app.markdown),
    "largest distance": lambda app, value: numbers_in(charts(app)[1]["data"][0]["z"]).max() == value,
    "cost": lambda app, value: tile(app, "Cost") == f"{value:.5g}",
    "purity": lambda app, value: tile(app, "Purity") == f"{value:.3f}",
    "mean purity": lambda app, value: on_curve(app, " start") == value,
    "chance purity": lambda app, value: on_curve(app, "chance") == value,
    "points in the bands": lambda app, value: f"start: {value:.0f} of 12" in text(app),
    "features": lambda app, value: f"each bag as {value:.0f} distances" in text(app),
    "score": lambda app, value: tile(app, "") == score_text(value, tile(app, "")),
    "best cell": lambda app, value: tile(app, "Best cell") == f"{value:.1%}",
    "nested score": lambda app, value: tile(app, "Nested") == f"{value:.1%}",
}


def assert_is_rendered(step, name):
    claim, value = step.claims[name], claims.measure(step, name)
    measure, texts = MEASURES[claim.measure], step.texts(is_revealed=True, claim=claim)
    if "start" in texts and measure.page == "quality":
        texts["starts"] = texts["start"]
    if claim.measure == "features":
        texts["show"] = "table"
    assert RENDERS[claim.measure](visit(measure.page_for(step.page, texts), **texts), value), (name, value)


def test_each_measure_can_be_checked():
    assert RENDERS.keys() == MEASURES.keys()


@pytest.mark.parametrize("name", STEPS)
def test_a_lessons_claims_hold_and_are_what_the_pages_render(name):
    step = STEPS[name]
    assert step.claims
    with milviz.shared_work():
        for key, claim in step.claims.items():
            assert claim.low <= claims.measure(step, key) <= claim.high, key
            assert_is_rendered(step, key)
        assert "{" not in claims.answer(step)


@pytest.mark.parametrize(
    ("measure", "settings"),
    [
        ("score", {"learner": "knn", "knn.n_neighbors": 7, "folds": "5", "medoids": 0.2}),
        ("score", {"data": "affinity", "all_variants": True, "repeats": 2}),
        ("score", {"protocol": "test", "first": 70}),
        ("score", {"data": "outlier", "toy_noise": 2, "method": "citation-knn", "citation-knn.citers": 1}),
        ("purity", {"data": "outlier", "toy_noise": 1.9, "start": "picked", "picks": [0, 2, 4]}),
        ("mean purity", {"data": "outlier", "toy_size": 3, "runs": 10, "starts": "k-medoids++", "k": 4}),
        ("best cell", {"data": "noise", "toy_bags": 30, "folds": 3, "grid": {"distance": "minimal"}}),
    ],
)
def test_a_claim_follows_every_setting(measure, settings):
    assert_is_rendered(Step("data", "", "", ["a"], "a", "", settings, claims={"it": Claim(measure)}), "it")


@pytest.mark.parametrize("name", STEPS)
def test_a_step_sets_controls_that_its_page_has(name):
    step = STEPS[name]
    for is_revealed, changed in ((False, step.settings), (True, step.reveal)):
        app = visit(step.page, **step.texts(is_revealed=is_revealed))
        assert charts(app) and changed.keys() - {"edits"} <= controls(app).keys()


def test_the_lessons_have_no_slips():
    lessons, faults = load_lessons()
    assert not faults and not [doubt for name in lessons for doubt in doubts(name, lessons[name])]


def test_the_lesson_files_of_release_0_1_still_hold(monkeypatch):
    monkeypatch.setenv("MILVIZ_LESSONS", str(RELEASED))
    lessons, faults = load_lessons()
    assert not faults and len(list(RELEASED.glob("*.toml"))) == 7
    with milviz.shared_work():
        for path in RELEASED.glob("*.toml"):
            assert not doubts(path.stem, lessons[path.stem])
            for step in lessons[path.stem].steps:
                assert "{" not in claims.answer(step)
        assert claims.measure(lessons["example"].steps[0], "after") <= 0.75


def test_a_guess_survives_a_reload_and_back_takes_it_back():
    app = press(visit("lessons"), "Start")
    asking = link(app)
    answered = link(press(app, "About half"))
    assert "The answer is: Just one" in text(visit("distances", **answered))
    assert link(press(app, "Next step")) == dict(
        data="key-instance", restarts="10", lesson="1-bags", step="2"
    )
    assert "The answer is" in text(go_back(app, "distances", answered)) and controls(app)["b"].value == 1
    assert "The answer is" not in text(go_back(app, "distances", asking)) and controls(app)["b"].value == 2


def test_a_lesson_says_when_the_page_has_left_its_settings():
    app = press(visit("lessons"), "Start")
    assert "no longer" not in text(app) and "no longer" in text(choose(app, "distance", "minimal"))
    assert "no longer" not in text(press(app, "Set the step up again"))


STEP = dict(page='"bamic"', look='"L"', question='"Q"', choices='["a"]', correct='"a"', answer='"A"')


def write_lesson(folder, monkeypatch, **changes):
    lines = [f"{key} = {value}" for key, value in (STEP | changes).items() if value]
    (folder / "mine.toml").write_text("\n".join(['title = "T"', 'summary = "S"', "[[steps]]", *lines]))
    monkeypatch.setenv("MILVIZ_LESSONS", str(folder))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        (dict(correct='"b"'), "'b' is not among the choices"),
        (dict(page='"bamik"'), "there is no page 'bamik'"),
        (dict(look=None), "look is missing"),
        (dict(setings="{ k = 3 }"), "setings is not one of"),
        (dict(settings='"k=3"'), "settings must be a table"),
        (dict(answer='"{x:.2f}"'), "quotes {x}, but there is no claim"),
        (dict(answer='"{x:.2f}"', claims='{ x = { measure = "purty" } }'), "the measure of x must be one of"),
        (dict(answer='"{x:d}"', claims='{ x = { measure = "purity" } }'), "Unknown format code"),
        (dict(claims="{ x = 3 }"), "a claim must be a table"),
    ],
)
def test_a_faulty_lesson_is_named_with_its_cause(changes, cause, tmp_path, monkeypatch):
    write_lesson(tmp_path, monkeypatch, **changes)
    lessons, (fault,) = load_lessons()
    assert "mine" not in lessons and fault.startswith("The lesson mine.toml cannot be used: in step 1")
    assert cause in fault


def test_a_slip_in_a_setting_is_named_and_the_lesson_stays(tmp_path, monkeypatch):
    write_lesson(
        tmp_path, monkeypatch, settings='{ distanse = "maximal" }', reveal='{ k = "many", learner = "knn" }'
    )
    app = visit("lessons")
    assert "mine.toml has distanse, which is no setting" in text(app) and "k = many" in text(app)
    assert "learner, which neither its page nor its claims use" in text(app) and len(app.button) == 7


def test_a_claim_that_cannot_be_had_is_a_sentence(tmp_path, monkeypatch):
    claim = '{ x = { measure = "purity" } }'
    write_lesson(tmp_path, monkeypatch, settings='{ data = "affinity" }', answer='"{x}"', claims=claim)
    app = visit("bamic", data="affinity", lesson="mine", guess=1)
    assert "no classes, and so no purity" in text(app) and charts(app)


def test_a_mistyped_folder_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("MILVIZ_LESSONS", str(tmp_path / "lesons"))
    assert "lesons, which is no folder with .toml files" in text(visit("lessons"))
