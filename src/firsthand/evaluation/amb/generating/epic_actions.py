"""Object timelines from EPIC-KITCHENS' action segments, as section 8.1 of the paper derives them."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from firsthand.base.errors import InputError
from firsthand.base.spans import grouped, union
from firsthand.base.tables.table import read_rows
from firsthand.base.times import seconds
from firsthand.evaluation.amb.ground_truth import EITHER, TrueSpan
from firsthand.evaluation.timeline import UNSURE

COLUMNS = ("video_id", "start_timestamp", "stop_timestamp", "verb_class", "noun")
# By EPIC-KITCHENS-100's verb classes: take or remove, then put, insert or throw; open, close; turn on, turn off.
OPENS = {0: "held", 12: "held", 3: "open", 6: "on"}
CLOSES = {1: "held", 5: "held", 13: "held", 4: "open", 8: "on"}


class Action(NamedTuple):
    start_s: float
    end_s: float
    verb: int
    noun: str


def read_action_spans(path: Path) -> dict[str, list[TrueSpan]]:
    """By video. An object is in use from one action of a pair to the other, and during any other action on it."""
    actions = defaultdict(list)
    for line, row in read_rows(path, dict.fromkeys(COLUMNS, ())):
        try:
            actions[row["video_id"]].append(_action(*(row[name] for name in COLUMNS[1:])))
        except ValueError as error:
            raise InputError(f"{path}, line {line}: {error}") from error
    return {video: list(_spans(own)) for video, own in actions.items()}


def _action(start: str, stop: str, verb: str, noun: str) -> Action:
    if not (verb := verb.removesuffix(".0")).isdecimal() or not noun or seconds(stop) <= seconds(start):
        raise ValueError("an action needs a whole number as its verb class, a noun, and an end after its start")
    return Action(seconds(start), seconds(stop), int(verb), unicodedata.normalize("NFKC", noun).casefold())


def _spans(actions: list[Action]) -> Iterator[TrueSpan]:
    for noun, own in grouped(sorted(actions), lambda one: one.noun).items():
        begun, uses, is_several = dict[str, Action](), list(own), False
        for action in own:
            if state := OPENS.get(action.verb):
                is_several |= state == "held" and state in begun  # taken again while in the hand: there are two
                begun[state] = action
            elif first := begun.pop(CLOSES.get(action.verb, ""), None):
                uses.append(action._replace(start_s=first.start_s))
        # Nobody can say which of several is meant, so they are only something that was held.
        label = UNSURE if is_several else noun
        yield from (TrueSpan(EITHER, *times, label) for times in union(own if is_several else uses))
