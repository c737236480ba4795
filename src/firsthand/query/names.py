"""Finding objects, places, actions and recordings by what a user calls them."""

import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from pathlib import PurePosixPath

from firsthand.base.errors import SettingError
from firsthand.base.geometry import SIDES, Side
from firsthand.base.names import clean_label, name_key, one_line
from firsthand.base.records import CODED_TRACKS, CodedTrack, Recording
from firsthand.store.bare_spans import owner_with_number
from firsthand.store.identities import name_of
from firsthand.store.kinds import Kind
from firsthand.store.reader import Reader

Reference = int | str  # an id or a name
MOST_HINTS = 5


def find(reader: Reader, kind: Kind, reference: Reference) -> int:
    """Return the id of the object or place that is given by its id, as "object 4", or by name in any letter case.

    A guess is taken only as it is shown, with its mark: "mug?", or "mug? (object 4)".
    """
    ids = find_all(reader, kind, reference)
    if len(ids) > 1:
        listed = ", ".join(map(str, ids))
        raise SettingError(f"the {kind.identities} {listed} are all called {reference!r}; give an id, or merge them")
    return ids[0]


def find_all(reader: Reader, kind: Kind, reference: Reference) -> list[int]:
    """Return the ids that a reference means, as `find` does. Several may have one name."""
    key = name_key(str(reference))
    names = reader.names(kind)
    ids = [id for id, name in names.items() if name_key(name) == key]
    if ids:
        return ids

    guessed = {name_key(label): id for id, label in reader.guessed_labels(kind).items()}
    if key in guessed:
        return [guessed[key]]

    exported_guess = re.fullmatch(rf".*\?.* \({kind.identity} (\d+)\)", key)
    digits = exported_guess[1] if exported_guess else key.removeprefix(f"{kind.identity} ")
    if not digits.isdecimal():
        hint = nearest(key, [*names.values(), *guessed]) or f"no {kind.identity} has a name yet"
        raise SettingError(f"no {kind.identity} is called {reference!r}; {hint}")
    id = owner_with_number(reader, kind, digits)
    if id is None:
        raise SettingError(f"there is no {kind.identity} {digits}")
    return [id]


def label_of(reader: Reader, kind: Kind, id: int) -> str:
    """Return the name of an object or a place or, if it has none, such as "mug?" or "object 4"."""
    return name_of(reader, kind, id) or reader.guessed_labels(kind).get(id) or f"{kind.identity} {id}"


def find_label(reader: Reader, label: str) -> str:
    """Return an action's label as the memory spells it."""
    spellings = {name_key(known): known for known in reader.action_labels()}
    if name_key(label) not in spellings:
        hint = nearest(label, spellings.values()) or "the memory has none"
        raise SettingError(f"no action is called {label!r}; {hint}")
    return spellings[name_key(label)]


def find_recording(recordings: Sequence[Recording], reference: Reference) -> Recording:
    """Return the recording that is given by its id, or by the name of any of its files."""
    found = [recording for recording in recordings if str(recording.id) == str(reference).strip()]
    if not found and not isinstance(reference, int):
        name = plain_path(str(reference))
        found = [recording for recording in recordings if _has_file(recording, name)]
    if len(found) > 1:
        listed = ", ".join(str(recording.id) for recording in found)
        raise SettingError(f"{reference!r} fits recordings {listed}; give an id")
    if not found:
        known = [f"{recording.name} ({recording.id})" for recording in recordings]
        hint = nearest(str(reference), known) or "the memory has none"
        raise SettingError(f"there is no recording {reference!r}; {hint}")
    return found[0]


def _has_file(recording: Recording, name: str) -> bool:
    return any(name in file_names(file) for file in recording.files)


def file_names(path: str) -> list[str]:
    """Return all that a file may be called: each ending of its plain path, and its name without the suffix."""
    plain = PurePosixPath(plain_path(path))
    endings = [str(PurePosixPath(*plain.parts[first:])) for first in range(len(plain.parts))]
    return [*endings, plain.stem]


def plain_path(name: str) -> str:
    """Return a path in lower case with forward slashes, so that those of different systems can be compared."""
    return name.casefold().replace("\\", "/").removeprefix("./")


def has_tag(recording: Recording, wanted: str) -> bool:
    """Return whether a recording has a tag, in any letter case. "P01" finds "participant=P01" too."""
    for tag in map(name_key, recording.tags):
        _, _, value = tag.partition("=")
        if name_key(wanted) in (tag, value.strip()):
            return True
    return False


def nearest(text: str, known: Iterable[str]) -> str:
    """Return a hint for an error message that lists the known names most like the text, or "" if there are none."""
    key = name_key(text)
    spellings = {name_key(name): name for name in known}
    containing = [known_key for known_key in spellings if key in known_key]
    similar = get_close_matches(key, spellings, MOST_HINTS, cutoff=0)
    closest = list(dict.fromkeys(containing + similar))[:MOST_HINTS]
    if not closest:
        return ""
    verb = "are" if len(closest) > 1 else "is"
    listed = ", ".join(repr(spellings[close_key]) for close_key in closest)
    return f"the nearest {verb} {listed}"


def clean_name(name: str | None) -> str | None:
    """Return a name for an object or a place as it is stored, or None for a blank one."""
    cleaned = one_line(name or "", "name")
    if cleaned.isdecimal():
        raise SettingError(f"the name {cleaned!r} would be taken for an id; add a word to it")
    return cleaned or None


def clean_coder(coder: str | None) -> str | None:
    """Return a coder's name as it is stored, or None for a blank one."""
    return one_line(coder or "", "coder's name") or None


def find_tracks(tracks: str | Sequence[str] | None) -> list[CodedTrack]:
    """Return the tracks that are named, or else all."""
    if tracks is None:
        return list(CODED_TRACKS)
    names = [tracks] if isinstance(tracks, str) else tracks
    if not names or not set(names) <= set(CODED_TRACKS):
        raise SettingError(f"the tracks are {', '.join(CODED_TRACKS)}, and not {tracks!r}")
    return [track for track in CODED_TRACKS if track in names]


def clean_tags(tags: str | Iterable[str]) -> list[str]:
    """Return one tag, or several, as they are stored."""
    if isinstance(tags, str):
        tags = [tags]
    return [clean_label(tag, "tag") for tag in tags]


def checked_hand(hand: Side | None) -> Side | None:
    if hand not in (None, *SIDES):
        raise SettingError(f"hand must be 'left' or 'right', not {hand!r}")
    return hand
