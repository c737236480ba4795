"""Object timelines from EPIC-KITCHENS' action segments, as section 8.1 of the paper derives them."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from firsthand.base.errors import InputError
from firsthand.base.spans import Interval, Timed, grouped, union
from firsthand.base.tables.table import read_rows
from firsthand.base.times import seconds
from firsthand.evaluation.amb.ground_truth import EITHER, TrueSpan
from firsthand.evaluation.timeline import UNSURE

COLUMNS = ("video_id", "start_timestamp", "stop_timestamp", "verb_class", "noun")
# The state that each of EPIC-KITCHENS-100's verb classes begins or ends.
BEGINS = {0: "held", 12: "held", 3: "open", 6: "on"}  # take, remove, open, turn on
ENDS = {1: "held", 5: "held", 13: "held", 4: "open", 8: "on"}  # put, insert, throw, close, turn off


class _EpicAction(NamedTuple):
    start_s: float
    end_s: float
    verb: int
    noun: str


def read_action_spans(path: Path) -> dict[str, list[TrueSpan]]:
    """Return each video's holds. An object is in use from one action of a pair to the other, and during any other."""
    by_video = defaultdict(list)
    for line, row in read_rows(path, dict.fromkeys(COLUMNS, ())):
        try:
            action = _parse_action(row["start_timestamp"], row["stop_timestamp"], row["verb_class"], row["noun"])
        except ValueError as error:
            raise InputError(f"{path}, line {line}: {error}") from error
        by_video[row["video_id"]].append(action)
    return {video: list(_holds(actions)) for video, actions in by_video.items()}


def _parse_action(start: str, stop: str, verb: str, noun: str) -> _EpicAction:
    verb = verb.removesuffix(".0")
    if not verb.isdecimal() or not noun or seconds(stop) <= seconds(start):
        raise ValueError("an action needs a whole number as its verb class, a noun, and an end after its start")
    return _EpicAction(seconds(start), seconds(stop), int(verb), unicodedata.normalize("NFKC", noun).casefold())


def _holds(actions: list[_EpicAction]) -> Iterator[TrueSpan]:
    for noun, noun_actions in grouped(sorted(actions), lambda action: action.noun).items():
        pairs = _paired_intervals(noun_actions)
        # Nobody can say which of several is meant, so they are only something that was held.
        label = UNSURE if pairs is None else noun
        in_use: list[Timed] = [*noun_actions, *(pairs or ())]
        for start_s, end_s in union(in_use):
            yield TrueSpan(EITHER, start_s, end_s, label)


def _paired_intervals(actions: list[_EpicAction]) -> list[Interval] | None:
    """Return the time from each action that begins a state to the one that ends it.

    Return None if the noun is taken again while it is in the hand, and so stands for several objects.
    """
    begun: dict[str, _EpicAction] = {}
    intervals = []
    for action in actions:
        if action.verb in BEGINS:
            state = BEGINS[action.verb]
            if state == "held" and state in begun:
                return None
            begun[state] = action
        elif ENDS.get(action.verb) in begun:
            first = begun.pop(ENDS[action.verb])
            intervals.append(Interval(first.start_s, action.end_s))
    return intervals
