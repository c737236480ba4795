"""The events of live video. A span's start and end are reported as soon as they are likely, before it is stored."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any

from firsthand.fold.fold import OpenSpan
from firsthand.store.stored_span import StoredSpan

Event = dict[str, Any]  # has "event" and "time_s", and is printed as one line of JSON
START_EVENTS = {"object": "picked_up", "place": "arrived"}
END_EVENTS = {"object": "put_down", "place": "left"}


class EventDetector:
    """Compares the open spans of each sample with those of the one before, and reports what started and ended.

    `identify` returns the id and the name that a span's object or place has in the memory, or None for either.
    """

    def __init__(self, identify: Callable[[OpenSpan], tuple[int | None, str | None]]) -> None:
        self._identify = identify
        self._ongoing: dict[Hashable, OpenSpan] = {}
        self._reported_end_s: dict[Hashable, float] = {}  # of spans that seemed to be over, and may yet go on

    def update(self, open_spans: Sequence[OpenSpan]) -> Iterator[Event]:
        """Yield the ends, and then the starts, since the last call."""
        current = {span.key: span for span in open_spans}
        previous = self._ongoing
        self._ongoing = {key: span for key, span in current.items() if not span.is_over}
        self._reported_end_s = {key: end_s for key, end_s in self._reported_end_s.items() if key in current}

        for key, span in previous.items():
            if key not in self._ongoing:
                ended = current.get(key, span)
                self._reported_end_s[key] = ended.end_s
                yield self._event(END_EVENTS[ended.kind], ended, ended.end_s)
        for key, span in self._ongoing.items():
            if key not in previous:
                start_s = max(span.start_s, self._reported_end_s.get(key, 0))
                yield self._event(START_EVENTS[span.kind], span, start_s)

    def _event(self, event_name: str, span: OpenSpan, time_s: float) -> Event:
        identity, name = self._identify(span)
        event = {"event": event_name, "time_s": time_s, span.kind: identity, "name": name}
        if span.box:
            event |= {"hand": span.track, "box": span.box}
        return event


def stored_event(span: StoredSpan) -> Event:
    """Return the event that says that an interaction or a visit is in the memory, until hindsight decides."""
    event = {
        "event": "stored",
        "time_s": span.end_s,
        span.kind.span: span.id,
        span.kind.identity: span.identity,
        "start_s": span.start_s,
        "end_s": span.end_s,
    }
    if span.track != "place":
        event |= {"hand": span.track, "start_seen": span.start_seen, "end_seen": span.end_seen}
        event["confidence"] = span.confidence
    return event
