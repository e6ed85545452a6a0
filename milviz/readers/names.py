"""What the name of a column or an array says about its role."""

import re
from functools import lru_cache

from milviz.readers.parsed import Role

# A header that starts with this is a feature, whatever the rest of it says.
FEATURE_PREFIX = "feature:"

_ID = "(ids?|names?|index|idx|no|nr|num|number)?"
_INSTANCE = "(instance|inst|patch|tile|conformation|conformer|segment)"
# Within a role, an earlier pattern outranks a later one.
_PATTERNS: dict[Role, tuple[str, ...]] = {
    "bag": (
        f"(mil)?bags?{_ID}",
        f"(molecule|mol|compound|slide|wsi|image|img|document|doc|video|recording){_ID}",
        f"ids?|names?|(sample|file){_ID}",
    ),
    "instance label": (f"{_INSTANCE}(labels?|class|y)|y{_INSTANCE}",),
    "label": (
        "(bag|slide)(labels?|labs?|class|y)|ybags?",
        "labels?|class|classes|classlabels?|targets?",
        r"ys?|outcome|response|diagnosis|.+labels?|(label|target|class)\d+|label.+",
    ),
    "group": (f"(patient|subject|case|donor|participant)s?{_ID}", f"groups?{_ID}"),
    "position": (r"(coord(inate)?s?|positions?)(\d*|[xyz])|(pos|patch|tile)[xyz]|[xyz](coord|pos)",),
    "ignored": (rf"{_INSTANCE}{_ID}|(row|line){_ID}|index|idx|unnamed\d*|indexlevel\d|fold|split",),
    "feature": ("features?|feats?|embeddings?",),
}


@lru_cache(maxsize=16_384)
def named_role(name: str, endings: bool = False) -> tuple[Role | None, int]:
    """The role that a name suggests, and its rank (0 is surest).

    With `endings`, the last words are enough, as in the array name "MUSK1_bag_ids".
    """
    words = [] if name.startswith(FEATURE_PREFIX) else re.findall(r"[^\W_]+", name.casefold())
    for start in range(len(words) if endings else 1):
        for role, patterns in _PATTERNS.items():
            for rank, pattern in enumerate(patterns):
                if re.fullmatch(pattern, "".join(words[start:])):
                    return role, rank
    return None, 0


def is_numbered(name: str) -> bool:
    """Whether a name is one of a series, as "f12" is."""
    return name[-1:].isdigit()
