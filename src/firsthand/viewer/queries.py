"""The routes that read a memory. Long lists are compact rows, since a memory may hold a hundred hours."""

import time
from dataclasses import asdict
from typing import Any

from firsthand.base.records import DOUBTFUL_BELOW, RecordedFile, Recording
from firsthand.exporters.registry import FORMATS
from firsthand.exporters.text import rounded
from firsthand.query.names import find_recording
from firsthand.query.questions.cut_off import end_note, start_note
from firsthand.query.scope import Scope
from firsthand.query.search.subjects import Photo, VideoBox
from firsthand.query.sentences.words import NotUnderstoodError, has_several_words, is_worded_as_question
from firsthand.store.bare_spans import BareSpan
from firsthand.store.connection import file_version
from firsthand.store.gallery import gallery_rows
from firsthand.store.kinds import KINDS, OBJECTS, PLACES
from firsthand.store.live import read_live_state
from firsthand.store.reader import reading
from firsthand.viewer.routing import checked_call, route
from firsthand.viewer.session import Session

STALE_LIVE_S = 10.0  # a watcher that was killed leaves its last state behind
OFFERED = 3  # guesses, of which a user can take one as the name


def status(session: Session) -> dict[str, Any]:
    """Return the work in progress, and a `version` that changes with the file. It is cheap enough to poll."""
    return {
        "version": str(file_version(session.memory.path)),
        "indexing": session.is_indexing,
        "tasks": dict(session.tasks),
        "fault": session.fault,
    }


def overview(session: Session) -> dict[str, Any]:
    """Return the status, and all that the page shows of the memory apart from one recording's timeline."""
    memory = session.memory
    status_before = status(session)  # read first, so that a change made meanwhile shows as a new version
    recordings = [_describe_recording(recording) for recording in memory.recordings()]
    with reading(memory.path) as reader:
        labels = reader.action_labels()
        live = read_live_state(reader)
        totals = {kind.identity: gallery_rows(reader, kind) for kind in KINDS.values()}
        guesses = [
            (kind.identity, identity.id, identity.guessed_label, [guess.name for guess in identity.guesses[:OFFERED]])
            for kind, identities in ((OBJECTS, reader.objects()), (PLACES, reader.places()))
            for identity in identities
            if identity.guessed_label
        ]
    if live and time.time() - live.saved_at >= STALE_LIVE_S:
        live = None
    corrections = memory.corrections()
    return status_before | {
        "name": memory.path.name,
        "focus": session.focus,
        "recordings": recordings,
        "totals": totals,
        "labels": labels,
        "live": asdict(live) if live else None,
        "undo": corrections[-1] if corrections else None,
        "guesses": guesses,
        "formats": [[name, format.description] for name, format in FORMATS.items()],
    }


def spans(session: Session, recording: int) -> list[tuple[object, ...]]:
    """Return a recording's timeline as rows of id, track, start_s, end_s, owner and whether it is predicted.

    The owner is an object's id, a place's id or an action's label.
    An interaction's row goes on with a note on its start and one on its end, each None unless that edge is cut off,
    and ends with its confidence and whether that makes it doubtful.
    """
    with reading(session.memory.path) as reader:
        scope = Scope(reader, recording)
        holds = scope.spans(OBJECTS)
        visits = scope.spans(PLACES)
        actions = reader.actions(recording=recording)
    shown = scope.recordings[recording]

    rows: list[tuple[object, ...]] = []
    for hold in holds:
        notes = start_note(shown, hold), end_note(shown, hold)
        doubt = hold.confidence, hold.confidence < DOUBTFUL_BELOW
        rows.append((hold.id, hold.hand, hold.start_s, hold.end_s, hold.owner, False, *notes, *doubt))
    for visit in visits:
        rows.append((visit.id, "place", visit.start_s, visit.end_s, visit.owner, False))
    for action in actions:
        rows.append((action.id, "action", action.start_s, action.end_s, action.label, action.predicted))
    return rows


def out_of_view(session: Session, recording: int) -> list[tuple[str, float, float]]:
    """Return a recording's times out of view as rows of hand, start_s and end_s."""
    with reading(session.memory.path) as reader:
        recording_id = find_recording(reader.recordings(), recording).id
        return [(absence.hand, absence.start_s, absence.end_s) for absence in reader.out_of_view(recording_id)]


def boxes(session: Session, recording: int, start_s: float, end_s: float) -> dict[str, Any]:
    """Return each interaction's boxes between two times, by its id, as rows of time_s, x0, y0, x1 and y1."""
    window = BareSpan(recording, start_s, end_s, id=0, owner=0, hand=None)
    boxes_by_id = {}
    with reading(session.memory.path) as reader:
        for span in Scope(reader, recording).interactions_during(window):
            (interaction,) = reader.interactions(id=span.id)
            boxes_in_window = [box for box in interaction.boxes if start_s <= box[0] <= end_s]
            boxes_by_id[str(interaction.id)] = rounded(boxes_in_window)
    return boxes_by_id


def ask(session: Session, **arguments: Any) -> dict[str, Any]:
    """Return the answer of `Memory.ask`."""
    answer = checked_call(session.memory.ask, **arguments)
    return answer.plain()


def ask_sentence(session: Session, text: str) -> dict[str, Any] | None:
    """Return the answer to a sentence with its `reply`, the reason why it is `refused`, or None for mere words."""
    try:
        answer = session.memory.ask(text) if has_several_words(text) else None
    except NotUnderstoodError as error:
        return {"refused": str(error)} if is_worded_as_question(text) else None
    return answer.plain() | {"reply": answer.reply.plain()} if answer and answer.reply else None


def search(
    session: Session,
    kind: str = "object",
    text: str | None = None,
    body: bytes | None = None,
    recording: int | None = None,
    time_s: float = 0.0,
    box: list[float] | None = None,
) -> list[tuple[int, float]]:
    """Return the id and score of each match for words, for a photo in `body`, or for a box on a recording's frame."""
    image: Photo | VideoBox | None = None
    if recording is not None:
        recording_id = find_recording(session.memory.recordings(), recording).id
        image = VideoBox(recording_id, time_s, box)
    elif body:
        image = Photo(body, box)
    with session.task("Searching") as advance:
        matches = session.memory.search(image=image, text=text, places=kind == "place", progress=advance)
    return [(match.id, match.score) for match in matches]


def suggest_names(session: Session) -> list[tuple[str, int, str]]:
    """Return rows of kind, id and suggested name."""
    with session.task("Suggesting names") as advance:
        suggestions = session.memory.suggest_names(advance)
    return [(suggestion.kind, suggestion.id, suggestion.suggested_name) for suggestion in suggestions]


def _describe_recording(recording: Recording) -> dict[str, Any]:
    parts = [_describe_part(part) for part in recording.parts]
    return recording.plain() | {"name": recording.name, "parts": parts, "forgotten": recording.forgotten}


def _describe_part(part: RecordedFile) -> dict[str, Any]:
    started_at = part.started_at.isoformat() if part.started_at else None
    return {"offset_s": part.offset_s, "duration_s": part.duration_s, "started_at": started_at}


ROUTES = [
    route("/api/status", status),
    route("/api/overview", overview),
    route("/api/recordings/{recording}/spans", spans),
    route("/api/recordings/{recording}/out-of-view", out_of_view),
    route("/api/recordings/{recording}/boxes", boxes),
    route("/api/ask", ask),
    route("/api/sentence", ask_sentence, "POST"),
    route("/api/search", search, "POST"),
    route("/api/suggest", suggest_names, "POST"),
]
