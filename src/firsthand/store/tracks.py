"""The spans of one track of a recording, whichever table they are in."""

from collections.abc import Sequence

from firsthand.base.records import Action, Interaction, Visit
from firsthand.store.reader import Reader


def read_track(reader: Reader, recording: int, track: str) -> Sequence[Interaction | Visit | Action]:
    """Return the spans in order of start. Interactions come without boxes."""
    if track == "action":
        return reader.actions(recording=recording)
    if track == "place":
        return reader.visits(recording=recording)
    return reader.interactions(recording=recording, hand=track, with_boxes=False)
