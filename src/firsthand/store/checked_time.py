"""Rows of `checked_time`."""

from firsthand.base.records import CheckedTime
from firsthand.store.reader import Reader
from firsthand.store.writer import Writer


def checked_time_by_id(reader: Reader, recording: int) -> dict[int, CheckedTime]:
    query = "SELECT id, recording, start_s, end_s, track, coder FROM checked_time WHERE recording = ?"
    return {id: CheckedTime(*row) for id, *row in reader.execute(query, (recording,))}


def insert_checked_time(writer: Writer, id: int, time: CheckedTime) -> None:
    writer.insert("checked_time", vars(time) | {"id": id})


def delete_checked_time(writer: Writer, id: int) -> None:
    writer.execute("DELETE FROM checked_time WHERE id = ?", (id,))
