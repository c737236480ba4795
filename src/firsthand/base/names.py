"""What a name, a label or a tag may be."""

import re
import unicodedata
from collections.abc import Iterable

from firsthand.base.errors import SettingError

LONGEST_NAME = 200
# Exporters put a model's actions under a tier or a subject of this name, and importers leave those out.
PREDICTED_ACTION = "predicted action"
# They put each hand's time out of view on these tiers, or under this behaviour, which hold no actions or holds.
OUT_OF_VIEW = "out of view"
OUT_OF_VIEW_TIERS = {side: f"{side} hand {OUT_OF_VIEW}" for side in ("left", "right")}
# And the time that a person has checked on these, by track.
CHECKED = "checked"
CHECKED_TIERS = {"left": f"left hand {CHECKED}", "right": f"right hand {CHECKED}", "place": f"place {CHECKED}"}
NOT_IN_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


def clean_label(label: str, what: str = "label") -> str:
    """Return the label as `one_line` does, or raise SettingError if it is empty."""
    if not (cleaned := one_line(label, what)):
        raise SettingError(f"a {what} cannot be empty")
    return cleaned


def one_line(text: str, what: str) -> str:
    """Return the text with single spaces. Raise SettingError if it is too long, or could not be exported."""
    line = " ".join(text.split())
    if len(line) > LONGEST_NAME:
        raise SettingError(f"a {what} can have at most {LONGEST_NAME} characters")
    if NOT_IN_XML.search(line):
        raise SettingError(f"the {what} {line!r} holds a control character")
    return line


def name_key(text: str) -> str:
    """Return what two spellings of one name have in common: letter case, spacing and accent encoding aside."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


class Spellings:
    """Gives each label the spelling in which it was first met."""

    def __init__(self, known: Iterable[str] = ()) -> None:
        self._by_key: dict[str, str] = {}
        for label in known:
            self.of(label)

    def of(self, label: str) -> str:
        return self._by_key.setdefault(name_key(label), label)
