"""Answering from the options alone. A benchmark on which this beats chance gives its answers away."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from firsthand.evaluation.amb.questions.question import Question


def blind(question: Question[Any]) -> Sequence[float]:
    """It can tell only whether two things are the same one."""
    if question.times:
        return [-min(start_s for start_s, _ in option) for option in question.times]
    # Wrong answers that are made by changing the right one have it as their centre. The subject is never right.
    slots = [list(enumerate(option)) if question.template == "Q1" else option for option in question.options]
    counts = Counter(slot for own in slots for slot in own)
    return [
        0.0 if question.subject in option else sum(counts[slot] for slot in own) / len(own)
        for option, own in zip(question.options, slots, strict=True)
    ]
