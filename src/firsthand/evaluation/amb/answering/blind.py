"""Answering from the options alone. A benchmark on which this beats chance gives its answers away."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from firsthand.evaluation.amb.questions.question import AmbQuestion


def blind(question: AmbQuestion[Any]) -> Sequence[float]:
    """Prefer the times that start earliest, or the option that has most in common with the others.

    Wrong answers that are made by changing the right one have it as their centre. All that this uses of an object
    or a place is whether it is the same as another.
    """
    if question.times:
        return [-min(start_s for start_s, _ in option) for option in question.times]
    is_ordered = question.template == "Q1"
    option_parts = [list(enumerate(option)) if is_ordered else option for option in question.options]
    counts = Counter(part for parts in option_parts for part in parts)
    scores = []
    for option, parts in zip(question.options, option_parts, strict=True):
        if question.subject in option:  # the subject is never right
            scores.append(0.0)
        else:
            scores.append(sum(counts[part] for part in parts) / len(parts))
    return scores
