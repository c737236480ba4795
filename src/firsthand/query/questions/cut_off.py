"""Saying why the start or the end of a hold was not seen."""

from firsthand.base.records import Recording
from firsthand.fold.coverage import IN_VIEW_S
from firsthand.store.bare_spans import BareSpan

# A hold that is cut off this near to a recording's edge, or to a gap, was cut off by it.
NEAR_S = IN_VIEW_S


def start_note(recording: Recording, hold: BareSpan) -> str | None:
    """Return what is known in place of the pick-up, or None if that was seen."""
    if hold.start_seen:
        return None
    if hold.start_s <= NEAR_S:
        return f"already in the {hold.hand} hand when the recording began"
    if any(abs(hold.start_s - gap_end_s) <= NEAR_S for _, gap_end_s in recording.gaps):
        return f"already in the {hold.hand} hand after a gap in the recording"
    return f"already in the {hold.hand} hand when that came into view"


def end_note(recording: Recording, hold: BareSpan) -> str | None:
    """Return what is known in place of the put-down, or None if that was seen."""
    if hold.end_seen:
        return None
    if hold.end_s >= recording.duration_s - NEAR_S:
        cause = "when the recording ended" if recording.complete else "where the indexed video ends"
        return f"still in the {hold.hand} hand {cause}"
    if any(abs(hold.end_s - gap_start_s) <= NEAR_S for gap_start_s, _ in recording.gaps):
        return f"still in the {hold.hand} hand when a gap in the recording began"
    return f"last seen in the {hold.hand} hand, which then left the view"
