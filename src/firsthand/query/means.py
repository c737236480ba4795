"""The mean view of each object or place. A large memory keeps them, so that a search need not read every view."""

from contextlib import suppress

import numpy as np

from firsthand.errors import MemoryFileError
from firsthand.perception.observation import unit
from firsthand.query.views import Advance, Views
from firsthand.store.codec import decode_features
from firsthand.store.reader import reading
from firsthand.store.schema import OF_NO_SPAN
from firsthand.store.writer import writing

WORTH_KEEPING = 1000  # spans; fewer are read again in a few milliseconds


def mean_views(views: Views, size: int, known: np.ndarray | None, progress: Advance) -> np.ndarray:
    """Records in order of `id`, with its number of `spans` and its `mean`, which is zero if it has no picture.

    Only those whose spans differ from the `known` records, or else from the file's, are worked out.
    """
    kind, record = views.kind, np.dtype([("id", "<i8"), ("spans", "<i8"), ("stamp", "<f8"), ("mean", "<f2", size)])
    name = f"{views.encoder.id} {kind.identities}"
    with reading(views.path) as reader:
        if known is None:
            kept = b"".join(one for (one,) in reader.execute("SELECT vectors FROM looks WHERE model = ?", (name,)))
            known = np.frombuffer(b"" if len(kept) % record.itemsize else kept, record)
        # The sum changes with any span that comes, goes or is trimmed, and an index alone gives it.
        query = f"SELECT {kind.identity}, count(*), total(id + start_s + 3.14159 * end_s) FROM {kind.spans} GROUP BY 1"
        now = np.array(reader.execute(query).fetchall(), record.descr[:3])
    records, is_stale = np.zeros(len(now), record), np.ones(len(now), bool)
    if len(known):
        records = known[np.searchsorted(known["id"], now["id"]).clip(max=len(known) - 1)]
        is_stale = records[["id", "spans", "stamp"]] != now
    records[["id", "spans", "stamp"]] = now
    for owner, vectors in views.of(now["id"][is_stale].tolist(), progress):
        records["mean"][np.searchsorted(now["id"], owner)] = unit(decode_features([vectors], size).sum(0))
    if now["spans"][is_stale].clip(max=views.use.spans).sum() > WORTH_KEEPING and not views.unsaved:
        _keep(views, name, records.tobytes())
    return records


def _keep(views: Views, name: str, content: bytes) -> None:
    with suppress(MemoryFileError), writing(views.path, wait_s=0) as writer:
        writer.execute("DELETE FROM looks WHERE model = ?", (name,))
        writer.execute("INSERT INTO looks SELECT ?, min(id), ?, x'', ? FROM recordings", (name, OF_NO_SPAN, content))
        writer.commit()
