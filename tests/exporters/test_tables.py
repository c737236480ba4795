import pandas
import pytest

import firsthand
from firsthand.exporters.tables import tables

HOSTILE = "<b>=1+1"


def test_tables_are_data_frames_with_names_tags_and_clock_times(study):
    frames = {name: pandas.DataFrame(columns) for name, columns in tables(firsthand.open(study).timeline()).items()}
    assert [len(frame) for frame in frames.values()] == [6, 3, 0, 3, 2, 2, 0, 20, 0]
    held = frames["interactions"]
    assert held.groupby("tag_participant").duration_s.sum().to_dict() == pytest.approx({"P01": 4.5, "P02": 1.0002})
    assert held.ended_at[3] == pandas.Timestamp("2026-05-01 14:00:04", tz="UTC")
    assert (held.object_name[0], held.place_name[3]) == (HOSTILE, "sink & --> tap")
    assert frames["objects"].held_s[0] == 3.0
    assert frames["boxes"].iloc[0].tolist() == [
        1,
        1,
        "left",
        1,
        0.5,
        *[pytest.approx(corner, abs=1e-3) for corner in (0.05, 0.25, 0.3, 0.75)],
    ]
