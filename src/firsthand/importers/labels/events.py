"""Spans from a log that has one event for a start and another for a stop."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from firsthand.base.errors import InputError
from firsthand.base.names import name_key
from firsthand.importers.labels.annotation import Annotation


def pair_events(events: Iterable[tuple[Annotation, bool | None]]) -> Iterator[Annotation]:
    """Join each start with the next stop of the same behaviour.

    An event comes with whether it is a start, or with None where starts and stops simply alternate.
    """
    running: dict[object, list[Annotation]] = {}
    for event, is_start in events:
        video = event.video.playlist or event.video.names
        key = (event.video.observation, video, event.tier, event.groups, name_key(event.label))
        starts = running.setdefault(key, [])
        if is_start or (is_start is None and not starts):
            starts.append(event)
        elif starts:
            yield replace(starts.pop(), end=event.start)
        else:
            raise InputError(f"{event.where}: {event.label!r} stops, but has not started")
    for starts in running.values():
        if starts:
            raise InputError(f"{starts[0].where}: {starts[0].label!r} starts, but never stops")
