"""All that a page's result may depend on: the data, and the values of the page's settings."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

from milviz.analyses import common
from milviz.analyses.catalogue import Dataset
from milviz.analyses.settings import Choice, Kind, Read, Setting, as_text
from milviz.bags import Bags
from milviz.errors import InputError


class Inputs:
    """`inputs[SETTING]` is a setting's value, worked out when it is first asked for.

    Args:
        settings: the page's settings. No others can be read.
        given: texts by key, as in a link. The others have their defaults.
        own: the visitor's own datasets.
    """

    def __init__(
        self, settings: Iterable[Setting], given: Mapping[str, str], own: Sequence[Dataset] = ()
    ) -> None:
        self.settings = {setting.key: setting for setting in settings}
        self.given = dict(given)
        self.own = own
        self._kinds: dict[str, Kind] = {}
        self._reads: dict[str, Read] = {}

    def uses(self, setting: Setting) -> bool:
        declared = self.settings.get(setting.key)
        return declared is not None and all(condition(self) for condition in declared.conditions)

    def __getitem__(self, setting: Setting) -> Any:
        if not self.uses(setting):
            raise LookupError(f"The setting {setting.key} is not in use here.")
        return self.asked(setting)

    def get(self, setting: Setting, otherwise: Any = None) -> Any:
        return self.asked(setting) if self.uses(setting) else otherwise

    def asked(self, setting: Setting) -> Any:
        """The value that a setting would have, for a condition that depends on it."""
        return self._read(setting).value

    def kind(self, setting: Setting) -> Kind:
        if setting.key not in self._kinds:
            kind = self.settings[setting.key].kind
            self._kinds[setting.key] = kind(self) if callable(kind) else kind
        return self._kinds[setting.key]

    def _read(self, setting: Setting) -> Read:
        if setting.key not in self._reads:
            kind, text = self.kind(setting), self.given.get(setting.key)
            self._reads[setting.key] = Read(kind.default) if text is None else kind.read(text)
        return self._reads[setting.key]

    def _is_default(self, setting: Setting) -> bool:
        return as_text(self.asked(setting)) == as_text(self.kind(setting).default)

    @property
    def identity(self) -> tuple[tuple[str, str], ...]:
        """Equal for inputs that have one result, however it is looked at."""
        deciding = (each for each in self.settings.values() if not each.only_shows and self.uses(each))
        return tuple((setting.key, as_text(self[setting])) for setting in deciding)

    def used(self) -> dict[str, str]:
        """The settings in use, defaults included, but not those that are empty or were never clicked."""
        texts = {}
        for setting in filter(self.uses, self.settings.values()):
            text = as_text(self.asked(setting))
            is_idle = (not text or setting.look == "clicks") and self._is_default(setting)
            if not is_idle:
                texts[setting.key] = text
        return texts

    def _is_waiting(self, setting: Setting) -> bool:
        """Whether it needs data that is not there, or cannot be used, so that it has no value yet."""
        try:
            self.get(setting)
        except InputError:
            return True
        return False

    def link(self) -> dict[str, str]:
        """The settings in use that are not at their defaults. Those that wait for data stay as they are."""
        texts: dict[str, str] = {}
        for key, setting in self.settings.items():
            if key not in self.given and not setting.always_linked:
                continue
            if self._is_waiting(setting):
                texts |= {key: self.given[key]} if key in self.given else {}
            elif self.uses(setting) and (setting.always_linked or not self._is_default(setting)):
                texts[key] = as_text(self[setting])
        return texts

    def decides(self, key: str) -> bool:
        """Whether a link to this page says what this setting is, if only by leaving it out."""
        return key in self.settings and (
            self._is_waiting(self.settings[key]) or self.uses(self.settings[key])
        )

    def faults(self) -> dict[str, str]:
        """For each given text that could not be taken as it is, a clause that says why and what is used."""
        found = {}
        for key, setting in self.settings.items():
            if key not in self.given or self._is_waiting(setting) or not self.uses(setting):
                continue
            kind, (value, fault) = self.kind(setting), self._read(setting)
            if fault:
                shown = kind.options[value] if isinstance(kind, Choice) else as_text(value)
                instead = f"{key} is {shown}" if as_text(value) else "it is left out"
                found[key] = f"{key} = {self.given[key]}, which {fault}, so {instead}"
        return found

    @cached_property
    def whole(self) -> Dataset:
        """The dataset as it was chosen."""
        return common.chosen_dataset(self)

    @cached_property
    def drawn(self) -> Dataset:
        """After any subsample: the final list of bags, and quick to get."""
        return common.subsampled(self, self.whole)

    @cached_property
    def dataset(self) -> Dataset:
        """After any summary too: what the page computes on."""
        return common.summarised(self, self.drawn)

    @property
    def bags(self) -> Bags:
        return self.dataset.bags
