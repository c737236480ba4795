"""What Q2 to Q8 can ask about a true timeline. The right answers are those of the product's own questions."""

import math
import random
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import Any

from firsthand.base.spans import Interval, Timed, overlap_s, total_s
from firsthand.evaluation.amb.ground_truth import ROUNDING_S
from firsthand.evaluation.amb.lookup import MemoryLookup
from firsthand.evaluation.amb.questions.question import TEMPLATES, StatedTimes, likely_interval, minutes_and_seconds
from firsthand.store.bare_spans import BareSpan
from firsthand.store.kinds import OBJECTS, PLACES, Kind

CLEAR_S = 1.0  # labels do not settle the order of closer moments, or whether so short an overlap is one
NEAR_S = 10.0
MOST_SETS = 3  # of each size, about one subject
ALIKE_IOU = 0.6

AnswerOption = tuple[Any, ...]  # ids, or stated times


@dataclass(frozen=True, eq=False)
class QuestionStem:
    """A question with its right answer, but without its wrong ones."""

    subject: int
    text: str
    time_s: float  # roughly when the answer happened
    answer: AnswerOption
    is_wrong: Callable[[AnswerOption], bool]  # plainly, and not just by the subject being in it
    near_misses: frozenset[int] = frozenset()  # the ids that make hard wrong answers


class StemMaker:
    """Makes the stems about one video.

    `shown` are the ids that have crops. During `unknown_hand_spans`, it is not known which hand held what.
    """

    def __init__(
        self,
        lookup: MemoryLookup,
        shown: Mapping[Kind, Collection[int]],
        unknown_hand_spans: Sequence[Timed],
        rng: random.Random,
    ) -> None:
        self._lookup = lookup
        self._shown = shown
        self._unknown_hand_spans = unknown_hand_spans
        self._rng = rng

    def make(self, template: str) -> list[QuestionStem]:
        """Return all stems of a template from Q2 to Q8."""
        makers = {
            "Q2": self._neighbour_stems,
            "Q3": self._neighbour_stems,
            "Q4": self._taken_or_left_stems,
            "Q5": self._together_stems,
            "Q6": self._together_stems,
            "Q7": self._when_stems,
            "Q8": self._when_stems,
        }
        return list(makers[template](template))

    def _neighbour_stems(self, template: str) -> Iterator[QuestionStem]:
        """Q2 and Q3. The near misses are what either hand held just before or after."""
        shown = self._shown[OBJECTS]
        for hold, neighbour in self._lookup.neighbour[template].items():
            both = Interval(min(hold.start_s, neighbour.start_s), max(hold.end_s, neighbour.end_s))
            times_s = self._times_that_point_to(hold)
            is_hand_known = not any(_are_within(span, both, 0) for span in self._unknown_hand_spans)
            if not (times_s and is_hand_known and hold.owner in shown and neighbour.owner in shown):
                continue
            nearby = self._spans_near(OBJECTS, [both])
            same_hand = [other for other in nearby if other.hand == hold.hand]
            held_alongside = _owners(other for other in same_hand if overlap_s(other, neighbour) > CLEAR_S)
            not_wrong = held_alongside | {hold.owner, neighbour.owner}
            time = minutes_and_seconds(self._rng.choice(times_s))
            text = TEMPLATES[template].wording.format(hand=hold.hand, time=time)
            answer = (neighbour.owner,)
            yield QuestionStem(hold.owner, text, hold.start_s, answer, not_wrong.isdisjoint, _owners(nearby))

    def _times_that_point_to(self, hold: BareSpan) -> range:
        """Return the whole seconds that a question about this hold may name.

        They lie before it, so that the subject has to be searched for, but nearer to it than to its last hold.
        """
        earlier = [other for other in self._lookup.holds_of([hold.owner], hold.hand) if other < hold]
        halfway_s = [(other.end_s + hold.start_s) / 2 + ROUNDING_S for other in earlier]
        earliest_s = max([0, hold.start_s - NEAR_S, *halfway_s])
        return range(math.ceil(earliest_s), int(hold.start_s) + 1)

    def _taken_or_left_stems(self, template: str) -> Iterator[QuestionStem]:
        """Q4. The near misses are the other places where it was used, and those visited just before or after."""
        for id in self._shown[OBJECTS]:
            near_misses = _owners(self._spans_near(PLACES, self._lookup.times[OBJECTS][id]))
            for verb in ("take", "leave"):
                hit = self._lookup.taken_or_left(id, verb == "leave")
                if hit.visit and hit.visit.owner in self._shown[PLACES]:
                    place = hit.visit.owner
                    text = TEMPLATES[template].wording.format(verb=verb)
                    yield QuestionStem(id, text, hit.scene_s or 0, (place,), {place}.isdisjoint, near_misses)

    def _together_stems(self, template: str) -> Iterator[QuestionStem]:
        """Q5 and Q6. A right answer is one or two things that it met. The near misses are those it just missed."""
        kind = TEMPLATES[template].answer or OBJECTS
        text = TEMPLATES[template].wording
        for id in self._shown[OBJECTS]:
            shared_s = self._lookup.shared_s[template][id]
            times = self._lookup.times[OBJECTS][id]
            met = sorted(other for other in shared_s if shared_s[other] >= CLEAR_S and other in self._shown[kind])
            near_misses = _owners(self._spans_near(kind, times))
            for size in (1, 2):
                answers = list(combinations(met, size))
                is_wrong = partial(_has_a_thing_never_met, size, shared_s, id if kind is OBJECTS else None)
                for answer in self._rng.sample(answers, min(len(answers), MOST_SETS)):
                    yield QuestionStem(id, text, times[0].start_s, answer, is_wrong, near_misses)

    def _when_stems(self, template: str) -> Iterator[QuestionStem]:
        """Q7 and Q8. The wrong answers will be the true times of other things, used or visited about then."""
        kind = TEMPLATES[template].subject or OBJECTS
        text = TEMPLATES[template].wording
        for id in self._shown[kind]:
            times = self._lookup.times[kind][id]
            yield QuestionStem(id, text, times[0].start_s, _in_whole_seconds(times), partial(_are_other_times, times))

    def _spans_near(self, kind: Kind, intervals: Sequence[Interval]) -> list[BareSpan]:
        """Return the holds, or the visits, that come within `NEAR_S` of any of the intervals."""
        all_spans = (span for spans in self._lookup.spans[kind].values() for span in spans)
        return [span for span in all_spans if any(_are_within(span, interval, NEAR_S) for interval in intervals)]


