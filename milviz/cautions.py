"""What a reader of a result must know. A caution has a kind and values; all its wording is here."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Self

if TYPE_CHECKING:
    import pandas as pd

COLUMN = "cautions"

_SOME = "{count:,} of the {total:,} test bags (such as {examples})"
_WORDS = {
    # The data
    "check-up": "{finding}",
    "subsample": "A stratified subsample: {count:,} of the {total:,} bags.",
    "summary": "Approximate: each bag is summarised by at most {n} super-instances.",
    "zero distance": "The {distance} distance is 0 for {share:.0%} of the pairs of bags. "
    "The average distance tells them apart.",
    "same instances": "The {distance} distance is 0 for {share:.0%} of the pairs of bags. "
    "These bags hold the same instances: check the features.",
    # How bags were held out
    "groups split": "{count:,} of the {total:,} groups have bags in both training and test, "
    "which flatters the score.",
    "twins split": "{count:,} bags are tested on a model that learned an identical bag, "
    "which flatters the score.",
    "copies": _SOME + " also occur in the training set, so they are not scored.",
    "look-alikes": _SOME + " lie closer to a training bag than any other training bag does, far more than "
    "chance explains. The two sets probably share objects, so this is no independent test.",
    "one test class": "All the test bags have the label {label}: always answering that would score 100 %.",
    "one test group": "All the test bags are in the group {group}, so the score and its interval hold for "
    "that group alone.",
    "skewed labels": "A few bags with extreme labels decide R², so its interval is too narrow and probably "
    "too high. Consider predicting the label's logarithm.",
    "test set": "In the test set: {caution}",
    "seen in training": "{count:,} of the {total:,} new bags (such as {examples}) are training bags, "
    "so their predictions say nothing about new ones.",
    "one split": "One split is a rough guide; cross-validation gives a steadier score.",
    "guessed positive": "Nothing says which class a single instance can cause, so this method assumes "
    "{label}. If it is the other, name it with `positive=` or as the Positive class on the Data page.",
    # The run
    "incomplete": "Incomplete: only {done:,} of the {total:,} folds are done.",
    "search stopped": "Incomplete: the search was stopped, and has no nested score yet.",
    "not started": "Not scored yet: {methods}.",
    "left out": "{name} is left out: {reason}",
    "about": "{name}: {caution}",
    "optimistic": "The best of {cells:,} cells is partly the luckiest. The nested score repeats the whole "
    "search inside each training fold, and tests what it keeps on bags that had no say.",
    # Clusters
    "all units kept": "No unit was driven out, so no count was found: add units, "
    "or there are no round clusters here.",
    "shared cloud": "No count was found: two of the {k} units share one cloud. Try another seed.",
    "like noise": "No count was found: at k = {k}, the clusters are no more distinct than those of noise.",
    "weak clusters": "No count was found: no k that was tried gives a silhouette above {least}.",
    "neighbours untried": "No count was found: the silhouette is highest at k = {k}, "
    "but k = {untried} was not tried.",
    "fitted bands": "The bands (Zhang and Zhou, 2009) are for the average distance. The paper's own scaling "
    "and start are unknown: min-max with the partition start was chosen because it fits.",
}


class Caution(str):
    """A sentence for people, with its `kind` and `values` for programs.

    Args:
        kind: what it is about. docs/scoring.md lists the kinds.
        values: the figures and names that the sentence quotes.

    Example:
        >>> import milviz
        >>> caution = milviz.Caution("incomplete", done=3, total=10)
        >>> print(caution)
        Incomplete: only 3 of the 10 folds are done.
        >>> caution.kind, caution.values["done"]
        ('incomplete', 3)
    """

    kind: str
    values: dict[str, Any]

    def __new__(cls, kind: str, **values: Any) -> Self:
        caution = super().__new__(cls, _WORDS[kind].format(**values))
        caution.kind, caution.values = kind, values
        return caution

    def __getnewargs_ex__(self) -> tuple[tuple[str], dict[str, Any]]:
        return (self.kind,), self.values


def about(name: str, cautions: Iterable[Caution]) -> list[Caution]:
    """The cautions, each naming the method or dataset that it concerns."""
    return [Caution("about", name=name, caution=caution) for caution in cautions]


def with_cautions(table: "pd.DataFrame", cautions: Iterable[Caution]) -> "pd.DataFrame":
    """The table with any cautions in a last column: in every row, so that no sort or filter loses them."""
    text = " ".join(cautions)
    return table.assign(**{COLUMN: text}) if text else table
