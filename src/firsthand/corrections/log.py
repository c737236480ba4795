"""The corrections of a memory, in the order in which they were made."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from firsthand.corrections.anchors import anchors_of
from firsthand.corrections.journal import Entry, take_back
from firsthand.corrections.steps import Step, take
from firsthand.store.reader import Reader
from firsthand.store.schema import KINDS
from firsthand.store.writer import Writer


def summaries(reader: Reader) -> list[str]:
    return [summary for (summary,) in reader.execute("SELECT summary FROM corrections ORDER BY id")]


def record(writer: Writer, summary: str, steps: Sequence[Step]) -> None:
    record_changes(writer, summary, take(writer, steps), steps)


def record_changes(writer: Writer, summary: str, entries: Sequence[Entry], steps: Sequence[Step] = ()) -> None:
    writer.insert("corrections", {"summary": summary, "steps": _text(steps), "undo": json.dumps(entries)})


def undo_last(writer: Writer) -> str | None:
    for id, summary, undo in writer.execute("SELECT id, summary, undo FROM corrections ORDER BY id DESC LIMIT 1"):
        take_back(writer, json.loads(undo))
        writer.execute("DELETE FROM corrections WHERE id = ?", (id,))
        return summary
    return None


@contextmanager
def lifted(writer: Writer) -> Iterator[None]:
    """Inside, the file holds only what the fold found. Afterwards each correction is made again. Do not commit."""
    log = writer.execute("SELECT summary, steps, undo FROM corrections ORDER BY id").fetchall()
    for _, steps, undo in reversed(log):
        take_back(writer, json.loads(undo) if _steps(steps) else [])
    writer.execute("DELETE FROM corrections")
    writer.release_ids()
    yield
    for summary, steps, undo in log:
        again = _steps(steps)
        record_changes(writer, summary, take(writer, again) if again else json.loads(undo), again)


def drop_recording(writer: Writer, recording: int) -> None:
    """Take a recording, whose spans are already deleted, out of the log."""
    for id, steps, undo in writer.execute("SELECT id, steps, undo FROM corrections").fetchall():
        kept = [one for step in _steps(steps) if (one := _without(writer, step, recording))]
        entries = [entry for entry in json.loads(undo) if entry[2].get("recording") != recording]
        if kept or (not _steps(steps) and entries):
            query = "UPDATE corrections SET steps = ?, undo = ? WHERE id = ?"
            writer.execute(query, (_text(kept), json.dumps(entries), id))
        else:
            writer.execute("DELETE FROM corrections WHERE id = ?", (id,))


def _without(reader: Reader, step: Step, recording: int) -> Step | None:
    spans, kind = [one for one in step.spans if one.recording != recording], KINDS[step.kind]
    if spans or not step.spans:
        return replace(step, spans=spans)
    if step.do in ("claim", "move", "put"):  # the object may live on in recordings that were indexed later
        where = f"{kind.identity} IN (SELECT id FROM {kind.identities} WHERE key = ?)"
        if spans := anchors_of(reader, kind, where, [step.key]):
            return replace(step, do="claim" if step.do == "claim" else "move", spans=spans)
    return None


def _text(steps: Sequence[Step]) -> str:
    return json.dumps([vars(step) for step in steps])


def _steps(text: str) -> list[Step]:
    return [Step.parse(one) for one in json.loads(text)]
