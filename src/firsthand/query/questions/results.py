"""Findings as an answer: with names, wall-clock times and totals."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from firsthand.base.records import Recording
from firsthand.base.spans import covered_s
from firsthand.query.questions.answers import Result, Total
from firsthand.query.questions.cut_off import end_note, start_note
from firsthand.query.questions.rules import Hit
from firsthand.query.scope import BareSpan, Scope
from firsthand.store.kinds import OBJECTS, PLACES, Kind


def results_of(scope: Scope, findings: Sequence[Hit], memory: Path) -> list[Result]:
    objects, places = (scope.reader.names(kind) for kind in (OBJECTS, PLACES))
    return [
        _result(finding, scope.recordings[finding.during.recording], objects, places, memory) for finding in findings
    ]


def _result(
    finding: Hit, recording: Recording, objects: dict[int, str], places: dict[int, str], memory: Path
) -> Result:
    during = finding.during
    use = finding.interaction
    visit = finding.visit
    opening = finding.handling.opening[0] if finding.handling else use
    closing = finding.handling.closing[0] if finding.handling else use
    return Result(
        recording=recording.id,
        start_s=during.start_s,
        end_s=during.end_s,
        started_at=recording.clock_at(during.start_s),
        ended_at=recording.clock_at(during.end_s),
        hand=use.hand if use else None,
        object=use.owner if use else None,
        object_name=objects.get(use.owner) if use else None,
        interaction=use.id if use else None,
        place=visit.owner if visit else None,
        place_name=places.get(visit.owner) if visit else None,
        visit=visit.id if visit else None,
        action=finding.action.label if finding.action else None,
        start_seen=bool(opening.start_seen) if opening else None,
        end_seen=bool(closing.end_seen) if closing else None,
        start_note=start_note(recording, opening) if opening else None,
        end_note=end_note(recording, closing) if closing else None,
        _memory=memory,
        _scene_s=finding.scene_s,
    )


def totals_of(scope: Scope, findings: Sequence[Hit], kind: Kind) -> list[Total]:
    """The longest first. Time in both hands counts once, and a pick-up or put-down that was not seen not at all."""
    spans, names = defaultdict[int, list[BareSpan]](list), scope.reader.names(kind)
    for finding in findings:
        owned = finding.interaction if kind is OBJECTS else finding.visit
        if owned and finding.is_counted:
            spans[owned.owner].append(finding.during)
    totals = [Total(kind.identity, id, names.get(id), len(own), covered_s(sorted(own))) for id, own in spans.items()]
    return sorted(totals, key=lambda one: -one.seconds)
