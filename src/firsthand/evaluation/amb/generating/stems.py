"""What Q2 to Q8 can ask about a true timeline. The right answers are those of the product's own questions."""

import math
import random
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from itertools import combinations

from firsthand.base.spans import Interval
from firsthand.evaluation.amb.generating.distractors import Fact, Option
from firsthand.evaluation.amb.ground_truth import ROUNDING_S
from firsthand.evaluation.amb.lookup import Recall
from firsthand.evaluation.amb.questions.question import TEMPLATES, meant, minutes
from firsthand.store.bare_spans import BareSpan
from firsthand.store.kinds import OBJECTS, PLACES, Kind

CLEAR_S = 1.0  # labels do not settle the order of closer moments, or whether so short an overlap is one
NEAR_S = 10.0
MOST_SETS = 3  # of each size, about one subject
ALIKE_IOU = 0.6


class Facts:
    """`shown` are the ids that have crops. During `unsided` times it is not known which hand held what."""

    def __init__(
        self, recall: Recall, shown: Mapping[Kind, Collection[int]], unsided: Sequence[Interval], rng: random.Random
    ) -> None:
        self._recall, self._shown, self._unsided, self._rng = recall, shown, unsided, rng

    def of(self, template: str) -> list[Fact]:
        makers = {"Q2": self._neighbours, "Q3": self._neighbours, "Q4": self._edges}
        makers |= {"Q5": self._companions, "Q6": self._companions, "Q7": self._times, "Q8": self._times}
        return list(makers[template](template))

    def _neighbours(self, template: str) -> Iterator[Fact]:
        """Tempting: what either hand used just before or after."""
        for use, found in self._recall.neighbour[template].items():
            first_s, last_s = min(use.start_s, found.start_s), max(use.end_s, found.end_s)
            # The time lies before this use, so the subject has to be searched for, but nearer to it than to the last.
            earlier = (one for one in self._recall.uses_of([use.owner], use.hand) if one < use)
            halfway_s = [(one.end_s + use.start_s) / 2 + ROUNDING_S for one in earlier]
            times_s = range(math.ceil(max([0, use.start_s - NEAR_S, *halfway_s])), int(use.start_s) + 1)
            is_sided = not any(start_s < last_s and end_s > first_s for start_s, end_s in self._unsided)
            if times_s and is_sided and use.owner in self._shown[OBJECTS] and found.owner in self._shown[OBJECTS]:
                near = self._near(OBJECTS, [(first_s, last_s)], NEAR_S)
                alongside = {one.owner for one in near if one.hand == use.hand and _overlap_s(one, found) > CLEAR_S}
                text = TEMPLATES[template].wording.format(hand=use.hand, time=minutes(self._rng.choice(times_s)))
                is_wrong = alongside.union([use.owner, found.owner]).isdisjoint
                yield Fact(use.owner, text, use.start_s, (found.owner,), is_wrong, _owners(near))

    def _edges(self, template: str) -> Iterator[Fact]:
        """Tempting: the other places where it was used, and those visited just before or after."""
        for id in self._shown[OBJECTS]:
            tempting = _owners(self._near(PLACES, self._recall.times[OBJECTS][id], NEAR_S))
            for verb in ("take", "leave"):
                found = self._recall.edge(id, verb == "leave")
                if (visit := found.visit) and visit.owner in self._shown[PLACES]:
                    text = TEMPLATES[template].wording.format(verb=verb)
                    yield Fact(id, text, found.scene_s or 0, (visit.owner,), {visit.owner}.isdisjoint, tempting)

    def _companions(self, template: str) -> Iterator[Fact]:
        """A right answer is one or two of the things that it met. Tempting: those that it just missed."""
        kind = TEMPLATES[template].answer or OBJECTS
        for id in self._shown[OBJECTS]:
            shared_s, times = self._recall.shared_s[template][id], self._recall.times[OBJECTS][id]
            met = sorted(one for one, seconds in shared_s.items() if seconds >= CLEAR_S and one in self._shown[kind])
            tempting = _owners(self._near(kind, times, NEAR_S))
            for size in (1, 2):
                sets = list(combinations(met, size))
                is_wrong = partial(_has_a_stranger, size, shared_s, id if kind is OBJECTS else None)
                for answer in self._rng.sample(sets, min(len(sets), MOST_SETS)):
                    yield Fact(id, TEMPLATES[template].wording, times[0][0], answer, is_wrong, tempting)

    def _times(self, template: str) -> Iterator[Fact]:
        """The wrong answers are the true times of other things, used or visited about then."""
        kind = TEMPLATES[template].subject or OBJECTS
        for id in self._shown[kind]:
            times = self._recall.times[kind][id]
            answer = _in_whole_seconds(times)
            yield Fact(id, TEMPLATES[template].wording, times[0][0], answer, partial(_are_other_times, times))

    def _near(self, kind: Kind, times: Sequence[Interval], margin_s: float) -> list[BareSpan]:
        spans = (one for own in self._recall.spans[kind].values() for one in own)
        return [one for one in spans if any(a - margin_s < one.end_s and one.start_s < b + margin_s for a, b in times)]


def _owners(spans: Sequence[BareSpan]) -> frozenset[int]:
    return frozenset(one.owner for one in spans)


def _overlap_s(one: BareSpan, other: BareSpan) -> float:
    return min(one.end_s, other.end_s) - max(one.start_s, other.start_s)


def _has_a_stranger(size: int, met: Collection[int], subject: int | None, option: Option) -> bool:
    return len(option) == size and subject not in option and any(id not in met for id in option)


def _in_whole_seconds(times: Sequence[Interval]) -> tuple[Interval, ...]:
    whole: list[Interval] = []
    for start_s, end_s in times:
        first_s = whole.pop()[0] if whole and int(start_s) <= whole[-1][1] else int(start_s)
        whole.append((first_s, int(end_s + 2 * ROUNDING_S)))  # filing took a little off
    return tuple(whole)


def _are_other_times(times: Sequence[Interval], option: Option) -> bool:
    others = list(map(meant, option))
    shared_s = sum(max(min(b, d) - max(a, c), 0) for a, b in times for c, d in others)
    return shared_s < ALIKE_IOU * (sum(end_s - start_s for start_s, end_s in (*times, *others)) - shared_s)
