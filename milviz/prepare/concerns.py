"""The cautions that a dataset passes on to every result computed from it."""

from milviz.bags import Bags, BagsLike, as_bags
from milviz.cautions import Caution
from milviz.prepare.checkup import Finding, check_up
from milviz.runtime.cache import shared_with_labels


@shared_with_labels
def findings(bags: Bags) -> list[Finding]:
    """The check-up, done once inside `shared_work()`."""
    return check_up(bags)


def carried_cautions(bags: Bags) -> list[Caution]:
    """Those left among the notes by what made these bags, such as a subsample or a summary."""
    return [note for note in bags.notes if isinstance(note, Caution)]


def data_cautions(bags: BagsLike) -> list[Caution]:
    """The check-up's serious findings, and whether the bags are a subsample or a summary.

    Args:
        bags: `Bags`, or a list of instances × features arrays.

    Example:
        >>> import milviz
        >>> bags = milviz.load_sample("musk1")
        >>> milviz.data_cautions(bags)
        []
        >>> [caution.kind for caution in milviz.data_cautions(milviz.summarise_bags(bags, 3))]
        ['summary']
    """
    bags = as_bags(bags)
    serious = [Caution("check-up", finding=finding.text) for finding in findings(bags) if finding.serious]
    return [*serious, *carried_cautions(bags)]
