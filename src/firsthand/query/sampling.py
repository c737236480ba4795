"""Drawing a random sample of a memory's time for a person to check."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass

from firsthand.base.errors import SettingError
from firsthand.base.geometry import SIDES
from firsthand.base.spans import Interval, difference, intersection, overlap_s, total_s, union
from firsthand.query.checked import checked_for_both_hands
from firsthand.query.timeline import Timeline, by_recording
from firsthand.store.sample import WHOLE, SampledTime

SHORTEST_WINDOW_S = 1.0
UNCHECKED_SLACK_S = 0.1  # what a person's marks may miss of a window


@dataclass(frozen=True)
class SampleWindow:
    """A time that was drawn for checking. It is `checked` once both hands are, throughout."""

    recording: int
    start_s: float
    end_s: float
    checked: bool


def draw_sample(timeline: Timeline, count: int, window_s: float, seed: int) -> list[SampledTime]:
    """Divide the recordings into windows, and draw `count` of those with a picture, or all if there are fewer."""
    if count < 1 or not SHORTEST_WINDOW_S <= window_s < math.inf:
        raise SettingError(f"a sample needs at least one window, of at least {SHORTEST_WINDOW_S:g} s")
    sample = []
    windows = []
    for own in by_recording(timeline):
        (recording,) = own.recordings
        whole = Interval(0.0, recording.duration_s)
        starts_s = [number * window_s for number in range(math.ceil(recording.duration_s / window_s))]
        tiles = [Interval(start_s, min(start_s + window_s, recording.duration_s)) for start_s in starts_s]
        gaps = _gaps(own)
        seen_tiles = [tile for tile in tiles if difference(tile, gaps)]
        windows += [(own, tile) for tile in seen_tiles]
        sums = sums_of(own, whole) | {"windows": len(seen_tiles), "seen_s": total_s(difference(whole, gaps))}
        sample.append(SampledTime(WHOLE, recording.id, *whole, sums))
    if not windows:
        raise SettingError("the memory has no video to draw a sample from")
    drawn = random.Random(seed).sample(windows, min(count, len(windows)))
    for position, (own, window) in enumerate(drawn, 1):
        sample.append(SampledTime(position, own.recordings[0].id, *window, sums_of(own, window)))
    return sample


def sample_windows(timeline: Timeline, sample: Sequence[SampledTime]) -> list[tuple[SampledTime, SampleWindow]]:
    """Return the windows in the timeline's recordings, in the order in which they were drawn."""
    drawn_from = {time.recording for time in sample if time.position == WHOLE}
    own_timelines = [own for own in by_recording(timeline) if own.recordings[0].id in drawn_from]
    checked = {own.recordings[0].id: checked_for_both_hands(own) for own in own_timelines}
    windows = []
    for time in sample:
        if time.position != WHOLE and time.recording in checked:
            is_checked = total_s(difference(time, checked[time.recording])) <= UNCHECKED_SLACK_S
            windows.append((time, SampleWindow(time.recording, time.start_s, time.end_s, is_checked)))
    return windows


def sums_of(timeline: Timeline, time: Interval) -> dict[str, float]:
    """Return sums over the holds in a time of one recording. Those of adjoining times add up.

    For each hand: the seconds of holding, the number of holds that start, and the seconds with each hold counted.
    """
    seen = difference(time, _gaps(timeline))
    sums = {}
    busy = []
    for side in SIDES:
        holds = [hold for hold in timeline.interactions if hold.hand == side and overlap_s(hold, time)]
        busy.append(intersection(union(holds), seen))
        sums[f"{side} time_s"] = total_s(busy[-1])
        sums[f"{side} count"] = sum(hold.start_s >= time.start_s for hold in holds)
        sums[f"{side} summed_s"] = sum(overlap_s(hold, time) for hold in holds)
    sums["both time_s"] = total_s(intersection(*busy))
    return sums


def _gaps(timeline: Timeline) -> list[Interval]:
    return [Interval(*gap) for gap in timeline.recordings[0].gaps]
