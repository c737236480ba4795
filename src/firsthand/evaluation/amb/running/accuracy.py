"""Accuracy by template, by reasoning level and by video length, in percent."""

import math
from collections.abc import Callable, Iterable, Sequence
from statistics import fmean
from typing import Any, NamedTuple

from firsthand.base.spans import grouped
from firsthand.evaluation.amb.questions.question import TEMPLATES, Unscored

LENGTHS_S = {"short": 180, "medium": 600, "long": math.inf}
Z_95 = 1.96


class GradedAnswer(NamedTuple):
    """Whether the method, and whether the blind guess, answered a question rightly."""

    template: str
    video: str
    video_length_s: float
    right: bool
    blind_right: bool


def accuracy_report(answers: Sequence[GradedAnswer], unscored: Sequence[Unscored]) -> dict[str, Any]:
    """Return the report of `evaluate amb --json`."""

    def accuracy_by(group_of: Callable[[GradedAnswer], str], order: Iterable[str]) -> dict[str, Any]:
        groups = grouped(answers, group_of)
        return {name: _accuracy(groups[name]) for name in order if name in groups}

    levels = [template.level for template in TEMPLATES.values()]
    return {
        **accuracy_by(lambda answer: answer.template, TEMPLATES),
        "all": _accuracy(answers),
        "levels": accuracy_by(lambda answer: TEMPLATES[answer.template].level, levels),
        "lengths": accuracy_by(_length_class, LENGTHS_S),
        "unscored": {
            "questions": sum(cause.questions for cause in unscored),
            "causes": [cause._asdict() for cause in unscored],
        },
    }


def _length_class(answer: GradedAnswer) -> str:
    return next(name for name, limit_s in LENGTHS_S.items() if answer.video_length_s < limit_s)


def _accuracy(answers: Sequence[GradedAnswer]) -> dict[str, Any]:
    if not answers:
        return {"questions": 0, "accuracy": None, "interval": None, "blind": None}
    share = fmean(answer.right for answer in answers)
    blind_share = fmean(answer.blind_right for answer in answers)
    low, high = _wilson_interval(share, _effective_count(answers, share))
    return {
        "questions": len(answers),
        "accuracy": 100 * share,
        "interval": [100 * low, 100 * high],
        "blind": 100 * blind_share,
    }


def _effective_count(answers: Sequence[GradedAnswer], share: float) -> float:
    """Return how many independent questions would give the variance that is seen between the videos.

    One video's questions succeed or fail together, so they count as fewer where the videos disagree.
    """
    videos = grouped(answers, lambda answer: answer.video).values()
    residuals = [sum(answer.right - share for answer in video_answers) for video_answers in videos]
    spread = sum(residual**2 for residual in residuals)
    if len(videos) < 2 or not spread:
        return len(answers)
    variance = spread / len(answers) ** 2 * len(videos) / (len(videos) - 1)
    return min(len(answers), share * (1 - share) / variance)


def _wilson_interval(share: float, count: float) -> tuple[float, float]:
    """Return the 95% score interval of a share of `count` trials, in 0..1."""
    prior = Z_95**2 / count
    centre = share + prior / 2
    half_width = math.sqrt(prior * share * (1 - share) + prior**2 / 4)
    low = (centre - half_width) / (1 + prior)
    high = (centre + half_width) / (1 + prior)
    return max(low, 0.0), min(high, 1.0)
