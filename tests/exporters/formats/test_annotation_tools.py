import json
from collections import defaultdict
from html import unescape
from xml.etree import ElementTree

import numpy as np
import pandas
import pympi
import pytest
import webvtt

from firsthand.exporters.export import export

HOSTILE = "<b>=1+1"


def test_elan_gets_a_further_tier_where_spans_overlap(study, tmp_path):
    first, second = (pympi.Eaf(str(file)) for file in export(study, tmp_path / "out", "eaf"))
    assert {name: first.get_annotation_data_for_tier(name) for name in first.get_tier_names()} == {
        "action": [],
        "left hand": [(500, 2000, HOSTILE)],
        "left hand 2": [(1000, 1500, HOSTILE)],
        "right hand": [(1500, 2500, HOSTILE), (2500, 4000, "mug (red), $5 #2")],
        "place": [(0, 2000, "place 1"), (2500, 4000, "sink & --> tap")],
        "file": [(0, 3000, "day 1.mp4"), (3000, 4000, "day 1b.mp4")],
    }
    assert second.get_annotation_data_for_tier("left hand") == []
    assert second.get_annotation_data_for_tier("right hand")[1] == (1000, 1001, "mug (red), $5 #3")
    assert second.get_linked_files() == [
        {"MEDIA_URL": "file:///" + study.with_name("day 2.mov").as_posix().lstrip("/"), "MIME_TYPE": "video/quicktime"}
    ]


def test_subtitles_are_in_order_and_names_stay_text(study, tmp_path):
    export(study, tmp_path / "a.vtt", recording="day 1b.mp4")
    assert [(cue.start[6:], cue.end[6:], unescape(cue.text)) for cue in webvtt.read(tmp_path / "a.vtt")] == [
        ("00.000", "02.000", "place: place 1"),
        ("00.500", "02.000", f"left hand: {HOSTILE}"),
        ("01.000", "01.500", f"left hand: {HOSTILE}"),
        ("01.500", "02.500", f"right hand: {HOSTILE}"),
        ("02.500", "04.000", "place: sink & --> tap"),
        ("02.500", "04.000", "right hand: mug (red), $5"),
    ]


def test_boris_rows_pair_up_and_use_declared_codes(study, tmp_path):
    export(study, tmp_path / "a.boris")
    project = json.loads((tmp_path / "a.boris").read_text("utf-8"))
    first, second = project["observations"].values()
    behaviours = project["behaviors_conf"].values()
    modifiers = {behaviour["code"]: behaviour["modifiers"]["0"]["values"] for behaviour in behaviours}
    subjects = {subject["name"] for subject in project["subjects_conf"].values()}
    times = defaultdict(list)
    for time_s, subject, code, modifier, _ in first["events"]:
        assert subject in subjects and modifier in modifiers[code]
        times[subject, modifier].append(time_s)
    assert times == {
        ("left hand", HOSTILE): [0.5, 2.0],
        ("right hand", HOSTILE): [1.5, 2.5],
        ("right hand", "mug red $5 #2"): [2.5, 4.0],
        ("wearer", "place 1"): [0.0, 2.0],
        ("wearer", "sink & --> tap"): [2.5, 4.0],
    }
    assert [first["media_info"]["length"][file] for file in first["file"]["1"]] == [3.0, 1.0]
    assert (second["date"], second["independent_variables"]) == ("2026-05-02T14:00:00", {"participant": "P02"})
    assert list(second["media_info"]["fps"].values()) == [10]


def test_label_studio_has_a_task_for_each_file_that_fits_the_config(study, tmp_path):
    tasks_file, config_file = export(study, tmp_path / "a.json", "label-studio")
    tasks = json.loads(tasks_file.read_text("utf-8"))
    config = ElementTree.parse(config_file).getroot()
    assert [task["data"]["fps"] for task in tasks] == pytest.approx([10, 3 / 0.9, 10])
    assert tasks[0]["data"]["video"].endswith("/day%201.mp4") and config.find("Video").get("frameRate") == "$fps"
    offered = {control.get("name"): [label.get("value") for label in control] for control in config}
    first, second = ({result["id"]: result for result in task["predictions"][0]["result"]} for task in tasks[:2])
    for result in (*first.values(), *second.values()):
        (label,) = result["value"].get("timelinelabels") or result["value"]["labels"]
        assert label in offered["object" if result["from_name"] == "box" else result["from_name"]] and "$" not in label
    assert first["interaction-1"]["value"] == {"ranges": [{"start": 6, "end": 20}], "timelinelabels": [HOSTILE]}
    assert [results["interaction-4"]["value"]["ranges"] for results in (first, second)] == [
        [{"start": 26, "end": 30}],
        [{"start": 1, "end": 4}],
    ]
    keys = first["box-1"]["value"]["sequence"]
    assert [key["frame"] for key in keys] == [6, 9, 11, 14, 16, 19, 20] and "box-2" not in first
    assert [key["enabled"] for key in keys] == [True] * 6 + [False]
    assert [keys[1][name] for name in ("x", "y", "width", "height")] == pytest.approx([8, 25, 25, 50], abs=0.05)


def test_mot_has_one_box_for_an_object_in_each_real_frame(study, tmp_path):
    export(study, tmp_path / "gt.txt", recording=1)
    rows = np.loadtxt(tmp_path / "gt.txt", delimiter=",")
    assert rows[:, :2].tolist() == [[frame, 1 if frame <= 25 else 2] for frame in range(6, 35)]
    by_frame = {int(row[0]): row[2:] for row in rows}
    assert by_frame[8] == pytest.approx([1 + 0.07 * 320, 61, 80, 120, 1, -1, -1, -1], abs=0.1)
    assert by_frame[32][:4] == pytest.approx([1 + 0.31 * 160, 31, 40, 60], abs=0.1)
    assert by_frame[33][0] == pytest.approx(1 + 0.375 * 160, abs=0.1)


def test_amego_files_load_as_its_own_code_loads_them(study, tmp_path):
    export(study, tmp_path / "out", "amego")
    held, visits = (pandas.read_json(tmp_path / "out" / kind / "day 1.json") for kind in ("HOI_AMEGO", "LS_AMEGO"))
    assert held.num_frame[0] == list(range(6, 21)) and held.side[0] == ["left"] * 15
    assert held.obj_bbox[0][0] == [16, 60, 80, 120] and len(held.obj_bbox[0]) == 15
    assert (held.num_frame[1], held.obj_bbox[1]) == ([11, 12, 13, 14, 15], [])
    assert (held.cluster.tolist(), held.last_frame.tolist()) == ([1, 1, 1, 2], [20, 15, 25, 34])
    assert np.stack(held.features).squeeze(1)[:2].tolist() == [[1, 0, 0, 0], [0, 0, 0, 0]]
    assert (visits.cluster.tolist(), visits.num_frame[1]) == ([1, 2], list(range(26, 35)))
