"""The roles as far as they are settled, and the steps that every rule takes."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from milviz.bags import Array
from milviz.errors import InputError
from milviz.readers.choices import KEYWORDS
from milviz.readers.ledger import Ledger
from milviz.readers.names import role_in
from milviz.readers.numbers import read_numbers
from milviz.readers.parsed import Field, Part, Role, listing
from milviz.readers.questions import Question, Unsettled

CHOSEN = "chosen"
NAMED = "its name"


class Assignment:
    """Roles as far as they are settled. After `settle`, every field in use has a value for each row."""

    def __init__(self, parsed: Part, ledger: Ledger) -> None:
        self.parsed, self.ledger, self.choices = parsed, ledger, ledger.choices
        self.fields = list(parsed.fields)
        self.roles: dict[str, tuple[Role, str]] = {}
        self.owners: Array = np.array([])  # the bag of each row
        self.ids: Array = np.array([])
        self.passed_over: set[str] = set()  # passed over for one role; left out unless they get another

    def keep_rows(self, rows: Array, note: str) -> None:
        """Go on with these rows only. Bags that have none left are gone."""
        self.take_rows(rows, note)
        self.owners, kept = pd.factorize(self.owners[rows])
        self.ids = self.ids[kept]

    def take_rows(self, rows: Array, note: str) -> None:
        count = len(self.owners)
        old = [field for field in self.fields if len(field) == count]
        # The rows that go may have held a column's only text.
        taken = read_numbers(self.ledger.take(old, rows, note), self.ledger)
        new = dict(zip(old, taken, strict=True))
        self.fields = [new.get(field, field) for field in self.fields]

    def having(self, role: Role) -> list[Field]:
        return [field for field in self.fields if self.roles.get(field.name, ("",))[0] == role]

    @property
    def free(self) -> list[Field]:
        return [field for field in self.fields if field.name not in self.roles]

    def give(self, fields: Sequence[Field], role: Role, reason: str) -> None:
        self.roles.update((field.name, (role, reason)) for field in fields)

    def rank(self, field: Field) -> tuple[Role | None, int]:
        return role_in(self.parsed, field)

    def named(self, role: Role) -> list[Field]:
        suits = role in ("feature", "position")
        return [f for f in self.free if self.rank(f)[0] == role and (suits or not f.is_matrix)]

    def is_open(self, role: Role) -> bool:
        return getattr(self.choices, KEYWORDS[role]) is None

    def ask(self, role: Role, candidates: Sequence[Field], keyword: str | None = None) -> Unsettled:
        options: dict[str, str | bool] = {field.name: field.name for field in candidates}
        what = {"bag": "bag ids", "feature": "features"}.get(role, f"{role}s")
        text = f"The {what} could be in {listing(map(repr, options), 'or')}."
        if role not in ("bag", "feature"):
            options[f"There are no {what}"] = False
        return Unsettled(Question(text, keyword or KEYWORDS[role], options))

    def take_best(self, role: Role, named: list[Field]) -> None:
        """Give a role that only one field can have to the best named, unless the user has chosen."""
        if named and self.is_open(role):
            top = min(self.rank(field)[1] for field in named)
            best = [field for field in named if self.rank(field)[1] == top]
            if len(best) > 1:
                raise self.ask(role, best)
            self.give(best, role, best[0].reason or NAMED)
        self.passed_over.update(field.name for field in named)

    def unusable(self, field: Field, why: str) -> Exception:
        text = f"{field.name!r} cannot be used: {why}."
        if self.roles.get(field.name, ("", ""))[1] == CHOSEN:
            return InputError(text)
        question = Question(f"{text} Correct it, or leave it out.", "ignore", {}, self.ledger.ignoring(field))
        return Unsettled(question)
