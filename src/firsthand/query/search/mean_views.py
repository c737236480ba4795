"""The mean view of each object or place. A large memory keeps them, so that a search need not read every view."""

from contextlib import suppress

import numpy as np

from firsthand.base.errors import MemoryFileError
from firsthand.base.observation import unit
from firsthand.query.search.views import CountCallback, ViewVectors
from firsthand.store.codec import decode_features
from firsthand.store.reader import reading
from firsthand.store.view_vectors import StoredMeans, history_digest, read_means, save_means, span_checksums
from firsthand.store.writer import writing

WORTH_KEEPING = 1000  # spans; fewer are read again in a few milliseconds
CHECKSUM_FIELDS = [("id", "<i8"), ("spans", "<i8"), ("checksum", "<f8")]


def mean_views(views: ViewVectors, size: int, known: np.ndarray | None, progress: CountCallback) -> np.ndarray:
    """Return a structured array with a record for each object or place, in order of id.

    A record has the `id`, the number of `spans`, their `checksum`, and the `mean` view: [size] 16-bit floats of unit
    length, or zeros if there is no picture. A mean is worked out only where the spans differ from those of the
    `known` records or, without any, from those of the records in the file.
    """
    record_type = np.dtype([*CHECKSUM_FIELDS, ("mean", "<f2", size)])
    with reading(views.path) as reader:
        history = history_digest(reader)
        stored = read_means(reader, views.kind, views.encoder.id)
        if stored is None or len(stored.content) % record_type.itemsize:
            stored = StoredMeans(history=b"", content=b"")
        stored_records = np.frombuffer(stored.content, record_type)
        if stored.history == history:
            return stored_records
        checksums = np.array(span_checksums(reader, views.kind), CHECKSUM_FIELDS)

    records, stale_ids = _carry_over(stored_records if known is None else known, checksums)
    for owner, stored_vectors in views.read(stale_ids, progress):
        vectors = decode_features([stored_vectors], size)
        records["mean"][np.searchsorted(checksums["id"], owner)] = unit(vectors.sum(0))
    if checksums["spans"].sum() > WORTH_KEEPING and not views.unsaved:
        _try_to_save(views, StoredMeans(history, records.tobytes()))
    return records


def _carry_over(known: np.ndarray, checksums: np.ndarray) -> tuple[np.ndarray, list[int]]:
    """Return a record for each of the present checksums, and the ids whose means are not among the `known`."""
    if len(known) == 0:
        known = np.zeros(1, known.dtype)
    positions = np.searchsorted(known["id"], checksums["id"]).clip(max=len(known) - 1)
    records = known[positions]
    fields = [name for name, _ in CHECKSUM_FIELDS]
    is_stale = records[fields] != checksums
    records[fields] = checksums
    return records, checksums["id"][is_stale].tolist()


def _try_to_save(views: ViewVectors, means: StoredMeans) -> None:
    with suppress(MemoryFileError), writing(views.path, wait_s=0) as writer:
        if history_digest(writer) == means.history:  # or they might hold what was forgotten meanwhile
            save_means(writer, views.kind, views.encoder.id, means)
            writer.commit()
