"""Finding objects, places and recordings by what a user calls them."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from pathlib import PurePosixPath

from firsthand.base.errors import SettingError
from firsthand.base.geometry import SIDES, Side
from firsthand.base.names import clean_label, one_line
from firsthand.base.records import Recording
from firsthand.store.kinds import Kind
from firsthand.store.reader import Reader

Reference = int | str
NEAREST = 5


def find(reader: Reader, kind: Kind, reference: Reference) -> int:
    """The id for an id, for "object 4", or for a name in any letter case."""
    text = _folded(str(reference))
    names = reader.names(kind)
    ids = [id for id, name in names.items() if _folded(name) == text]
    if not ids and (number := text.removeprefix(f"{kind.identity} ")).isdecimal():
        ids = [id for id, _ in reader.identities(kind, "id = ?", [number])]
        if not ids:
            raise SettingError(f"there is no {kind.identity} {number}")
    if len(ids) > 1:
        listed = ", ".join(map(str, ids))
        raise SettingError(f"the {kind.identities} {listed} are all called {reference!r}; give an id, or merge them")
    if not ids:
        hint = nearest(text, names.values()) or f"no {kind.identity} has a name yet"
        raise SettingError(f"no {kind.identity} is called {reference!r}; {hint}")
    return ids[0]


def label_of(reader: Reader, kind: Kind, id: int) -> str:
    (name,) = reader.execute(f"SELECT name FROM {kind.identities} WHERE id = ?", (id,)).fetchone() or (None,)
    return name or f"{kind.identity} {id}"


def find_recording(recordings: Sequence[Recording], reference: Reference) -> Recording:
    """By id, or by the name of any of its files."""
    found = [one for one in recordings if str(one.id) == str(reference).strip()]
    if not found and not isinstance(reference, int):
        name = plain_path(str(reference))
        found = [one for one in recordings if any(name in file_names(file) for file in one.files)]
    if len(found) > 1:
        raise SettingError(f"{reference!r} fits recordings {', '.join(str(one.id) for one in found)}; give an id")
    if not found:
        hint = nearest(str(reference), (f"{one.name} ({one.id})" for one in recordings)) or "the memory has none"
        raise SettingError(f"there is no recording {reference!r}; {hint}")
    return found[0]


def file_names(path: str) -> list[str]:
    """Each ending of the path, and the bare name, as `plain_path` gives them."""
    plain = PurePosixPath(plain_path(path))
    return [*(str(PurePosixPath(*plain.parts[first:])) for first in range(len(plain.parts))), plain.stem]


def plain_path(name: str) -> str:
    return name.casefold().replace("\\", "/").removeprefix("./")


def nearest(text: str, known: Iterable[str]) -> str:
    spelled = {_folded(one): one for one in known}
    containing = [one for one in spelled if _folded(text) in one]
    close = list(dict.fromkeys(containing + get_close_matches(_folded(text), spelled, NEAREST, cutoff=0)))[:NEAREST]
    return (
        f"the nearest {'are' if close[1:] else 'is'} {', '.join(repr(spelled[one]) for one in close)}" if close else ""
    )


def clean_name(name: str | None) -> str | None:
    if (cleaned := one_line(name or "", "name")).isdecimal():
        raise SettingError(f"the name {cleaned!r} would be taken for an id; add a word to it")
    return cleaned or None


def clean_tags(tags: str | Iterable[str]) -> list[str]:
    return [clean_label(tag, "tag") for tag in ([tags] if isinstance(tags, str) else tags)]


def find_label(reader: Reader, label: str) -> str:
    """An action's label as the memory spells it."""
    known = {_folded(one): one for one in reader.action_labels()}
    if _folded(label) not in known:
        raise SettingError(f"no action is called {label!r}; {nearest(label, known.values()) or 'the memory has none'}")
    return known[_folded(label)]


def has_tag(recording: Recording, tag: str) -> bool:
    """ "P01" finds "participant=P01" too."""
    return any(_folded(tag) in (own, own.partition("=")[2].strip()) for own in map(_folded, recording.tags))


def checked_hand(hand: Side | None) -> Side | None:
    if hand not in (None, *SIDES):
        raise SettingError(f"hand must be 'left' or 'right', not {hand!r}")
    return hand


def _folded(text: str) -> str:
    return " ".join(text.casefold().split())
