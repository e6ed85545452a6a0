"""The Data page's check-up, with its remedies."""

from dataclasses import replace

import streamlit as st

from milviz.analyses.catalogue import Dataset
from milviz.analyses.distances import useless_variants
from milviz.analyses.predictions import without_labels
from milviz.prepare.checkup import Finding, Remedy
from milviz.prepare.concerns import findings
from milviz.ui.panels.reading import show_refusal
from milviz.ui.state import changes, datasets
from milviz.ui.state.uploads import Upload
from milviz.ui.widgets import display


def serious(dataset: Dataset) -> None:
    _show(dataset, [finding for finding in findings(dataset.bags) if finding.serious])


def others(dataset: Dataset) -> None:
    found, useless = findings(dataset.bags), useless_variants(dataset.bags)
    _show(dataset, [finding for finding in found if not finding.serious])
    for name, share in useless.items():
        display.notice(f"The {name} distance is 0 for {share:.0%} of the pairs tried: it is of no use.")
    if not found and not useless:
        display.notice(
            "The check-up found no missing cells, copied labels, counters, constant columns or duplicates."
        )


def of_new_bags(dataset: Dataset) -> None:
    """What can be mended. A model needs all its features, so none is offered to be dropped."""
    mendable = []
    for finding in findings(without_labels(dataset.bags)):
        remedies = tuple(remedy for remedy in finding.remedies if remedy.function != "drop_features")
        if remedies or finding.serious:
            mendable.append(replace(finding, remedies=remedies))
    _show(dataset, mendable)


def _show(dataset: Dataset, found: list[Finding]) -> None:
    as_upload = Upload(f"{dataset.title}, edited", dataset.bags, dataset.calls, sample=dataset.key)
    upload = datasets.upload_behind(dataset) or as_upload

    def apply(control: str, remedy: Remedy) -> None:
        changes.request(control, lambda: upload.remedied(remedy))

    for finding in found:
        control = f"remedy-{hash(finding.text):x}"
        with st.container(horizontal=True, vertical_alignment="center"):
            display.notice(finding.text, "warning" if finding.serious else "info")
            for place, remedy in enumerate(finding.remedies):
                hint = "Your file is not changed, and you can undo this."
                st.button(
                    remedy.title, key=f"{control}-{place}", help=hint, on_click=apply, args=(control, remedy)
                )
        show_refusal(control)
