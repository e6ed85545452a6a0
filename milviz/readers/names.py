"""What the name of a column, an array or a file says about its role."""

import posixpath
import re
from functools import lru_cache

from milviz.readers.parsed import FILE, Field, Part, Role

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
# From this rank on, a name such as "id" or "y" may well mean something else.
VAGUE = 2
_RANKS = [(role, rank) for role, patterns in _PATTERNS.items() for rank in range(len(patterns))]
_ANY_PATTERN = re.compile(
    "|".join(f"(?P<n{n}>{_PATTERNS[role][rank]})" for n, (role, rank) in enumerate(_RANKS))
)
_ID_ENDING = re.compile(
    r"[\W_](?i:u{0,2}ids?|idx)$|[a-z](ID|Id)s?$|^(?i:level_\d|unnamed[:_ ]*[\d.]+|(object|cell)_?number)$"
)

# What a file's path says that it holds, as in coords/s1.npy or s1_coords.npy. Stricter than the names of
# columns, since a folder such as class1/ or patches/ holds bags.
_CONTENTS = {
    "features": "features?|feats?|embeddings?",
    "coords": "coord(inate)?s?|positions?",
    "instance_labels": r"(inst(ance)?|patch|tile)[_-]?labels?",
    "labels": r"(bag[_-]?)?labels?|targets?|y",
    "bag_ids": r"bag[_-]?(ids?|index|idx)",
    "mask": "masks?",
}
_CONTENT_WORD = "|".join([*_CONTENTS.values(), "patches", "x"])
_CACHED_NAMES = 2**17  # more than the widest table has columns


@lru_cache(maxsize=_CACHED_NAMES)
def named_role(name: str, endings: bool = False) -> tuple[Role | None, int]:
    """The role that a name suggests, and its rank (0 is surest).

    With `endings`, the last words are enough, as in the array name "MUSK1_bag_ids".
    """
    words = [] if name.startswith(FEATURE_PREFIX) else re.findall(r"[^\W_]+", name.casefold())
    for start in range(len(words) if endings else 1):
        if match := _ANY_PATTERN.fullmatch("".join(words[start:])):
            return _RANKS[int(str(match.lastgroup)[1:])]
    return None, 0


def role_of(field: Field, endings: bool = False) -> tuple[Role | None, int]:
    """The role that the layout gives a field (rank -1), or else the one that its name suggests."""
    if field.role:
        return field.role, -1
    return (None, 0) if field.name == FILE else named_role(field.heading or field.name, endings)


def role_in(part: Part, field: Field) -> tuple[Role | None, int]:
    """As `role_of`. Among arrays the end of a name is enough; a table has too many columns for that."""
    return role_of(field, endings=not part.is_table)


def has_role(part: Part, *roles: Role) -> bool:
    return any(role_in(part, field)[0] in roles for field in part.fields)


def ends_in_id(name: str) -> bool:
    """Whether a name is like "specimen_id", "ScannerID" or "ObjectNumber"."""
    return not name.startswith(FEATURE_PREFIX) and _ID_ENDING.search(name) is not None


def suggests_a_subject(name: str) -> bool:
    return re.search("barcode|mrn|patient|subject|donor|animal|mouse", name, re.IGNORECASE) is not None


def stem(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path))[0]


def content_of(path: str) -> str:
    """What a file holds, going by the end or the start of its name, or else by its nearest folder."""
    for step, name in enumerate([stem(path), *path.split("/")[-2::-1]]):
        for content, word in _CONTENTS.items():
            if re.fullmatch(rf"(.*[\W_])?({word})|({word})[\W_].*" if step == 0 else word, name, re.I):
                return content
    return ""


def without_content(name: str) -> str:
    """A bag's name without the word for what the file holds: "s1" for "s1_features"."""
    return re.sub(rf"[\W_]({_CONTENT_WORD})$|^({_CONTENT_WORD})[\W_]", "", name, count=1, flags=re.I)


def is_numbered(name: str) -> bool:
    """Whether a name is one of a series, as "f12" is."""
    return name[-1:].isdigit()
