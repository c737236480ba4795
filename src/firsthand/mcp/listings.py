"""The rows in which an assistant is told what a memory holds."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import cached_property
from typing import Any, Literal

from firsthand.base.records import Object, Place, Recording
from firsthand.base.spans import covered_s, grouped
from firsthand.mcp.pages import page_of
from firsthand.query.summary import ObjectUse, PlaceUse, Summary, summarise
from firsthand.query.timeline import Timeline

ListName = Literal["recordings", "objects", "places", "actions"]
GUESSES_LISTED = 3


class Listings:
    """The recordings of a timeline in order, and its objects, places and actions with the most used first."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline

    def page(self, name: ListName, offset: int, limit: int) -> dict[str, Any]:
        timeline = self._timeline
        if name == "recordings":
            return page_of(timeline.recordings, _recording_row, offset, limit)
        if name == "objects":
            return _page_of_uses(self._summary.objects, timeline.objects, offset, limit)
        if name == "places":
            return _page_of_uses(self._summary.places, timeline.places, offset, limit)
        rows: list[dict[str, Any]] = [
            {"label": label, "predicted": predicted, "times": len(actions), "seconds": covered_s(actions)}
            for (label, predicted), actions in grouped(timeline.actions, lambda own: (own.label, own.predicted)).items()
        ]
        return page_of(sorted(rows, key=lambda row: -row["seconds"]), dict, offset, limit)

    @cached_property
    def _summary(self) -> Summary:
        return summarise(self._timeline)


def _recording_row(recording: Recording) -> dict[str, Any]:
    """The files' folders are left out: they say more about the user than about the recording."""
    row = recording.plain()
    del row["files"]
    return row | {"name": recording.name}


def _page_of_uses(
    uses: Sequence[ObjectUse | PlaceUse], identities: Sequence[Object | Place], offset: int, limit: int
) -> dict[str, Any]:
    by_id = {identity.id: identity for identity in identities}

    def as_row(use: ObjectUse | PlaceUse) -> dict[str, Any]:
        identity = by_id[use.id]
        if identity.name:
            return asdict(use)
        guesses = [asdict(guess) for guess in identity.guesses[:GUESSES_LISTED]]
        return asdict(use) | {"guessed_label": identity.guessed_label, "guesses": guesses or None}

    return page_of(uses, as_row, offset, limit)
