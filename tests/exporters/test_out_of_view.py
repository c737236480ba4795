"""Doubt in the exports and the report: confidence, and each hand's time out of view."""

import csv
import json
from xml.etree import ElementTree

import pytest
from support import during, memory_of, observations, random_observations, thing

from firsthand.base.names import OUT_OF_VIEW, OUT_OF_VIEW_TIERS
from firsthand.importers.labels.timeline import read_coded_spans
from firsthand.query.label_videos import label_videos
from firsthand.query.statistics import statistics


@pytest.fixture
def memory(tmp_path):
    """The right hand is free for 5 s, holds for 8 s of which 2 s are out of view, and is then away for 3 s."""
    holding = during(3, left=[], right=[thing(0)])
    free = during(2.5, left=[], right=[])
    seen = observations(free, holding, during(2, left=[]), holding, free, during(3, left=[]))
    return memory_of(tmp_path / "m.firsthand", seen)


def test_json_and_tables_list_the_times_out_of_view(memory, tmp_path):
    memory.export(tmp_path / "m.json")
    assert json.loads((tmp_path / "m.json").read_text())["out_of_view"] == [
        {"recording": 1, "start_s": 5.5, "end_s": 7.5, "hand": "right"},
        {"recording": 1, "start_s": 13, "end_s": 16, "hand": "right"},
    ]
    assert memory.tables()["out_of_view"]["end_s"] == [7.5, 16]
    assert memory.tables()["interactions"]["confidence"] == [memory.interactions()[0].confidence]


def test_the_report_keeps_holding_free_and_out_of_view_apart(memory, tmp_path):
    page, table = memory.export(tmp_path / "m.html")
    rows = {(row["measure"], row["name"]): row for row in csv.DictReader(table.read_text().splitlines())}
    states = ("hand", "right"), ("idle hand", "right free"), ("idle hand", "right out of view")
    times_s = [float(rows[state]["time_s"]) for state in states]
    assert times_s == [8, 5, 3]
    assert float(rows["hand", "right"]["mean_confidence"]) == memory.interactions()[0].confidence
    assert page.read_text().count("<title>Out of view</title>") == 1


@pytest.mark.parametrize("seed", range(3))
def test_the_states_of_a_hand_add_up_to_the_recording(tmp_path, seed):
    seen = [sample for sample in random_observations(seed) if not 8 <= sample.time_s < 15]
    timeline = memory_of(tmp_path / "m", seen).timeline()
    overall = statistics(timeline).overall
    for side in ("left", "right"):
        assert sum(overall.states_s(side).values()) == pytest.approx(overall.duration_s)
        doubtful = [hold for hold in timeline.interactions if hold.hand == side and hold.confidence < 0.5]
        assert overall.tallies["hand"][side].doubtful == len(doubtful)


def test_elan_and_boris_show_the_times_out_of_view(memory, tmp_path):
    (elan,) = memory.export(tmp_path / "m.eaf")
    tier = ElementTree.parse(elan).find(f"TIER[@TIER_ID='{OUT_OF_VIEW_TIERS['right']}']")
    assert [value.text for value in tier.iter("ANNOTATION_VALUE")] == [OUT_OF_VIEW] * 2

    (boris,) = memory.export(tmp_path / "m.boris")
    (observation,) = json.loads(boris.read_text())["observations"].values()
    events = [event[:2] for event in observation["events"] if event[2] == OUT_OF_VIEW]
    assert events == [[time_s, "right hand"] for time_s in (5.5, 7.5, 13, 16)]


@pytest.mark.parametrize("name", ["m.eaf", "m.boris"])
@pytest.mark.parametrize("label", ["pour", OUT_OF_VIEW])
def test_time_out_of_view_is_read_back_as_neither_action_nor_hold(memory, tmp_path, name, label):
    memory.add_action(1, 1, 4, label)
    (file,) = memory.export(tmp_path / name)
    coded = read_coded_spans(file, label_videos(memory.recordings()))
    assert [span.track for span in coded if span.track != "place"] == ["right"]

    memory.undo()
    memory.import_actions(file)
    assert [(action.start_s, action.end_s, action.label) for action in memory.actions()] == [(1, 4, label)]
