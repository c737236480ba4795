"""Findings as an answer: with names, wall-clock times and totals."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from firsthand.query.answers import Result, Total
from firsthand.query.questions import Finding
from firsthand.query.scope import Scope, Span
from firsthand.query.summary import covered_s
from firsthand.store.schema import OBJECTS, PLACES, Kind


def results_of(scope: Scope, findings: Sequence[Finding], memory: Path) -> list[Result]:
    objects, places = (scope.reader.names(kind) for kind in (OBJECTS, PLACES))
    results = []
    for during, use, visit, scene_s, action in findings:
        clock_at = scope.recordings[during.recording].clock_at
        times = *during[:3], clock_at(during.start_s), clock_at(during.end_s)
        held = (use.hand, use.owner, objects.get(use.owner), use.id) if use else (None, None, None, None)
        where = (visit.owner, places.get(visit.owner), visit.id) if visit else (None, None, None)
        results.append(Result(*times, *held, *where, action and action.label, memory, scene_s))  # type: ignore[call-arg]
    return results


def totals_of(scope: Scope, findings: Sequence[Finding], kind: Kind) -> list[Total]:
    """The longest first. Time in both hands counts once."""
    spans, names = defaultdict[int, list[Span]](list), scope.reader.names(kind)
    for finding in findings:
        if owned := finding.interaction if kind is OBJECTS else finding.visit:
            spans[owned.owner].append(finding.during)
    totals = [
        Total(kind.identity, id, names.get(id), len(own), covered_s(sorted(own)))  # type: ignore[arg-type]
        for id, own in spans.items()
    ]
    return sorted(totals, key=lambda one: -one.seconds)
