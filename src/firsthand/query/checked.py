"""Which time of a timeline people have checked."""

from collections.abc import Sequence
from dataclasses import replace

from firsthand.base.geometry import SIDES
from firsthand.base.records import CODED_TRACKS, Action, Interaction, Visit
from firsthand.base.spans import TOUCHING_S, Interval, difference, intersection, length_s, total_s, union
from firsthand.query.timeline import Timeline, by_recording


def spans_on(timeline: Timeline, track: str) -> Sequence[Interaction | Visit | Action]:
    if track in SIDES:
        return [hold for hold in timeline.interactions if hold.hand == track]
    return timeline.visits if track == "place" else timeline.actions


def checked_on(timeline: Timeline, track: str) -> list[Interval]:
    """Return the time in which all of a track is checked, whether it is empty or not. Give it one recording."""
    spans = spans_on(timeline, track)
    stretches = [time for time in timeline.checked_time if time.track == track]
    checked = union([*stretches, *(span for span in spans if span.checked)])
    unchecked = union(span for span in spans if not span.checked)
    return [part for time in checked for part in difference(time, unchecked) if length_s(part) > TOUCHING_S]


def checked_for_both_hands(timeline: Timeline) -> list[Interval]:
    """Return the time of one recording in which both hands are checked."""
    return intersection(checked_on(timeline, "left"), checked_on(timeline, "right"))


def checked_s(timeline: Timeline) -> float:
    """Return how long both hands are checked, over all recordings."""
    return sum(total_s(checked_for_both_hands(own)) for own in by_recording(timeline))


def with_unchecked_time_unseen(timeline: Timeline) -> Timeline:
    """Return the timeline with a gap wherever no track is checked, so that figures leave that time out."""
    recordings = []
    for own in by_recording(timeline):
        (recording,) = own.recordings
        checked = union(time for track in CODED_TRACKS for time in checked_on(own, track))
        unchecked = difference(Interval(0.0, recording.duration_s), checked)
        gaps = union([*unchecked, *(Interval(*gap) for gap in recording.gaps)])
        recordings.append(replace(recording, gaps=tuple(gaps)))
    return replace(timeline, recordings=recordings)
