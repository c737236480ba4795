"""Which object or place a label in a file stands for."""

import re
from collections.abc import Iterable, Mapping

from firsthand.base.names import name_key
from firsthand.store.kinds import Kind

# BORIS has a use for these, so an export to it has spaces in their place.
LOST_IN_EXPORT = re.compile(r"[(|),`~]")


class KnownLabels:
    """The labels that an export may give a memory's objects, or its places."""

    def __init__(self, kind: Kind, names: Iterable[tuple[int, str | None]], guesses: Mapping[int, str]) -> None:
        self.names = dict(names)
        # Such as "object 4" or "mug? (object 4)", which has no brackets in BORIS, or else a namesake's "mug #4".
        self._numbered = re.compile(rf"(?i)(?:.*\? \(?)?{kind.identity} (\d{{1,18}})\)?|.* #(\d{{1,18}})")
        self._by_key: dict[str, int] = {}
        for labels in (self.names, guesses):
            for id, label in labels.items():
                if label:
                    self._by_key.setdefault(name_key(_plain(label)), id)

    def is_label_of(self, label: str, identity: int) -> bool:
        """Return whether a label is one that an export could have given this object or place."""
        if self._number_in(label) == identity and not self.is_name(label):
            return True
        if name := self.names.get(identity):
            return is_same_label(label, name)
        # Guesses change, so any that is not another thing's may have been this one's.
        return not self.is_name(label) and self.find(label) in (None, identity)

    def is_name(self, label: str) -> bool:
        """Return whether a label is a name, and not a number such as "object 4" or a guess such as "mug?"."""
        numbered = self._numbered.fullmatch(label)
        is_guess = _without_number(label).endswith("?")
        return bool(label) and not is_guess and not (numbered and numbered[1]) and not label.isdecimal()

    def find(self, label: str) -> int | None:
        """Return the object or place that a label stands for, or None if it is new."""
        number = self._number_in(label)
        if number in self.names and (not self.is_name(label) or is_same_label(label, self.names[number] or "")):
            return number
        return self._by_key.get(name_key(_plain(label)))

    def _number_in(self, label: str) -> int | None:
        numbered = self._numbered.fullmatch(label)
        if numbered:
            return int(numbered[1] or numbered[2])
        return int(label) if label.isdecimal() and len(label) <= 18 else None


def is_same_label(exported: str, name: str) -> bool:
    """Return whether a label is a name as an export spells it. Namesakes get their id, as in "mug #4"."""
    return _plain(name) in (_plain(exported), _plain(_without_number(exported)))


def _without_number(label: str) -> str:
    return re.sub(r" #\d+$", "", label)


def _plain(label: str) -> str:
    return " ".join(LOST_IN_EXPORT.sub(" ", label).split()).removesuffix("_")
