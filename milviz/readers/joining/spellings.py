"""Match the names of bags between two files, which seldom spell them alike."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from milviz.bags import Array
from milviz.readers.formats import is_data_ending
from milviz.readers.names import without_content

# A table may name the slide, picture or recording that a bag was made from. Data files have their own table.
_SOURCE_ENDINGS = {
    *(
        "svs",
        "ndpi",
        "mrxs",
        "scn",
        "vsi",
        "czi",
        "bif",
        "isyntax",
        "ome",
        "tif",
        "tiff",
        "png",
        "jpg",
        "jpeg",
    ),
    *("dcm", "nii", "wav", "mp3", "mp4", "sdf", "mol", "mol2", "pt", "pkl"),
}


def _composed(name: str) -> str:
    return unicodedata.normalize("NFC", name)


def _caseless(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold().replace("\\", "/")


def _without_endings(name: str) -> str:
    name = _caseless(name)
    while "." in name:
        rest, _, ending = name.rpartition(".")
        if ending not in _SOURCE_ENDINGS and not is_data_ending(ending):
            break
        name = rest
    return without_content(name)


def _in_its_folder(name: str) -> str:
    return "/".join(_without_endings(name).split("/")[-2:])


def _without_folders(name: str) -> str:
    return without_content(_without_endings(name).rpartition("/")[2])


def _as_a_number(name: str) -> str:
    return re.sub(r"^0*(\d+)(\.0+)?$", r"\1", _without_folders(name))


# Ever looser. Each is used only for names that it keeps apart from all the others in their own file.
_SPELLINGS: tuple[Callable[[str], str], ...] = (
    str,
    _composed,
    _caseless,
    _without_endings,
    _in_its_folder,
    _without_folders,
    _as_a_number,
)


def match_names(ours: Sequence[str], theirs: Sequence[str], are_files: bool) -> tuple[Array, str]:
    """For each of our distinct names its place among theirs, or -1; and a remark if that took a guess."""
    found, remark = np.full(len(ours), -1), ""
    taken: set[int] = set()
    ladder = [(spell, spell) for spell in _SPELLINGS]
    if are_files:  # a table may name each file with an ending that is not known here
        ladder.append((_without_folders, lambda name: re.sub(r"\.[a-z]\w{1,4}$", "", _without_folders(name))))
    for spell_ours, spell_theirs in ladder:
        if len(taken) == min(len(ours), len(theirs)):
            break
        their_places = _unique(list(map(spell_theirs, theirs)))
        for name, place in _unique(list(map(spell_ours, ours))).items():
            other = their_places.get(name)
            if other is not None and found[place] < 0 and other not in taken:
                found[place] = other
                taken.add(other)
                has_lost_zeros = ours[place].startswith("0") != theirs[other].startswith("0")
                if spell_ours is _as_a_number and has_lost_zeros:
                    remark = remark or (
                        f"{ours[place]} was matched with {theirs[other]}: "
                        "a spreadsheet may have stripped the leading zeros."
                    )
    return found, remark


def _unique(names: list[str]) -> dict[str, int]:
    counts = Counter(names)
    return {name: place for place, name in enumerate(names) if name and counts[name] == 1}
