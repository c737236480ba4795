import csv
import io
import json
from pathlib import Path

import pytest

from firsthand import Interaction, Object, Place, Recording, Visit
from firsthand.exporters.formats.csv_table import as_csv
from firsthand.exporters.formats.json_document import as_json
from firsthand.exporters.job import ExportJob
from firsthand.query.summary import summarise
from firsthand.query.timeline import Timeline

TIMELINE = Timeline(
    [Recording(1, ("a.mp4",), 61.2, True), Recording(2, ("b.mp4",), 9.0, False)],
    [
        Interaction(1, 1, 3.1, 30.0, "right", 4, ((3.1, 0.3, 0.4, 0.5, 0.600001),), end_seen=False, confidence=0.93),
        Interaction(2, 1, 5.0, 8.0, "left", 4, ()),
        Interaction(3, 2, 1.0, 2.0, "left", 4, ()),
    ],
    [Visit(1, 1, 0.0, 20.5, 2), Visit(2, 1, 25.0, 40.0, 1)],
    [Object(4, "=1+1")],
    [Place(1, None), Place(2, 'the "big", sink')],
)
JOB = ExportJob(Path("a.firsthand"), TIMELINE, 0.25, print)


def test_json_has_the_documented_shape():
    document = json.loads(as_json(JOB))
    assert {name: rows[0] for name, rows in document.items() if rows} == {
        "recordings": {"id": 1, "files": ["a.mp4"], "duration_s": 61.2, "complete": True}
        | {"tags": [], "gaps": [], "started_at": None},
        "interactions": {
            **{"id": 1, "recording": 1, "start_s": 3.1, "end_s": 30.0, "hand": "right", "object": 4},
            "boxes": [[3.1, 0.3, 0.4, 0.5, 0.6]],
            "start_seen": True,
            "end_seen": False,
            "confidence": 0.93,
            "checked": False,
        },
        "visits": {"id": 1, "recording": 1, "start_s": 0.0, "end_s": 20.5, "place": 2, "checked": False},
        "objects": {"id": 4, "name": "=1+1", "guesses": [], "guessed_label": None},
        "places": {"id": 1, "name": None, "guesses": [], "guessed_label": None},
    }


def test_csv_is_in_time_order_with_places_and_inert_names():
    rows = list(csv.DictReader(io.StringIO(as_csv(JOB))))
    assert [(row["kind"], row["start_s"], row["place"]) for row in rows] == [
        ("visit", "0.0", "2"),
        ("interaction", "3.1", "2"),
        ("interaction", "5.0", "2"),
        ("visit", "25.0", "1"),
        ("interaction", "1.0", ""),
    ]
    assert list(rows[1].items())[-5:-2] == [("start_seen", "True"), ("end_seen", "False"), ("confidence", "0.93")]
    assert (rows[1]["object_name"], rows[1]["place_name"]) == ("'=1+1", 'the "big", sink')


def test_an_object_in_both_hands_is_timed_once():
    (use,) = summarise(TIMELINE).objects
    assert (use.held_s, use.hands, use.places) == (pytest.approx(27.9), ("left", "right"), (2, 1))
