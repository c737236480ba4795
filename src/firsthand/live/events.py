"""What happens, told as soon as it is likely: before the fold has settled it."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any

from firsthand.fold.fold import OpenSpan

Event = dict[str, Any]
BEGINS = {"object": "picked_up", "place": "arrived"}
ENDS = {"object": "put_down", "place": "left"}


class Announcer:
    """`identify` gives the id and the name that a span's object or place has in the file, if it has any yet."""

    def __init__(self, identify: Callable[[OpenSpan], tuple[int | None, str | None]]) -> None:
        self._identify = identify
        self._going_on: dict[Hashable, OpenSpan] = {}
        self._ended_s: dict[Hashable, float] = {}  # of those that were told to be over, and may yet go on

    def update(self, unfinished: Sequence[OpenSpan]) -> Iterator[Event]:
        now, before = {one.key: one for one in unfinished}, self._going_on
        self._going_on = {key: one for key, one in now.items() if not one.is_over}
        self._ended_s = {key: end_s for key, end_s in self._ended_s.items() if key in now}
        for key, one in before.items():
            if key not in self._going_on:
                self._ended_s[key] = (one := now.get(key, one)).end_s
                yield self._event(ENDS, one, one.end_s)
        for key, one in self._going_on.items():
            if key not in before:
                yield self._event(BEGINS, one, max(one.start_s, self._ended_s.get(key, 0)))

    def _event(self, words: dict[str, str], one: OpenSpan, time_s: float) -> Event:
        id, name = self._identify(one)
        held = {"hand": one.track, "box": one.box} if one.box else {}
        return {"event": words[one.kind], "time_s": time_s, one.kind: id, "name": name, **held}
