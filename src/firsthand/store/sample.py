"""Rows of `sample`: the windows that were drawn for checking, and the recordings that they were drawn from."""

import json
from collections.abc import Iterable
from typing import NamedTuple

import msgspec

from firsthand.store.codec import undamaged
from firsthand.store.reader import Reader
from firsthand.store.writer import Writer

WHOLE = 0  # the position of a row that stands for a whole recording


class SampledTime(NamedTuple):
    """A window or a whole recording, with the sums of its holds as they were when the sample was drawn."""

    position: int  # in the order of drawing, from 1
    recording: int
    start_s: float
    end_s: float
    sums: dict[str, float]


@undamaged()
def read_sample(reader: Reader) -> list[SampledTime]:
    rows = reader.execute("SELECT position, recording, start_s, end_s, sums FROM sample ORDER BY position, recording")
    return [
        SampledTime(position, recording, start_s, end_s, msgspec.json.decode(sums, type=dict[str, float]))
        for position, recording, start_s, end_s, sums in rows
    ]


def replace_sample(writer: Writer, sample: Iterable[SampledTime]) -> None:
    writer.execute("DELETE FROM sample")
    for time in sample:
        writer.insert("sample", time._asdict() | {"sums": json.dumps(time.sums)})
