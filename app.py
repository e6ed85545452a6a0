"""The dashboard: `streamlit run app.py`."""

import streamlit as st

from milviz.ui import hosts, shell, warm


def main() -> None:
    st.set_page_config(page_title="milviz", page_icon=shell.ICON, layout="wide")
    pages = {
        "": [_page("data", "Data"), _page("lessons", "Lessons")],
        "Explore": [_page("distances", "Distances"), _page("map", "Map")],
        "Cluster": [_page("bamic", "BAMIC"), _page("quality", "Quality"), _page("rpcl", "RPCL")],
        "Predict": [
            _page("bartmip", "BARTMIP"),
            _page("tune", "Tune"),
            _page("networks", "Networks"),
            _page("compare", "Compare"),
        ],
        "Results": [_page("history", "History")],
    }
    shell.run(st.navigation(pages, position="top"))


def _page(name: str, title: str) -> st.Page:
    return st.Page(f"pages/{name}.py", title=title, url_path=name, default=name == "data")


# With a script in place of a callable, a deep link on a cold server would skip this file.
app = st.App(main, lifespan=warm.lifespan, middleware=[hosts.GUARD], on_script_error=shell.apologise)
