"""The interactions and visits that were over at a moment, from which the next object is anticipated."""

from typing import NamedTuple

from firsthand.store.kinds import Kind
from firsthand.store.reader import Reader


class PastSpan(NamedTuple):
    """An interaction or a visit, as it was known at some moment."""

    recording: int
    start_s: float
    end_s: float  # infinite while it goes on
    track: str  # left, right or place
    owner: int | None  # its object or place, or None for one that the memory does not have yet


def spans_ended_by(reader: Reader, kind: Kind, recording: int, at_s: float, most: int) -> list[PastSpan]:
    """Return the `most` latest spans that were over at a time of a recording, the latest first.

    Those of the recordings that were indexed before it count as over.
    """
    query = f"""SELECT recording, start_s, end_s, {kind.track}, {kind.identity} FROM {kind.spans}
                WHERE (recording, start_s) < (?1, ?2) AND (recording < ?1 OR end_s <= ?2)
                ORDER BY recording DESC, start_s DESC LIMIT ?3"""
    return list(map(PastSpan._make, reader.execute(query, (recording, at_s, most))))
