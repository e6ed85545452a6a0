"""The dashboard: `streamlit run app.py`."""

from functools import partial
from importlib import import_module

import streamlit as st

from milviz.analyses.pages import PAGES
from milviz.ui import shell
from milviz.ui.server import hosts, startup


def main() -> None:
    st.set_page_config(page_title="milviz", page_icon=shell.ICON, layout="wide")
    pages: dict[str, st.Page] = {}
    menus: dict[str, list[st.Page]] = {}
    for name, page in PAGES.items():
        pages[name] = st.Page(partial(_run, name, pages), title=page.title, url_path=name, default=not pages)
        menus.setdefault(page.group, []).append(pages[name])
    st.navigation(menus, position="top").run()


def _run(name: str, pages: dict[str, st.Page]) -> None:
    # Imported only now, so that the home page need not wait for the other pages' libraries.
    shell.run(name, lambda: import_module(f"pages.{name}").show, pages)


# With a script in place of a callable, a deep link on a cold server would skip this file.
app = st.App(main, lifespan=startup.lifespan, middleware=[hosts.GUARD], on_script_error=shell.apologise)
