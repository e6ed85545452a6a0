"""The dashboard: `streamlit run app.py`."""

from importlib import import_module

import streamlit as st

from milviz.analyses.pages import PAGES
from milviz.ui import shell
from milviz.ui.server import hosts, startup


def main() -> None:
    st.set_page_config(page_title="milviz", page_icon=shell.ICON, layout="wide")
    pages = {name: _page(name) for name in PAGES}
    menus: dict[str, list[st.Page]] = {}
    for name, page in pages.items():
        menus.setdefault(PAGES[name].group, []).append(page)
    current = st.navigation(menus, position="top")
    shell.enter(pages, current)
    current.run()


def _page(name: str) -> st.Page:
    def run() -> None:
        # Imported only now, so that the home page need not wait for the other pages' libraries.
        shell.run(name, lambda: import_module(f"pages.{name}").show)

    return st.Page(run, title=PAGES[name].title, url_path=name, default=name == next(iter(PAGES)))


# With a script in place of a callable, a deep link on a cold server would skip this file.
app = st.App(main, lifespan=startup.lifespan, middleware=[hosts.GUARD], on_script_error=shell.apologise)
