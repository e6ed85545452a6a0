"""Which of several methods is best, and whether that is more than noise."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import comb

import numpy as np
import pandas as pd

from milviz.bags import Array
from milviz.cautions import COLUMN, Caution, about
from milviz.errors import InputError
from milviz.evaluation.results import Evaluation

LEVEL = 0.05
_SAME_SCORE = 1e-12


@dataclass(frozen=True)
class Verdict:
    """The outcome of a comparison; `str` puts it into words.

    Attributes:
        leader: the method with the best score, among those that are complete if any is.
        headline: its score and interval.
        behind: the methods that it beats by more than noise.
        level: those whose gap to it could be noise.
        untested: those that are incomplete, or were scored on other folds.
        tied: those of `level` that have the very same score.
        beats_baseline: whether the leader's interval lies above the score of learning nothing.
        cautions: those of all the results. One that only some have names its method.

    Example:
        >>> import milviz
        >>> models = {"one medoid": milviz.BARTMIP(n_clusters=1), "many": milviz.BARTMIP()}
        >>> results = milviz.compare(models, milviz.load_sample("musk1"))
        >>> judged = milviz.verdict(results)
        >>> isinstance(judged, milviz.Verdict), judged.of("many")
        (True, 'highest score')
    """

    leader: str
    headline: str
    behind: tuple[str, ...]
    level: tuple[str, ...]
    untested: tuple[str, ...]
    tied: tuple[str, ...]
    beats_baseline: bool
    cautions: tuple[Caution, ...]

    def __str__(self) -> str:
        if not (self.behind or self.level or self.untested):
            return f"{self.leader} has {self.headline}."
        standing = "shares the lead" if self.tied else "leads"
        sentences = [f"{self.leader} {standing} with {self.headline}."]
        if not self.beats_baseline:
            sentences.append("That is not clearly above the baseline.")
        if self.behind:
            sentences.append(f"Behind by more than noise: {_listed(self.behind)}.")
            if self.level:
                sentences.append("The other gaps could be noise.")
        elif self.level:
            sentences.append("No gap to it is more than noise.")
        if self.untested:
            sentences.append(f"Not tested against it: {_listed(self.untested)}.")
        return " ".join(sentences)

    def of(self, method: str) -> str:
        """One method's standing, in a few words."""
        if method in self.behind:
            return "behind by more than noise"
        if method in self.level and method not in self.tied:
            return "within noise of the best"
        return "highest score" if method in (self.leader, *self.tied) else "not tested"


def _listed(names: tuple[str, ...]) -> str:
    return "; ".join(map(str, names))  # a method's name may hold a comma


def _against_best(results: Mapping[str, Evaluation]) -> dict[str, float]:
    """Each method's p-value against the best, best first. Incomplete results come last, and have none."""
    if not isinstance(results, Mapping) or not results:
        raise InputError("Give the results with their names, as compare returns them.")
    leader, *others = sorted(results, key=lambda name: (not results[name].complete, -results[name].score))
    p_values = {leader: np.nan}
    for name in others:
        p_values[name] = results[name].p_value(results[leader]) if results[name].complete else np.nan
    return p_values


def _pooled_cautions(results: Mapping[str, Evaluation], leader: str) -> tuple[Caution, ...]:
    """Those that all the results have, then the rest under their methods' names."""
    each = {name: result.cautions for name, result in results.items()}
    common = [caution for caution in each[leader] if all(caution in own for own in each.values())]
    pooled = list(common)
    for name, own in each.items():
        pooled += about(name, [caution for caution in own if caution not in common])
    return tuple(pooled)


def verdict(results: Mapping[str, Evaluation]) -> Verdict:
    """Say which method leads, and which of the gaps to it are more than noise.

    Args:
        results: each method's `Evaluation` under its name, as `compare` gives them.

    Example:
        >>> import milviz
        >>> models = {"one medoid": milviz.BARTMIP(n_clusters=1), "many": milviz.BARTMIP()}
        >>> results = milviz.compare(models, milviz.load_sample("musk1"))
        >>> milviz.verdict(results).leader
        'many'
    """
    p_values = _against_best(results)
    leader, *others = p_values
    tested = [name for name in others if not np.isnan(p_values[name])]
    # The best was picked after the fact, so the correction is for every pair, not only for those with it.
    pairs = comb(len(tested) + 1, 2)
    behind = tuple(name for name in tested if p_values[name] * pairs < LEVEL)
    best = results[leader]
    return Verdict(
        leader,
        best.headline,
        behind,
        level=tuple(name for name in tested if name not in behind),
        untested=tuple(name for name in others if name not in tested),
        tied=tuple(name for name in tested if abs(results[name].score - best.score) < _SAME_SCORE),
        beats_baseline=bool(best.interval()[0] > best.baseline()),
        cautions=_pooled_cautions(results, leader),
    )


def leaderboard(results: Mapping[str, Evaluation]) -> pd.DataFrame:
    """A row per method, best first, with its interval, its test against the best and any cautions.

    Args:
        results: each method's `Evaluation` under its name, as `compare` gives them.

    Example:
        >>> import milviz
        >>> models = {"one medoid": milviz.BARTMIP(n_clusters=1), "many": milviz.BARTMIP()}
        >>> results = milviz.compare(models, milviz.load_sample("musk1"))
        >>> milviz.leaderboard(results)["method"].tolist()
        ['many', 'one medoid']
    """
    judged, rows = verdict(results), []
    for name, p_value in _against_best(results).items():
        result = results[name]
        low, high = result.interval()
        row = {"method": name, "score": result.score, "low": low, "high": high, "p against best": p_value}
        row |= {"verdict": judged.of(name) if result.complete else "incomplete"}
        row |= result.scores() | {"seconds": result.seconds, "folds": len(result.folds)}
        if judged.cautions:
            row[COLUMN] = " ".join(result.cautions)
        rows.append(row)
    return pd.DataFrame(rows)


def always_wrong(results: Mapping[str, Evaluation]) -> Array:
    """Which bags every method gets wrong every time."""
    if not all(result.complete for result in results.values()):
        raise InputError("Some methods have not been scored on every fold yet.")
    return np.all([result.errors() == 1 for result in results.values()], axis=0)
