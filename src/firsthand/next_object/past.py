"""What a memory knew at one moment, whatever has been indexed since."""

import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from firsthand.base.records import Interaction
from firsthand.fold.fold import Fold, OpenSpan
from firsthand.store.filing import KnownClusters
from firsthand.store.kinds import KINDS
from firsthand.store.past_spans import PastSpan, spans_ended_by
from firsthand.store.reader import Reader, observations_of, reading

MOST_REMEMBERED = 3000  # interactions, and as many visits


def known_at(path: Path, recording: int, at_s: float) -> list[PastSpan]:
    """Return the interactions and visits that were known at a time of a recording, in order.

    The fold is run again up to then. A stored hold has its object from all of its frames, so for one that was still
    going on the stored object would give the future away.
    """
    with reading(path) as reader:
        settings = reader.settings()
        clusters = KnownClusters(reader, before_recording=recording)
        stored = stored_past(reader, recording, at_s)
        owners = {name: clusters.owners(reader, kind) for name, kind in KINDS.items()}

    # A stored span that the fold finds again tells which of the memory's ids belongs to the fold's cluster.
    not_found_again = {_time_and_track(span): span.owner for span in stored}
    fold = Fold(recording, settings, clusters.galleries)
    last_sample_s = 0.0
    for observation in observations_of(path, recording, at_s):
        last_sample_s = observation.time_s
        for found, _ in fold.update([observation]):
            if isinstance(found, Interaction):
                if object := not_found_again.pop((recording, found.start_s, found.end_s, found.hand), None):
                    owners["object"][found.object] = object
            elif place := not_found_again.pop((recording, found.start_s, found.end_s, "place"), None):
                owners["place"][found.place] = place

    # What the fold has not given by now is a user's correction, or so recent that only later frames confirmed it.
    confirmed_until_s = last_sample_s - settings.start_window_s - settings.rival_s

    def was_known(span: PastSpan) -> bool:
        is_found_again = _time_and_track(span) not in not_found_again
        return span.recording < recording or is_found_again or span.end_s <= confirmed_until_s

    return with_unfinished(filter(was_known, stored), recording, fold.unfinished(), owners)


def stored_past(reader: Reader, recording: int, at_s: float) -> list[PastSpan]:
    """Return the latest interactions and visits that were over by then, those of earlier recordings included."""
    return [span for kind in KINDS.values() for span in spans_ended_by(reader, kind, recording, at_s, MOST_REMEMBERED)]


def with_unfinished(
    ended: Iterable[PastSpan], recording: int, unfinished: Sequence[OpenSpan], owners: Mapping[str, Mapping[int, int]]
) -> list[PastSpan]:
    """Return the ended spans and a fold's unfinished ones, in order. Where two overlap, the unfinished one stays.

    `owners` has, under "object" and "place", the memory's id for each of the fold's clusters.
    """

    def is_replaced(span: PastSpan) -> bool:
        if span.recording < recording:
            return False
        return any(
            other.track == span.track and other.start_s < span.end_s and span.start_s < other.end_s
            for other in unfinished
        )

    past = [span for span in ended if not is_replaced(span)]
    for open_span in unfinished:
        end_s = open_span.end_s if open_span.is_over else math.inf
        owner = owners[open_span.kind].get(open_span.owner or 0)
        past.append(PastSpan(recording, open_span.start_s, end_s, open_span.track, owner))
    return sorted(past, key=_time_and_track)


def _time_and_track(span: PastSpan) -> tuple[int, float, float, str]:
    return span.recording, span.start_s, span.end_s, span.track
