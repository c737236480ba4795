"""Removing a recording from a memory."""

from firsthand.corrections.log import drop_recording
from firsthand.store.schema import KINDS, OF_NO_SPAN
from firsthand.store.writer import Writer


def delete_recording(writer: Writer, recording: int) -> None:
    for kind in KINDS.values():
        writer.reserve(kind.spans, writer.new_id(kind.spans) - 1)  # the log may still speak of these ids
    for table in ("interactions", "visits", "actions", "live", "looks", "thumbnails", "observations", "tags", "files"):
        writer.execute(f"DELETE FROM {table} WHERE recording = ?", (recording,))
    writer.execute("DELETE FROM looks WHERE start_s = ?", (OF_NO_SPAN,))
    writer.execute("DELETE FROM meta WHERE key = ?", (f"faults_{recording}",))
    writer.execute("DELETE FROM recordings WHERE id = ?", (recording,))
    drop_recording(writer, recording)