def _are_within(span: Timed, other: Timed, margin_s: float) -> bool:
    return other.start_s - margin_s < span.end_s and span.start_s < other.end_s + margin_s


def _owners(spans: Iterable[BareSpan]) -> frozenset[int]:
    return frozenset(span.owner for span in spans)


def _has_a_thing_never_met(size: int, met: Collection[int], subject: int | None, option: AnswerOption) -> bool:
    return len(option) == size and subject not in option and any(id not in met for id in option)


def _in_whole_seconds(intervals: Sequence[Interval]) -> tuple[StatedTimes, ...]:
    """Cut the times down to whole seconds, and join those that then meet."""
    times: list[StatedTimes] = []
    for start_s, end_s in intervals:
        whole_end_s = int(end_s + 2 * ROUNDING_S)  # storing the true spans took a little off
        if times and int(start_s) <= times[-1][1]:
            times[-1] = (times[-1][0], whole_end_s)
        else:
            times.append((int(start_s), whole_end_s))
    return tuple(times)


def _are_other_times(intervals: Sequence[Interval], option: AnswerOption) -> bool:
    offered = list(map(likely_interval, option))
    shared_s = sum(overlap_s(interval, other) for interval in intervals for other in offered)
    union_s = total_s([*intervals, *offered]) - shared_s
    return shared_s < ALIKE_IOU * union_s
