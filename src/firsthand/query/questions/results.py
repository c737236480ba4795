"""Turning a rule's hits into the results and totals of an answer, with names and wall-clock times."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from firsthand.base.records import Recording
from firsthand.base.spans import covered_s
from firsthand.query.questions.answers import Result, Total
from firsthand.query.questions.cut_off import end_note, start_note
from firsthand.query.questions.rules import Hit
from firsthand.query.scope import Scope
from firsthand.store.bare_spans import BareSpan
from firsthand.store.kinds import OBJECTS, PLACES, Kind


def results_of(scope: Scope, hits: Sequence[Hit], memory: Path) -> list[Result]:
    """Return a result for each hit. Their pictures are read from the file `memory` when they are asked for."""
    names = {kind: scope.reader.names(kind) for kind in (OBJECTS, PLACES)}
    guesses = {kind: scope.reader.guessed_labels(kind) for kind in (OBJECTS, PLACES)}
    return [_result(hit, scope.recordings[hit.during.recording], names, guesses, memory) for hit in hits]


def totals_of(scope: Scope, hits: Sequence[Hit], kind: Kind) -> list[Total]:
    """Return the count and the time of each object, or each place, among the hits, the longest first.

    Time in both hands counts once, and a pick-up or a put-down that was not seen not at all.
    """
    spans_by_owner = defaultdict[int, list[BareSpan]](list)
    for hit in hits:
        owned = hit.interaction if kind is OBJECTS else hit.visit
        if owned and hit.is_counted:
            spans_by_owner[owned.owner].append(hit.during)

    names = scope.reader.names(kind)
    guesses = scope.reader.guessed_labels(kind)
    totals = [
        Total(
            kind.identity, id, names.get(id), times=len(spans), seconds=covered_s(sorted(spans)), guess=guesses.get(id)
        )
        for id, spans in spans_by_owner.items()
    ]
    return sorted(totals, key=lambda total: -total.seconds)


def _result(
    hit: Hit, recording: Recording, names: dict[Kind, dict[int, str]], guesses: dict[Kind, dict[int, str]], memory: Path
) -> Result:
    during = hit.during
    hold = hit.interaction
    visit = hit.visit
    opening = hit.bout.opening[0] if hit.bout else hold
    closing = hit.bout.closing[0] if hit.bout else hold
    return Result(
        recording=recording.id,
        start_s=during.start_s,
        end_s=during.end_s,
        started_at=recording.clock_at(during.start_s),
        ended_at=recording.clock_at(during.end_s),
        hand=hold.hand if hold else None,
        object=hold.owner if hold else None,
        object_name=names[OBJECTS].get(hold.owner) if hold else None,
        object_guess=guesses[OBJECTS].get(hold.owner) if hold else None,
        interaction=hold.id if hold else None,
        place=visit.owner if visit else None,
        place_name=names[PLACES].get(visit.owner) if visit else None,
        place_guess=guesses[PLACES].get(visit.owner) if visit else None,
        visit=visit.id if visit else None,
        action=hit.action.label if hit.action else None,
        start_seen=bool(opening.start_seen) if opening else None,
        end_seen=bool(closing.end_seen) if closing else None,
        start_note=start_note(recording, opening) if opening else None,
        end_note=end_note(recording, closing) if closing else None,
        confidence=hold.confidence if hold else None,
        _memory=memory,
        _scene_s=hit.scene_s,
    )
