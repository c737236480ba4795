"""The times of interactions and visits, which questions read from the indexes without touching the rows."""

import json
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from firsthand.base.geometry import Side
from firsthand.store.kinds import OBJECTS, PLACES, Kind
from firsthand.store.reader import Reader

_IN_RECORDINGS = "recording IN (SELECT value FROM json_each(?))"
# The plus keeps SQLite on the index by time.
_OTHER_OBJECT = "recording = ? AND hand = ? AND +object NOT IN (SELECT value FROM json_each(?))"


class BareSpan(NamedTuple):
    """An interaction or a visit, without its boxes and features. These sort by recording and time."""

    recording: int
    start_s: float
    end_s: float
    id: int = 0  # 0, here and for the owner, where it is only a time
    owner: int = 0  # its object or place
    hand: Side | None = None
    start_seen: bool = True  # these two are 0 or 1 as they come from the file
    end_seen: bool = True
    confidence: float = 1.0

    def within(self, other: "BareSpan") -> "BareSpan":
        """Return this span, cut to the time that it shares with another."""
        return self._replace(start_s=max(self.start_s, other.start_s), end_s=min(self.end_s, other.end_s))


def all_spans(reader: Reader, kind: Kind) -> list[BareSpan]:
    return _select(reader, kind, "1", [])


def spans_of_owner(reader: Reader, kind: Kind, owner: int | None) -> list[BareSpan]:
    return _select(reader, kind, f"{kind.identity} = ?", [owner])


def spans_in_recordings(reader: Reader, kind: Kind, recordings: Iterable[int]) -> list[BareSpan]:
    return _select(reader, kind, _IN_RECORDINGS, [json.dumps(list(recordings))])


def owners_in_recordings(reader: Reader, kind: Kind, recordings: Iterable[int]) -> set[int]:
    """Return the ids of the objects, or the places, that occur in any of the recordings."""
    query = f"SELECT DISTINCT {kind.identity} FROM {kind.spans} WHERE {_IN_RECORDINGS}"
    return {owner for (owner,) in reader.execute(query, [json.dumps(list(recordings))])}


def owner_with_number(reader: Reader, kind: Kind, digits: str) -> int | None:
    """Return the id that the digits spell, or None if no object or place with a span has it."""
    identities = reader.identities(kind, "id = ?", [digits])  # as text, since it may be too large for an integer
    return identities[0][0] if identities else None


def longest_first(reader: Reader, kind: Kind, owner: int) -> list[int]:
    """Return the ids of an object's interactions, or of a place's visits, the longest first."""
    query = f"SELECT id FROM {kind.spans} WHERE {kind.identity} = ? ORDER BY start_s - end_s, id"
    return [id for (id,) in reader.execute(query, [str(owner)])]


def longest_interaction_s(reader: Reader) -> float:
    """Return the length of the longest interaction. It bounds how far back the searches below must read."""
    return reader.execute("SELECT coalesce(max(end_s - start_s), 0) FROM interactions").fetchone()[0]


def interactions_during(reader: Reader, span: BareSpan, longest_s: float) -> list[BareSpan]:
    """Return the interactions that overlap a span, in order of start."""
    where = "recording = ?1 AND start_s >= ?2 - ?4 AND start_s < ?3 AND end_s > ?2 ORDER BY start_s"
    return _select(reader, OBJECTS, where, [span.recording, span.start_s, span.end_s, longest_s])


def visits_during(reader: Reader, span: BareSpan) -> list[BareSpan]:
    """Return the visits that overlap a span, in order."""
    # Visits do not overlap, so none before the last that has begun can reach into the span.
    last_begun = "SELECT coalesce(max(start_s), 0) FROM visits WHERE recording = ?1 AND start_s <= ?2"
    where = f"recording = ?1 AND start_s >= ({last_begun}) AND start_s < ?3 AND end_s > ?2 ORDER BY start_s"
    return _select(reader, PLACES, where, [span.recording, span.start_s, span.end_s])


def next_with_other_object(reader: Reader, hold: BareSpan, hand: Side | None, own: Collection[int]) -> BareSpan | None:
    """Return the hand's first interaction that both starts and ends after `hold`, with an id that is not its `own`."""
    where = f"{_OTHER_OBJECT} AND start_s > ? AND end_s > ? ORDER BY start_s, end_s"
    return _first_interaction(reader, where, [hold.recording, hand, json.dumps(list(own)), hold.start_s, hold.end_s])


def previous_with_other_object(
    reader: Reader, hold: BareSpan, hand: Side | None, own: Collection[int], longest_s: float
) -> BareSpan | None:
    """Return the hand's last interaction to end, of those with another object that start and end before `hold`."""
    earlier = f"{_OTHER_OBJECT} AND start_s < ? AND end_s < ?"
    values = [hold.recording, hand, json.dumps(list(own)), hold.start_s, hold.end_s]
    last_begun = _first_interaction(reader, f"{earlier} ORDER BY start_s DESC", values)
    if last_begun is None:
        return None
    # The index is by start. Whatever ends later than that one began at most the longest hold before it.
    where = f"{earlier} AND start_s >= ? ORDER BY end_s DESC, start_s DESC"
    return _first_interaction(reader, where, [*values, last_begun.start_s - longest_s])


def _first_interaction(reader: Reader, where: str, values: Sequence[object]) -> BareSpan | None:
    interactions = _select(reader, OBJECTS, f"{where} LIMIT 1", values)
    return interactions[0] if interactions else None


def _select(reader: Reader, kind: Kind, where: str, values: Sequence[object]) -> list[BareSpan]:
    hold_columns = "hand, start_seen, end_seen, confidence" if kind is OBJECTS else "NULL, 1, 1, 1.0"
    columns = f"recording, start_s, end_s, id, {kind.identity}, {hold_columns}"
    rows = reader.execute(f"SELECT {columns} FROM {kind.spans} WHERE {where}", values)
    return list(map(BareSpan._make, rows))
