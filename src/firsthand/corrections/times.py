"""The times that a user may give a span."""

from firsthand.base.errors import SettingError
from firsthand.base.records import Recording
from firsthand.base.times import checked_seconds

SHORTEST_S = 0.05
# A player's clock, or a rounded time, may run this far past the end.
LATE_END_S = 0.5
# A grasp or release that a user puts this near the edge of the picture's time counts as cut off.
NEAR_EDGE_S = 0.1


def checked_times(recording: Recording, start_s: float, end_s: float) -> tuple[float, float]:
    """Return the times as they are stored, or raise SettingError if they are no span of the recording."""
    length_s = recording.duration_s
    start_s = checked_seconds(start_s)
    end_s = checked_seconds(end_s)
    if not (start_s >= 0 and end_s <= length_s + LATE_END_S):
        raise SettingError(f"{start_s:g} to {end_s:g} s is outside the recording's {length_s:.1f} s")
    if not min(end_s, length_s) - start_s >= SHORTEST_S:
        raise SettingError(f"the end ({end_s:g} s) must be after the start ({start_s:g} s)")
    return float(start_s), float(min(end_s, length_s))


def has_picture_around(recording: Recording, time_s: float) -> bool:
    """Return whether the recording shows the moments just before and just after a time."""
    if not NEAR_EDGE_S <= time_s <= recording.duration_s - NEAR_EDGE_S:
        return False
    return not any(start_s - NEAR_EDGE_S < time_s < end_s + NEAR_EDGE_S for start_s, end_s in recording.gaps)
