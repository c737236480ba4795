"""What the page reads. Lists are compact rows, since a memory may hold a hundred hours."""

import json
import time
from importlib.util import find_spec
from typing import Any

from firsthand.base.records import RecordedFile
from firsthand.exporters.registry import FORMATS
from firsthand.exporters.text import rounded
from firsthand.query.names import find_recording
from firsthand.query.questions.cut_off import end_note, start_note
from firsthand.query.scope import Scope
from firsthand.query.search.subjects import Photo, VideoBox
from firsthand.store.bare_spans import BareSpan
from firsthand.store.connection import file_version
from firsthand.store.kinds import KINDS, OBJECTS, PLACES
from firsthand.store.reader import Reader, reading
from firsthand.viewer.calls import call, route
from firsthand.viewer.session import Session

Plain = dict[str, Any]
STALE_S = 10.0


def status(session: Session) -> Plain:
    """Cheap enough to ask for every second. `version` changes with the file."""
    return {
        "version": str(file_version(session.memory.path)),
        "indexing": session.is_indexing,
        "tasks": dict(session.tasks),
        "fault": session.fault,
    }


def overview(session: Session) -> Plain:
    now, memory = status(session), session.memory
    recordings = [
        one.plain() | {"name": one.name, "parts": [_part(part) for part in one.parts]} for one in memory.recordings()
    ]
    with reading(memory.path) as reader:
        labels, live = reader.action_labels(), _live(reader)
        # A span that begins inside an earlier one, as with both hands, adds only what it reaches further.
        totals = {
            kind.identity: reader.execute(
                f"""SELECT owner, name, count(*), round(sum(max(0, end_s - max(start_s, coalesce(reached_s, 0)))), 1),
                           group_concat(DISTINCT recording)
                    FROM (SELECT {kind.identity} AS owner, recording, start_s, end_s, max(end_s) OVER (
                              PARTITION BY {kind.identity}, recording ORDER BY start_s
                              ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS reached_s FROM {kind.spans})
                    JOIN {kind.identities} ON id = owner GROUP BY owner ORDER BY 4 DESC"""
            ).fetchall()
            for kind in KINDS.values()
        }
    return now | {
        "name": memory.path.name,
        "focus": session.focus,
        "recordings": recordings,
        "totals": totals,
        "labels": labels,
        "live": live,
        "undo": next(reversed(memory.corrections()), None),
        "words": find_spec("transformers") is not None,
        "formats": [[name, one.description] for name, one in FORMATS.items()],
    }


def spans(session: Session, recording: int) -> list[tuple[object, ...]]:
    """Return rows of id, lane, start, end, owner and whether it is predicted. Holds add a note for each cut-off end."""
    with reading(session.memory.path) as reader:
        scope = Scope(reader, recording)
        holds = scope.spans(OBJECTS)
        visits = scope.spans(PLACES)
        actions = reader.actions(recording=recording)
    shown = scope.recordings[recording]
    return [
        *(
            (
                hold.id,
                hold.hand,
                hold.start_s,
                hold.end_s,
                hold.owner,
                False,
                start_note(shown, hold),
                end_note(shown, hold),
            )
            for hold in holds
        ),
        *((visit.id, "place", visit.start_s, visit.end_s, visit.owner, False) for visit in visits),
        *((action.id, "action", action.start_s, action.end_s, action.label, action.predicted) for action in actions),
    ]


def boxes(session: Session, recording: int, start_s: float, end_s: float) -> Plain:
    with reading(session.memory.path) as reader:
        during = Scope(reader, recording).interactions_during(BareSpan(recording, start_s, end_s, 0, 0, None))
        held = [one for span in during for one in reader.interactions(id=span.id)]
    return {str(one.id): rounded([box for box in one.boxes if start_s <= box[0] <= end_s]) for one in held}


def ask(session: Session, **arguments: Any) -> Plain:
    return call(session.memory.ask, **arguments).plain()


def search(
    session: Session,
    kind: str = "object",
    text: str | None = None,
    body: bytes | None = None,
    recording: int | None = None,
    time_s: float = 0.0,
    box: list[float] | None = None,
) -> list[tuple[int, float]]:
    shown: Photo | VideoBox | None = Photo(body, box) if body else None
    if recording is not None:
        shown = VideoBox(find_recording(session.memory.recordings(), recording).id, time_s, box)
    with session.task("Searching") as advance:
        matches = session.memory.search(image=shown, text=text, places=kind == "place", progress=advance)
    return [(one.id, one.score) for one in matches]


def suggest(session: Session) -> list[tuple[str, int, str]]:
    with session.task("Suggesting names") as advance:
        return [(one.kind, one.id, one.suggested_name) for one in session.memory.suggest_names(advance)]


def _live(reader: Reader) -> Plain | None:
    """A watcher that was killed leaves its last state behind."""
    for recording, state in reader.execute("SELECT recording, state FROM live"):
        if time.time() - (now := json.loads(state))["saved_at"] < STALE_S:
            return now | {"recording": recording}
    return None


def _part(part: RecordedFile) -> Plain:
    started_at = part.started_at and part.started_at.isoformat()
    return {"offset_s": part.offset_s, "duration_s": part.duration_s, "started_at": started_at}


ROUTES = [
    route("/api/status", status),
    route("/api/overview", overview),
    route("/api/recordings/{recording}/spans", spans),
    route("/api/recordings/{recording}/boxes", boxes),
    route("/api/ask", ask),
    route("/api/search", search, "POST"),
    route("/api/suggest", suggest, "POST"),
]
