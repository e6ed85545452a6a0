"""The settings that most pages share: the dataset, a toy's shape, the scaling and the seed."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from milviz.analyses import catalogue
from milviz.analyses.catalogue import Call, Dataset
from milviz.analyses.settings import (
    Choice,
    Number,
    Parts,
    Setting,
    as_text,
    explained,
    labelled,
    options_meant,
)
from milviz.bags import Bags
from milviz.datasets.toys import BAG_SIZE, NOISE, TOYS, Toy, make_toy, parse_edits
from milviz.errors import InputError
from milviz.prepare.scaling import SCALINGS
from milviz.runtime.cache import shared

if TYPE_CHECKING:
    from milviz.analyses.inputs import Inputs

USUAL_DATASET = "musk1"
# A float32 matrix of this many bags takes 256 MB, and the Distances page needs three.
MOST_BAGS = 8000
# A position among the bags means another bag once one of these changes.
BAG_LIST = ("data", "subsample")
TOY_DRAW = ("toy_bags", "toy_size", "toy_draw")
_MOST_LISTED = 10_000


def dataset_choice(inputs: "Inputs", key: str, default: str, also: Mapping[str, str] | None = None) -> Choice:
    """A dataset that a link names stays chosen even if it is not loaded: no other may stand in for it."""
    options = {**(also or {}), **catalogue.titles(inputs.own)}
    wanted = inputs.given.get(key, default)
    if options_meant(wanted, options):
        return Choice(options, default)
    if found := catalogue.find(wanted, inputs.own):
        return Choice(options, default, aliases={wanted: found.key})
    return Choice(options | {wanted: "(not loaded)"}, default)


def bag_choice(bags: Bags, default: int = 0, among: Iterable[int] | None = None) -> Choice:
    """Bags by their position, listed by id and label."""
    ids, labels = bags.ids.tolist(), None if bags.labels is None else bags.labels.tolist()
    options = {}
    for at in map(int, range(min(len(bags), _MOST_LISTED)) if among is None else among):
        options[at] = str(ids[at]) if labels is None else f"{ids[at]} · label {as_text(labels[at])}"
    if len(set(options.values())) < len(options):  # Streamlit tells options apart by their text
        options = {at: f"{name} (no. {at + 1})" for at, name in options.items()}
    return Choice(options, default)


def bag_positions(inputs: "Inputs") -> Parts:
    return Parts({str(at) for at in range(len(inputs.drawn.bags))}.__contains__, may_repeat=False)


DATA = Setting(
    "data",
    "Dataset",
    lambda inputs: dataset_choice(inputs, "data", USUAL_DATASET),
    "A sample, a 2-D toy set, or a file that you uploaded on the Data page.",
)


def toy(inputs: "Inputs") -> Toy | None:
    return TOYS.get(inputs.get(DATA))


def _of_toys(
    key: str, label: str, kind: Any, help: str, belongs_to: tuple[str, ...] = ("data",), **more: Any
) -> Setting:
    setting = Setting(key, label, kind, help, belongs_to=belongs_to, **more)
    return setting.only_if(lambda inputs: toy(inputs) is not None)


# By the argument of `make_toy` that each one sets.
TOY_SHAPE = {
    "n_bags": _of_toys(
        "toy_bags", "Bags", lambda inputs: Number(10, 300, TOYS[inputs[DATA]].n_bags, 2), "How many bags."
    ),
    "bag_size": _of_toys("toy_size", "Bag size", Number(2, 30, BAG_SIZE), "Instances in each bag."),
    "key_share": _of_toys(
        "toy_share",
        "Key instances",
        lambda inputs: Number(0.05, 0.5, TOYS[inputs[DATA]].key_share or 0, 0.05),
        "The share of a bag's instances that carry its label; one at least.",
        conditions=(lambda inputs: TOYS[inputs[DATA]].key_share is not None,),
    ),
    "noise": _of_toys("toy_noise", "Noise", Number(0.1, 2.0, NOISE, 0.1), "The scatter."),
    "seed": _of_toys("toy_draw", "Draw", Number(0, 20, 0), "Another random draw of the data."),
}


def _edits(inputs: "Inputs") -> Parts:
    count = inputs[TOY_SHAPE["n_bags"]]
    return Parts(lambda part: any(bag < count for bag, _, _ in parse_edits(part)))


EDITS = _of_toys(
    "edits",
    "Edits",
    _edits,
    "Instances that were added, moved or removed on the Distances page.",
    look="clicks",
    belongs_to=("data", *TOY_DRAW),
)
SUBSAMPLE: Setting = Setting(
    "subsample",
    "Subsample",
    Number(0, MOST_BAGS, 0),
    "How many bags to draw; 0 for all.",
    look="clicks",
    conditions=(lambda inputs: inputs.uses(DATA) and inputs.asked(SUBSAMPLE) < len(inputs.whole.bags),),
    belongs_to=("data",),
)
SUMMARISE = Setting(
    "summarise",
    "Summary",
    Number(0, 1000, 0),
    "The most super-instances in a bag; 0 for the instances themselves.",
    look="clicks",
    conditions=(lambda inputs: inputs.uses(DATA),),
    belongs_to=("data",),
)
SCALING = Setting(
    "scaling",
    "Feature scaling",
    lambda inputs: Choice(labelled(SCALINGS), "none" if toy(inputs) else "auto"),
    f"Fitted on the training bags.\n{explained(SCALINGS)}",
    in_sidebar=True,
)
SEED = Setting(
    "seed", "Seed", Number(0, 10**6, 0), "Fixes every random choice.", look="typed", in_sidebar=True
)
BAG = Setting(
    "bag",
    "Bag",
    lambda inputs: bag_choice(inputs.drawn.bags),
    "Type to search by id.",
    width=260,
    belongs_to=BAG_LIST,
    only_shows=True,
)

WHOLE_DATASET = (DATA, *TOY_SHAPE.values(), EDITS)
DATASET = (*WHOLE_DATASET, SUBSAMPLE, SUMMARISE)


def chosen_dataset(inputs: "Inputs") -> Dataset:
    dataset = catalogue.require(inputs[DATA], inputs.own)
    if not toy(inputs):
        return dataset
    shape = {name: inputs[setting] for name, setting in TOY_SHAPE.items() if inputs.uses(setting)}
    bags, making = _toy_bags(dataset.key, **shape), Call("make_toy", (dataset.key,), shape)
    dataset = replace(dataset, bags=bags, calls=(making,))
    edits = parse_edits(as_text(inputs[EDITS]))
    return dataset.derived("edited", "edit_instances", edits=edits) if edits else dataset


_toy_bags = shared(make_toy)


def subsampled(inputs: "Inputs", dataset: Dataset) -> Dataset:
    count = inputs.get(SUBSAMPLE)
    return dataset.derived("subsample", "subsample_bags", n_bags=count) if count else dataset


def summarised(inputs: "Inputs", dataset: Dataset) -> Dataset:
    """Test bags and new bags pass through here too, so that they are like the training bags."""
    n = inputs.get(SUMMARISE)
    if not n or dataset.bags.sizes.max() <= n:
        return dataset
    return dataset.derived("approximate", "summarise_bags", n=n)


def require_few_enough(bags: Bags) -> None:
    if len(bags) > MOST_BAGS:
        raise InputError(f"This dataset has {len(bags):,} bags; the pages take up to {MOST_BAGS:,}.")
