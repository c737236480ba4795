"""The mean view of each object or place. A large memory keeps them, so that a search need not read every view."""

import hashlib
from contextlib import suppress

import numpy as np

from firsthand.base.errors import MemoryFileError
from firsthand.base.observation import unit
from firsthand.query.search.views import CountCallback, Views
from firsthand.store.codec import decode_features
from firsthand.store.reader import Reader, reading
from firsthand.store.schema import OF_NO_SPAN
from firsthand.store.writer import writing

WORTH_KEEPING = 1000  # spans; fewer are read again in a few milliseconds
SPANS = [("id", "<i8"), ("spans", "<i8"), ("stamp", "<f8")]


def mean_views(views: Views, size: int, known: np.ndarray | None, progress: CountCallback) -> np.ndarray:
    """Records in order of `id`, with its number of `spans` and its `mean`, which is zero if it has no picture.

    Only those whose spans differ from the `known` records, or else from the file's, are worked out.
    """
    kind, record = views.kind, np.dtype([*SPANS, ("mean", "<f2", size)])
    name = f"{views.encoder.id} {kind.identities}"
    with reading(views.path) as reader:
        row = reader.execute("SELECT feature, vectors FROM looks WHERE model = ?", (name,)).fetchone()
        kept_for, content = row if row and not len(row[1]) % record.itemsize else (None, b"")
        kept, history = np.frombuffer(content, record), _history(reader)
        if kept_for == history:
            return kept
        # The sum changes with any span that comes, goes or is trimmed, and an index alone gives it.
        query = f"SELECT {kind.identity}, count(*), total(id + start_s + 3.14159 * end_s) FROM {kind.spans} GROUP BY 1"
        now = np.array(reader.execute(query).fetchall(), SPANS)
    records, stale = _carried_over(kept if known is None else known, now)
    for owner, vectors in views.of(stale, progress):
        records["mean"][np.searchsorted(now["id"], owner)] = unit(decode_features([vectors], size).sum(0))
    if now["spans"].sum() > WORTH_KEEPING and not views.unsaved:
        _keep(views, name, history, records.tobytes())
    return records


def _history(reader: Reader) -> bytes:
    """Spans change by indexing and by corrections, which show here. A rebuild also drops the kept means."""
    digest = hashlib.sha256(ascii(reader.meta("settings")).encode())
    for query in ("SELECT id, duration_s, status FROM recordings", "SELECT id FROM corrections"):
        digest.update(ascii(reader.execute(f"{query} ORDER BY id").fetchall()).encode())
    return digest.digest()


def _carried_over(known: np.ndarray, now: np.ndarray) -> tuple[np.ndarray, list[int]]:
    """Records for the spans as they are `now`, and the ids whose means are not among the `known`."""
    known = known if len(known) else np.zeros(1, known.dtype)
    records, columns = known[np.searchsorted(known["id"], now["id"]).clip(max=len(known) - 1)], list(dict(SPANS))
    stale = now["id"][records[columns] != now].tolist()
    records[columns] = now
    return records, stale


def _keep(views: Views, name: str, history: bytes, content: bytes) -> None:
    with suppress(MemoryFileError), writing(views.path, wait_s=0) as writer:
        if _history(writer) == history:  # or it might hold what was forgotten meanwhile
            writer.execute("DELETE FROM looks WHERE model = ?", (name,))
            row = name, OF_NO_SPAN, history, content
            writer.execute("INSERT INTO looks SELECT ?, min(id), ?, ?, ? FROM recordings", row)
            writer.commit()
