"""What a memory knew at one moment, whatever has been indexed since.

The stored spans of a recording were decided from all of it, so they would give the future away. The spans are
therefore found again from the observations up to the moment, and only then laid over the stored ones: for users'
corrections, and for the ids under which an answer is given.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from firsthand.base.records import Interaction
from firsthand.base.spans import overlap_s
from firsthand.corrections.matching import find_predecessor
from firsthand.corrections.overlaps import SpanIndex
from firsthand.corrections.users_work import read_users_work
from firsthand.fold.fold import Fold, FoldedSpan, OpenSpan
from firsthand.fold.hindsight.recording import settle
from firsthand.store.filing import KnownClusters
from firsthand.store.kinds import KINDS, OBJECTS, PLACES, Kind
from firsthand.store.past_spans import PastSpan, spans_ended_by
from firsthand.store.reader import Reader, observations_of, reading
from firsthand.store.spans import spans_of_recording
from firsthand.store.stored_span import StoredSpan

MOST_REMEMBERED = 3000  # interactions, and as many visits


class Past(NamedTuple):
    """The interactions and visits that were known at a moment, in order.

    An owner below 0 is an object or a place as it was told apart then. `stored_ids` has the memory's id for those that
    share time with one.
    """

    spans: Sequence[PastSpan]
    stored_ids: Mapping[tuple[Kind, int], int]

    def stored_id(self, kind: Kind, owner: int | None) -> int | None:
        """Return the id that an owner has in the memory now, if it has one."""
        return self.stored_ids.get((kind, owner)) if owner and owner < 0 else owner


def known_at(path: Path, recording: int, at_s: float) -> Past:
    """Return what was known at a time of a recording. The recordings before it count as over."""
    replay = Replay(path, recording)
    with reading(path) as reader:
        settings = reader.settings()
    observations = observations_of(path, recording, at_s)
    if settings.hindsight:
        found = map(_past_span, settle(recording, observations, at_s, settings, replay.galleries))
        spans = [span._replace(end_s=math.inf) if span.end_s >= at_s else span for span in found]
    else:
        fold = Fold(recording, settings, replay.galleries)
        spans = list(map(_past_span, fold.update(observations)))
        spans += [_unfinished_span(recording, span, span.owner) for span in fold.unfinished()]
    replay.add(recording, spans, at_s)
    return replay.past()


def known_as_it_happened(path: Path, least_holds: int) -> Past:
    """Return a whole memory's past, with at least its last `least_holds` holds as live video would have found them."""
    with reading(path) as reader:
        settings = reader.settings()
        recordings = reader.recordings()
        latest = spans_ended_by(reader, OBJECTS, recordings[-1].id, math.inf, least_holds)
    first = min((hold.recording for hold in latest), default=recordings[-1].id)
    replay = Replay(path, first)
    for recording in recordings:
        if recording.id >= first:
            fold = Fold(recording.id, settings, replay.galleries)
            found = fold.update(observations_of(path, recording.id, recording.duration_s))
            found += fold.finish(recording.duration_s)
            replay.add(recording.id, list(map(_past_span, found)), recording.duration_s)
    return replay.past()


class Replay:
    """Builds a past from the stored spans before `first_recording`, and from spans that were found again after."""

    def __init__(self, path: Path, first_recording: int) -> None:
        self._path = path
        with reading(path) as reader:
            clusters = KnownClusters(reader, before_recording=first_recording)
            self._spans = stored_past(reader, first_recording, 0.0)
            self._known_owners = {kind: clusters.owners(reader, kind) for kind in KINDS.values()}
            self._work = {kind: read_users_work(reader, kind) for kind in KINDS.values()}
        self.galleries = clusters.galleries
        # The time that each owner shares with each stored id.
        self._shared_s = defaultdict[tuple[Kind, int], dict[int, float]](lambda: defaultdict(float))

    def add(self, recording: int, found: Sequence[PastSpan], until_s: float) -> None:
        """Add what a fold with `galleries` found up to `until_s`. Each owner is still the fold's number."""
        for kind, work in self._work.items():
            with reading(self._path) as reader:
                stored = [span for span in spans_of_recording(reader, kind, recording) if span.start_s < until_s]
            drawn = [span for span in stored if span.id in work.drawn]
            for span in drawn:
                end_s = span.end_s if span.end_s < until_s else math.inf
                self._spans.append(PastSpan(recording, span.start_s, end_s, span.track, span.identity))

            # A span that a user took away loses its id, by which it is told from the others.
            removed = [replace(span, id=0) for span in work.removed[recording] if span.start_s < until_s]
            index = SpanIndex(replace(span, end_s=min(span.end_s, until_s)) for span in [*stored, *removed])
            for found_span in found:
                if kind is (PLACES if found_span.track == "place" else OBJECTS):
                    self._add_found(kind, found_span, index, until_s)

    def past(self) -> Past:
        stored_ids = {owner: max(shares, key=shares.__getitem__) for owner, shares in self._shared_s.items()}
        return Past(sorted(self._spans, key=_time_and_track), stored_ids)

    def _add_found(self, kind: Kind, span: PastSpan, stored: SpanIndex, until_s: float) -> None:
        work = self._work[kind]
        seen = StoredSpan(0, span.recording, span.track, span.start_s, min(span.end_s, until_s), 0, 0)  # type: ignore[arg-type]
        counterpart = find_predecessor(seen, stored)
        if counterpart and (not counterpart.id or counterpart.id in work.drawn):
            return
        owner = self._known_owners[kind].get(span.owner, -span.owner) if span.owner else None
        if counterpart and counterpart.identity in work.regrouped:
            owner = counterpart.identity
        elif counterpart and owner:
            self._shared_s[kind, owner][counterpart.identity] += overlap_s(seen, counterpart)
        self._spans.append(span._replace(owner=owner))


def stored_past(reader: Reader, recording: int, at_s: float) -> list[PastSpan]:
    """Return the latest stored interactions and visits that were over by then, in earlier recordings too."""
    return [span for kind in KINDS.values() for span in spans_ended_by(reader, kind, recording, at_s, MOST_REMEMBERED)]


def with_unfinished(
    ended: Iterable[PastSpan], recording: int, unfinished: Sequence[OpenSpan], owners: Mapping[str, Mapping[int, int]]
) -> Past:
    """Return the past of a live recording: the spans that are stored so far, and the fold's unfinished ones.

    `owners` has, under "object" and "place", the memory's id for each of the fold's clusters.
    """
    spans = [_unfinished_span(recording, span, owners[span.kind].get(span.owner or 0)) for span in unfinished]
    return Past(sorted([*ended, *spans], key=_time_and_track), {})


def _past_span(found: FoldedSpan) -> PastSpan:
    record, _ = found
    if isinstance(record, Interaction):
        return PastSpan(record.recording, record.start_s, record.end_s, record.hand, record.object)
    return PastSpan(record.recording, record.start_s, record.end_s, "place", record.place)


def _unfinished_span(recording: int, span: OpenSpan, owner: int | None) -> PastSpan:
    return PastSpan(recording, span.start_s, span.end_s if span.is_over else math.inf, span.track, owner)


def _time_and_track(span: PastSpan) -> tuple[int, float, float, str]:
    return span.recording, span.start_s, span.end_s, span.track
