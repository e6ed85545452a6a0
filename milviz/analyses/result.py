"""What every page's result has, so that it can be recorded, reported and copied as a script."""

from dataclasses import dataclass, field

import pandas as pd

from milviz.cautions import Caution


@dataclass(frozen=True, kw_only=True)
class Result:
    """
    Attributes:
        code: lines that start from `bags`, and print the headline's figures and the cautions.
        cautions: all that should be said wherever the headline is quoted.
    """

    headline: str
    code: list[str]
    cautions: list[Caution]
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
