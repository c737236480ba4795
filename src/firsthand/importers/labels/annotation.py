"""A labelled span as another tool's file states it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from firsthand.base.errors import InputError, SettingError
from firsthand.base.names import CHECKED_TIERS, OUT_OF_VIEW_TIERS
from firsthand.importers.labels.times import Time

# The tiers of firsthand's own exports. A second tier of a kind has a number.
ACTION_TIER = "action"
OTHER_OWN_TIERS = ("left hand", "right hand", "place", "file", *OUT_OF_VIEW_TIERS.values(), *CHECKED_TIERS.values())


class PlayedFile(NamedTuple):
    name: str
    duration_s: float | None = None


class VideoReference(NamedTuple):
    """All that a file says of an annotation's video."""

    names: tuple[str, ...] = ()  # file names or paths
    number: str = ""  # a recording's id, which counts only if there is no name
    observation: str = ""  # the name of the session, which may or may not be the video's
    hints: tuple[str, ...] = ()  # a participant or a folder, which tell videos of one name apart
    playlist: tuple[PlayedFile, ...] = ()  # files that were played in turn; times run on through them
    from_recording: bool = False  # times count from the start of the recording, and not of the named file


@dataclass(frozen=True, slots=True)
class Annotation:
    where: str  # the file and the place in it, for messages
    video: VideoReference
    start: Time
    end: Time
    label: str
    tier: str = ""  # only one of a file's tiers has the actions
    groups: tuple[str, ...] = ()  # category, subject or coder; one has to be chosen only if they overlap
    track: str = ""  # a table's own word for the hand or the place
    fps: float | None = None  # where the file states it
    may_be_predicted: bool = False  # it is from an export that did not mark predictions


def own_tier(name: str) -> str:
    """Return a tier's name as firsthand's own are spelled, without its number."""
    return re.sub(r" \d+$", "", name.casefold().replace("_", " "))


@contextmanager
def located(where: str) -> Iterator[None]:
    """Turn a wrong value into an InputError that says where it stands."""
    try:
        yield
    except SettingError as error:
        raise InputError(f"{where}: {error}") from None
