"""Stamps, by which an export says what the memory held, so that an import can tell what a person changed since."""

import hashlib
import re
from collections.abc import Iterable
from typing import NamedTuple

from firsthand.base.records import Action, Interaction, Visit

STAMP = re.compile(r"firsthand:(\d{1,18}):(left|right|place|action):(\d{1,18}):(\d{1,18})-(\d{1,18}):([0-9a-f]{8})")


class Stamp(NamedTuple):
    """The export has all the spans of a track that start from `first_ms` to `last_ms`, as of a correction."""

    recording: int
    track: str
    correction: int  # the id of the latest, or 0
    first_ms: int
    last_ms: int
    digest: str  # of those spans

    def __str__(self) -> str:
        return f"firsthand:{self.recording}:{self.track}:{self.correction}:{self.first_ms}-{self.last_ms}:{self.digest}"


def find_stamps(text: str) -> set[Stamp]:
    return {
        Stamp(int(recording), track, int(correction), int(first_ms), int(last_ms), digest)
        for recording, track, correction, first_ms, last_ms, digest in STAMP.findall(text)
    }


def start_ms(span: Interaction | Visit | Action) -> int:
    return round(1000 * span.start_s)


def owner_of(span: Interaction | Visit | Action) -> int:
    """Return the id of a span's object or place, or 0 for an action."""
    if isinstance(span, Action):
        return 0
    return span.object if isinstance(span, Interaction) else span.place


def digest_of(spans: Iterable[Interaction | Visit | Action]) -> str:
    """Return eight digits that change with the spans' ids, times and owners."""
    facts = sorted((span.id, start_ms(span), round(1000 * span.end_s), owner_of(span)) for span in spans)
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:8]
