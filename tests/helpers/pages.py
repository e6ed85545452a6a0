"""The pages without a browser."""

import contextlib
import html
import io
import json
from concurrent.futures import Future
from pathlib import Path

import plotly.graph_objects as go
from streamlit.testing.v1 import AppTest

from milviz.analyses.catalogue import Call
from milviz.analyses.pages import PAGES
from milviz.analyses.settings import as_text
from milviz.embed import umap_from_neighbours
from milviz.runtime.cache import shared
from milviz.ui.state.uploads import Upload
from milviz.ui.state.visitor import Visitor

ROOT = Path(__file__).parents[2]
RESULT_PAGES = [name for name, page in PAGES.items() if page.work == "computes"]
QUICK = {"grid.distance": "average", "grid.medoids": "0.2,1", "folds": "3", "epochs": "10", "map": "MDS"}
# AppTest cannot run an `st.App`, so this calls its function, with the page chosen by the test.
_DRIVER = f"""
import runpy, streamlit as st
from unittest.mock import DEFAULT, patch
from streamlit.runtime.scriptrunner import get_script_run_ctx
from milviz.ui.server import startup, umap_worker
from tests.helpers.pages import umap_at_once

class Page:
    def __init__(self, run, title, url_path, default):
        self.run, self.url_path = run, url_path

def navigation(groups, position):
    return next(p for group in groups.values() for p in group if p.url_path == st.session_state["page"])

def switch_page(page):
    st.session_state["page"] = page.url_path
    st.rerun()

get_script_run_ctx().is_history_navigation = st.session_state.pop("went_back", False)
fakes = dict(Page=Page, navigation=navigation, switch_page=switch_page, App=DEFAULT, page_link=DEFAULT)
with (
    patch.multiple(st, **fakes),
    patch.object(startup, "prepare_the_rest"),
    patch.multiple(umap_worker, request=umap_at_once, start=lambda: True),
):
    runpy.run_path({str(ROOT / "app.py")!r})["main"]()
"""
_WIDGETS = ("selectbox", "multiselect", "slider", "select_slider", "number_input", "toggle", "button_group")
_WIDGETS += ("text_input",)


def umap_at_once(asker, *given):
    """In place of the worker, which the browser tests cover."""
    future = Future()
    future.set_result(shared(umap_from_neighbours)(*given))
    return future


def upload_of(bags, name="mine.csv"):
    return Upload(name, bags, (Call("read_bags", (name,)),))


def visit(page, bags=None, guest=None, **settings):
    """A new tab on a link. With `bags`, they are the visitor's upload and the link names them."""
    app = AppTest.from_string(_DRIVER, default_timeout=200)
    app.session_state["page"] = page
    app.session_state["visitor"] = guest = guest or Visitor()
    if bags is not None:
        guest.uploads["mine.csv"] = upload = upload_of(bags)
        settings.setdefault("data", upload.dataset.key)
    app.query_params.update({key: as_text(value) for key, value in settings.items()})
    return finish(app)


def finish(app):
    """Run the page after a click, until its jobs are done."""
    guest = app.session_state["visitor"]
    app.run()
    if app.session_state["page"] in {page for page, _ in guest.jobs}:
        for job in guest.jobs.values():
            job.wait(200)
            assert not job.error.startswith("This run failed")
        app.run()
    assert not app.exception, app.exception[0].stack_trace
    for spec in charts(app):
        go.Figure(spec)  # the pages skip Plotly's validation
    return app


def link(app):
    return {key: value if isinstance(value, str) else value[0] for key, value in app.query_params.items()}


def go_to(app, page):
    """A click in the menu, which carries no settings."""
    app.session_state["page"], app.query_params = page, {}
    return finish(app)


def go_back(app, page, earlier_link):
    app.session_state["went_back"] = True
    app.session_state["page"], app.query_params = page, dict(earlier_link)
    return finish(app)


def controls(app):
    """The widgets that stand for settings, by the settings' keys."""
    on_screen = app.session_state["on_screen"] if "on_screen" in app.session_state else {}  # noqa: SIM401
    keys = {f"{key}-{version}": key for key, (version, *_) in on_screen.items()}
    return {keys[each.key]: each for kind in _WIDGETS for each in app.get(kind) if each.key in keys}


def other_widgets(app):
    known = {each.key for each in controls(app).values()}
    return [each for kind in _WIDGETS for each in app.get(kind) if each.key not in known]


def choose(app, key, value):
    controls(app)[key].set_value(value)
    return finish(app)


def press(app, label):
    next(button for button in app.button if button.label.startswith(label)).click()
    return finish(app)


def charts(app):
    return [json.loads(chart.proto.spec) for chart in app.get("plotly_chart")]


def text(app):
    bodies = [element.proto.body for element in app.get("html")]
    return html.unescape(" ".join(body for body in bodies if body.startswith("<div")))


def last_run(app):
    return app.session_state["visitor"].runs[-1]


def output(run, bags=None):
    """What the run's script prints. `bags` stand in for the upload."""
    script = run.script.replace("bags = milviz.read_bags('mine.csv')", "")
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(script, {"bags": bags})
    return printed.getvalue()
