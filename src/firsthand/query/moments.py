"""The moment of a memory from which something is anticipated."""

from collections.abc import Sequence

from firsthand.base.errors import InputError, SettingError
from firsthand.base.records import Recording
from firsthand.base.times import seconds
from firsthand.query.names import Reference, find_recording

LATE_S = 0.5  # a time this far past the end of a recording is taken for its end


def moment_of(
    recordings: Sequence[Recording], recording: Reference | None, at: float | str | None
) -> tuple[Recording, float]:
    """Return the recording that a user means, and the time in it in seconds. The default is the end of the latest."""
    if not recordings:
        raise InputError("the memory has no recordings")
    if recording is None and at is not None and len(recordings) > 1:
        raise SettingError("say which recording the time is in")
    chosen = recordings[-1] if recording is None else find_recording(recordings, recording)
    if at is None:
        return chosen, chosen.duration_s

    at_s = seconds(at) if isinstance(at, str) else float(at)
    if not 0 <= at_s <= chosen.duration_s + LATE_S:
        raise SettingError(f"{at_s:g} s is outside recording {chosen.id}, which lasts {chosen.duration_s:.1f} s")
    return chosen, min(at_s, chosen.duration_s)
