"""How many clusters there are: which values of k to try, and whether one of them was really found."""

import re
from dataclasses import dataclass

import pandas as pd

from milviz.cautions import Caution
from milviz.cluster.separation import LEAST_SILHOUETTE
from milviz.errors import InputError

MOST_KS = 100
_DENSE_UP_TO = 40
_SPARSE_KS = (50, 80)
_DASH = re.compile(r"\s*(?:[-–—]|\.\.|\bto\b)\s*")
_RANGE = re.compile(r"(\d{1,6})(?:-(\d{1,6}))?")


def usual_ks(n_bags: int) -> list[int]:
    """Values of k that span a dataset, closer together where they are small."""
    return [k for k in (2, 3, 4, 5, 6, 8, 10, 14, 20, 35, *_SPARSE_KS) if k < n_bags] or [1]


def dense_ks(n_bags: int) -> list[int]:
    """The values of k to try in search of the number of clusters: every one up to 40, and two beyond.

    Args:
        n_bags: the number of bags, which every k stays below.

    Example:
        >>> import milviz
        >>> milviz.dense_ks(6), milviz.dense_ks(100)[-4:]
        ([2, 3, 4, 5], [39, 40, 50, 80])
    """
    return [k for k in (*range(2, _DENSE_UP_TO + 1), *_SPARSE_KS) if k < n_bags] or [1]


def parse_ks(text: str) -> list[int]:
    """The values of k in a text such as "2-10, 15, 20", in rising order."""
    ks: set[int] = set()
    for part in re.findall(r"[^\s,;]+", _DASH.sub("-", text)):
        match = _RANGE.fullmatch(part)
        first, last = (int(match[1]), int(match[2] or match[1])) if match else (0, 0)
        if not 1 <= first <= last:
            raise InputError(
                f"“{text}” gives no values of k. Use whole numbers from 1 and rising ranges, as in 2-10, 15."
            )
        ks.update(range(first, last + 1))
        if len(ks) > MOST_KS:
            raise InputError(f"“{text}” gives too many values of k: the limit is {MOST_KS}.")
    return sorted(ks)


@dataclass(frozen=True)
class Suggestion:
    """A number of clusters, or None and a caution that says why. `str` puts it into words."""

    k: int | None
    cautions: tuple[Caution, ...] = ()

    def __str__(self) -> str:
        return f"The silhouette suggests k = {self.k}." if self.k else " ".join(self.cautions)


def judge_k(curves: pd.DataFrame) -> Suggestion:
    """The k of `quality_curves` with the highest silhouette, if that is a peak and no mere noise.

    Args:
        curves: from `quality_curves`.

    Example:
        >>> import milviz
        >>> print(milviz.judge_k(milviz.quality_curves(milviz.make_toy("outlier"), [2], "none")))
        No count was found: the silhouette is highest at k = 2, but k = 3 was not tried.
    """
    best = curves.iloc[curves["silhouette"].fillna(0).argmax()]
    k = int(best["k"])
    untried = [near for near in (k - 1, k + 1) if near > 1 and near not in set(curves["k"])]
    if not best["silhouette"] > LEAST_SILHOUETTE:
        reason = Caution("weak clusters", least=LEAST_SILHOUETTE)
    elif best.get("like_noise"):
        reason = Caution("like noise", k=k)
    elif untried:
        reason = Caution("neighbours untried", k=k, untried=untried[-1])
    else:
        return Suggestion(k)
    return Suggestion(None, (reason,))


def suggest_k(curves: pd.DataFrame) -> int | None:
    """The number of clusters that `quality_curves` found, or None; `judge_k` also says why not.

    Args:
        curves: from `quality_curves`.

    Example:
        >>> import milviz
        >>> milviz.suggest_k(milviz.quality_curves(milviz.make_toy("outlier"), range(2, 6), "none"))
        2
    """
    return judge_k(curves).k
