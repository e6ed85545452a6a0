"""A table to type reference values for purity and entropy into."""

import streamlit as st

from milviz.analyses import bands
from milviz.analyses.bands import BANDS
from milviz.analyses.inputs import Inputs
from milviz.analyses.settings import as_text
from milviz.ui.state import settings


def editor(inputs: Inputs) -> None:
    if not inputs.uses(BANDS):
        return
    with st.form("reference", border=False):
        st.caption(f"{BANDS.label}. {BANDS.help}")
        typed = st.data_editor(
            bands.typed_table(inputs),
            key=f"bands-{as_text(inputs[BANDS])}",  # or its edits would outlast Back
            num_rows="dynamic",
            hide_index=True,
            width=480,
            placeholder="",
        )
        if st.form_submit_button("Draw them", help="They are drawn as a band, and kept in the link."):
            settings.put(**{BANDS.key: bands.as_rows(typed) or None})
            st.rerun()
