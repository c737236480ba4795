"""Accuracy by template, by reasoning level and by video length, in percent."""

import math
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Any, NamedTuple

from firsthand.base.spans import grouped
from firsthand.evaluation.amb.questions.question import TEMPLATES, Problem

LENGTHS_S = {"short": 180, "medium": 600, "long": math.inf}
Z_95 = 1.96


class Mark(NamedTuple):
    template: str
    video: str
    length_s: float
    right: bool
    blind_right: bool


def report(marks: Sequence[Mark], problems: Sequence[Problem]) -> dict[str, Any]:
    def table(groups: dict[str, list[Mark]], order: Iterable[str]) -> dict[str, Any]:
        return {name: _scores(groups[name]) for name in order if name in groups}

    levels = grouped(marks, lambda one: TEMPLATES[one.template].level)
    lengths = grouped(marks, lambda one: next(name for name, limit_s in LENGTHS_S.items() if one.length_s < limit_s))
    return table(grouped(marks, lambda one: one.template), TEMPLATES) | {
        "all": _scores(marks),
        "levels": table(levels, [one.level for one in TEMPLATES.values()]),
        "lengths": table(lengths, LENGTHS_S),
        "unscored": {
            "questions": sum(one.questions for one in problems),
            "causes": [one._asdict() for one in problems],
        },
    }


def _scores(marks: Sequence[Mark]) -> dict[str, Any]:
    if not marks:
        return {"questions": 0, "accuracy": None, "interval": None, "blind": None}
    share, blind = fmean(one.right for one in marks), fmean(one.blind_right for one in marks)
    interval = [100 * one for one in _wilson(share, _effective_count(marks, share))]
    return {"questions": len(marks), "accuracy": 100 * share, "interval": interval, "blind": 100 * blind}


def _effective_count(marks: Sequence[Mark], share: float) -> float:
    """One video's questions succeed or fail together, so they count as fewer where the videos disagree."""
    videos = grouped(marks, lambda one: one.video).values()
    spread = sum(sum(one.right - share for one in own) ** 2 for own in videos)
    if len(videos) < 2 or not spread:
        return len(marks)
    variance = spread / len(marks) ** 2 * len(videos) / (len(videos) - 1)
    return min(len(marks), share * (1 - share) / variance)


def _wilson(share: float, count: float) -> tuple[float, float]:
    pull = Z_95**2 / count
    middle, reach = share + pull / 2, math.sqrt(pull * share * (1 - share) + pull**2 / 4)
    return max((middle - reach) / (1 + pull), 0.0), min((middle + reach) / (1 + pull), 1.0)
