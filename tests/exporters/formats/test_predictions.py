"""Each format keeps predicted actions apart from marked ones."""

import json
from xml.etree import ElementTree

import pandas
import pympi
import webvtt

from firsthand.exporters.export import export


def exported(memory, name, format=None):
    return export(memory, memory.with_name(name), format, recording=2)[0]


def test_tables_have_a_column(predicted_study):
    rows = pandas.read_csv(exported(predicted_study, "a.csv")).query("kind == 'action'")
    actions = json.loads(exported(predicted_study, "a.json").read_text("utf-8"))["actions"]
    assert rows.predicted.tolist() == [action["predicted"] for action in actions] == [False, True]


def test_elan_has_a_tier(predicted_study):
    document = pympi.Eaf(str(exported(predicted_study, "a.eaf")))
    assert document.get_annotation_data_for_tier("action") == [(0, 500, "pour")]
    assert document.get_annotation_data_for_tier("predicted action") == [(1000, 2000, "pour")]


def test_boris_has_a_subject(predicted_study):
    project = json.loads(exported(predicted_study, "a.boris").read_text("utf-8"))
    (observation,) = project["observations"].values()
    events = [event[:2] for event in observation["events"] if event[2] == "pour"]
    assert events == [[0, "wearer"], [0.5, "wearer"], [1, "predicted action"], [2, "predicted action"]]
    subjects = [subject["name"] for subject in project["subjects_conf"].values()]
    assert subjects == ["left hand", "right hand", "wearer", "predicted action"]


def test_subtitles_say_so(predicted_study):
    texts = [cue.text for cue in webvtt.read(exported(predicted_study, "a.vtt"))]
    assert [text for text in texts if "pour" in text] == ["action: pour", "predicted action: pour"]


def test_label_studio_gets_no_annotation(predicted_study):
    tasks_file = exported(predicted_study, "a.json", "label-studio")
    (task,) = json.loads(tasks_file.read_text("utf-8"))
    marked, predicted = (result for result in task["predictions"][0]["result"] if result["from_name"] == "action")
    assert "annotations" not in task and "meta" not in marked
    assert predicted["meta"] == {"text": ["predicted action"]}
    assert len(ElementTree.parse(tasks_file.with_suffix(".xml")).findall("*[@name='action']")) == 1
