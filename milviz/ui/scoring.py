"""What the pages that score methods share: the protocol, the learner's controls and running jobs."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import streamlit as st

from milviz.analyses.scripts import source
from milviz.bags import Bags
from milviz.errors import InputError
from milviz.evaluation.protocols import Protocol, usual_repeats
from milviz.evaluation.results import Evaluation, format_score
from milviz.evaluation.validation import plan, setup_cautions
from milviz.ui import controls, datasets, display, gates, settings
from milviz.ui.jobs import Job, Work
from milviz.ui.view import View
from milviz.ui.visitor import visitor

_KINDS = {"folds": "Stratified k-fold", "loo": "Leave one out", "test": "Separate test set"}
_MOST_JOBS = 12
_POLL_SECONDS = 0.8


@dataclass(frozen=True)
class Setup:
    """How methods are scored. `code` makes `protocol` in a script that has `bags`."""

    protocol: Protocol | Bags
    code: list[str]

    @property
    def key(self) -> Hashable:
        return self.protocol.fingerprint if isinstance(self.protocol, Bags) else self.protocol

    def inner(self, folds: int, seed: int) -> Protocol | int:
        """The folds of an inner search, which treat groups and twins as the outer ones do."""
        if isinstance(self.protocol, Bags):
            return folds
        inner = replace(self.protocol, folds=folds, repeats=1)
        return folds if inner == Protocol(folds, seed=seed) else inner

    def describe(self, bags: Bags, result: Evaluation) -> str:
        protocol = self.protocol
        if isinstance(protocol, Bags):
            return f"{len(result.tested)} separate test bags"
        grouped = " by group" * (protocol.by_group and bags.groups is not None)
        if protocol.folds == "loo":
            return f"leave-one-out{grouped}"
        repeats = f"{protocol.repeats} × " * (protocol.repeats > 1)
        return f"{repeats}{round(result.n_folds / protocol.repeats)}-fold{grouped}"


def protocol_controls(view: View, effort: float | None = 1.0, also: Sequence[Bags] = ()) -> Setup:
    """Unless the visitor says otherwise, the folds repeat as the data's size and the method's `effort` allow.

    With None, they do not repeat. `also` are other datasets that will be scored the same way.
    """
    with st.popover("Protocol", icon=":material/rule:", help="How bags are held out for scoring."):
        hint = "Scaling, medoids and learners are always fitted on the training bags alone."
        kind = controls.choice("protocol", "Hold out by", _KINDS, help=hint, look="buttons")
        if kind != "test":
            return _cross_validation(view, kind, effort, also)
        others = datasets.titles()
        alike = [
            key
            for key in others
            if key != view.dataset.key
            and (found := datasets.find(key))
            and found.bags.feature_names == view.bags.feature_names
        ]
        usual, others = next(iter(alike), ""), {"": "–"} | others
        wanted = settings.get("test", usual)
        test = datasets.find(wanted) if wanted else None
        others |= {} if wanted in others else {wanted: test.title if test else "(not loaded)"}
        controls.choice("test", "Test bags", others, usual, help="Upload a test file on the Data page first.")
        count = len(test.bags) if test else 1
        first = controls.number(
            "first", "Only the first", 1, count, count, typed=True, help="How many test bags."
        )
    if test is None:
        raise InputError(datasets.missing_text(wanted) if wanted else "Choose the test bags under Protocol.")
    test = gates.summarised(test)
    bags = test.bags if first == count else test.bags.subset(np.arange(first))
    code = datasets.renamed(test.code, "protocol")
    code += [f"protocol = protocol.subset(range({first}))"] * (first < count)
    return Setup(bags, code)


def _cross_validation(view: View, kind: str, effort: float | None, also: Sequence[Bags]) -> Setup:
    chosen: dict[str, Any] = dict(folds="loo", seed=view.seed)
    if kind == "folds":
        chosen["folds"] = controls.number("folds", "Folds", 2, 20, 10, help="Each is held out once.")
    repeats_place = st.container()  # their default depends on the switches below
    if view.bags.groups is not None:
        hint = "Otherwise one patient can be on both sides, which flatters the score."
        chosen["by_group"] = controls.switch("by_group", "Keep each group in one fold", True, help=hint)
    hint = "Otherwise a bag can be tested on its own copy."
    chosen["twins_together"] = controls.switch("twins", "Keep identical bags in one fold", True, help=hint)
    protocol = Protocol(**chosen)
    if kind == "folds":
        usual = (
            1 if effort is None else min(usual_repeats(bags, protocol, effort) for bags in (view.bags, *also))
        )
        hint = "More give a steadier score. By default, as many as are quick on data of this size."
        with repeats_place:
            protocol = replace(
                protocol, repeats=controls.number("repeats", "Repeats", 1, 10, usual, help=hint)
            )
    return Setup(protocol, [f"protocol = {source(protocol)}"])


def show_cautions(view: View, setup: Setup) -> None:
    """Refuse a protocol that cannot be used, and show what its scores will carry, before any is done."""
    plan(view.bags, setup.protocol)
    display.cautions(setup_cautions(view.bags, setup.protocol))


def score_tiles(result: Evaluation, description: str) -> None:
    """Every score, the headline first, beside the baseline."""
    scores = result.scores()
    tiles = []
    for name in sorted(scores, key=lambda name: name != result.metric):
        value, remark = format_score(scores[name], name), ""
        if name == result.metric:
            remark = result.described_interval
        elif "accuracy" in name and result.n_folds > 1:
            remark = f"± {format_score(result.spread(name), name)} between folds"
        elif name in ("F1", "AUC"):
            remark = f"for label {result.positive}" if result.task == "binary" else "mean over the classes"
        label = name[0].upper() + name[1:] + (f", {description}" if name == result.metric else "")
        tiles.append((label, value, remark))
    guess = "always the mean label" if result.task == "regression" else "always the majority class"
    if result.metric == "balanced accuracy":
        guess = f"majority class; {format_score(result.baseline('accuracy'), 'accuracy')} accuracy"
    display.figures([*tiles, ("Baseline", format_score(result.baseline(), result.metric), guess)])


def job_for(page: str, key: Hashable, work: Work, trial_seconds: float = float("inf")) -> Job:
    """This page's job for these settings, started if new. It stops the job that it replaces."""
    jobs = visitor().jobs
    for other, job in jobs.items():
        if other[0] == page and other[1] != key and job.running:
            job.stop()
            job.replaced = True
    known = jobs.pop((page, key), None)
    jobs[page, key] = job = known or Job(work)
    if known is None or job.replaced:
        job.start(trial_seconds)
        job.wait(0.3)
    for stale in list(jobs)[:-_MOST_JOBS]:
        jobs.pop(stale).stop()
    return job


def follow(job: Job, draw: Callable[[], None], remark: str = "") -> None:
    """Show the job's state, and call `draw` again as its results come in."""
    was_running, above = job.running, len(display.cautions_shown())

    @st.fragment(run_every=_POLL_SECONDS if was_running else None)
    def live() -> None:
        if job.running != was_running or "destination" in st.session_state:
            st.rerun()
        del display.cautions_shown()[above:]  # those of this part's last drawing
        if job.error:
            display.notice(job.error, "warning")
        elif not job.finished:
            with st.container(horizontal=True, vertical_alignment="center"):
                state = (
                    f"{job.doing}…"
                    if job.running
                    else "Stopped. These results cover only the part that is done."
                )
                st.progress(min(job.share_done, 1.0), f"{remark} {state}")
                if job.running:
                    st.button("Stop", help="What is done is kept.", on_click=job.stop)
                else:
                    st.button("Continue", type="primary", help="Go on from here.", on_click=job.start)
        if job.results:
            draw()

    live()
