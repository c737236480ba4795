import json

import pytest
from pympi import Eaf
from support import kitchen, memory_of

from firsthand import InputError, Recording
from firsthand.base.records import RecordedFile
from firsthand.importers.labels.actions import read_actions
from firsthand.importers.labels.videos import Videos

PARTS = RecordedFile("/v/b1.mp4", "1", 0, 40), RecordedFile("/v/b2.mp4", "2", 40, 60)
RECORDINGS = [
    Recording(1, ("/v/a.mp4",), 90.0, True, parts=(RecordedFile("/v/a.mp4", "0", 0, 90),)),
    Recording(2, ("/v/b1.mp4", "/v/b2.mp4"), 100.0, True, parts=PARTS),
]
CLEAN = [(1, 0, 61.5, "chop"), (1, 61.5, 70, "stir"), (1, 80, 90, "chop")]
HEADER = "recording,start_s,end_s,label\n"


def read(path, recordings=RECORDINGS, tier=None):
    actions = read_actions([path], Videos(recordings, lambda _: 25.0), tier)
    return [(action.recording, round(action.start_s, 3), round(action.end_s, 3), action.label) for action in actions]


def table(tmp_path, text):
    path = tmp_path / "labels.csv"
    path.write_text(text, newline="", encoding="utf-8")
    return path


@pytest.mark.parametrize(
    "text",
    [
        HEADER + "1,0,61.5,chop\n1,61.5,70,stir\n1,80,90,chop",
        "\ufeffMy study\r\n\r\nLabel;End;Start;Video\r\nchop;1:01,5;0:00;A.MP4\r\n;;;\r\n"
        " CHOP ;1:30;1:20;a\r\nstir;70;61,5;1.0\r\n",
        HEADER + "a.mp4,0,61.9,chop\na.mp4,61.5,70,stir\na.mp4,80,90.4,chop\na.mp4,80,90.4,chop",
        "Observation id\tMedia file name\tBehavior\tBehavior type\tStart (s)\tStop (s)\n"
        "day 1\tC:\\v\\a.mp4\tchop\tSTATE\t0\t61.5\nday 1\tC:\\v\\a.mp4\tstir\tSTATE\t61.5\t70\n"
        "a\tNA\tcough\tPOINT\t75\t75\na\tNA\tchop\tSTATE\t80\t90\n",
    ],
)
def test_a_table_as_people_save_it(tmp_path, text):
    assert read(table(tmp_path, text)) == CLEAN


def test_times_count_from_the_file_that_is_named_or_from_the_only_recording(tmp_path):
    assert read(table(tmp_path, HEADER + "b2.mp4,5,9,x\nb1.mp4,50,60,y")) == [(2, 45, 49, "x"), (2, 50, 60, "y")]
    assert read(table(tmp_path, "start,end,action\n1,2,x"), RECORDINGS[:1]) == [(1, 1, 2, "x")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HEADER + "1,80,90.6,chop", "line 2: it runs to 90.6 s, but a.mp4 lasts 90.0 s"),
        (HEADER + "1,5,4,chop", "line 2: it ends at 4 s"),
        (HEADER + "c.mp4,0,1,chop", "'c.mp4' is not among the memory's videos"),
        (HEADER + "1,soon,1,chop", "line 2: 'soon' is not a time"),
        (HEADER + "1,0,1,", "line 2: a label cannot be empty"),
        ("start,end,label\n0,1,chop", "line 2: it names no recording"),
        (HEADER, "no labels"),
        ("1,0,1,chop", "no header row"),
    ],
)
def test_a_wrong_table_names_its_row(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(table(tmp_path, text))


def test_elan_with_references_and_slots_without_a_time(tmp_path):
    eaf = Eaf()
    eaf.add_linked_file("file:///elsewhere/a.mp4", mimetype="video/mp4")
    eaf.add_tier("steps")
    for start_ms, end_ms, label in [(0, 2000, "chop"), (2000, 6000, "stir")]:
        eaf.add_annotation("steps", start_ms, end_ms, label)
    path = tmp_path / "coding.eaf"
    eaf.to_file(str(path))
    assert read(path) == [(1, 0, 2, "chop"), (1, 2, 6, "stir")]

    eaf.add_linguistic_type("gloss", "Symbolic_Association", False)
    eaf.add_tier("verbs", "gloss", "steps")
    eaf.add_ref_annotation("verbs", "steps", 3000, "mix")
    first, second = eaf.tiers["steps"][0]
    shared = eaf.tiers["steps"][0][first][1]
    eaf.timeslots[shared] = None
    eaf.tiers["steps"][0][second] = (shared, *eaf.tiers["steps"][0][second][1:])
    eaf.to_file(str(path))
    assert read(path, tier="Steps") == [(1, 0, 3, "chop"), (1, 3, 6, "stir")]
    assert read(path, tier="verbs") == [(1, 3, 6, "mix")]
    with pytest.raises(InputError, match=r"--tier .* 'steps', 'verbs'"):
        read(path)
    path.write_text("<ANNOTATION_DOC", encoding="utf-8")
    with pytest.raises(InputError, match="damaged XML"):
        read(path)


def test_actions_are_exported_and_read_back(tmp_path):
    memory = memory_of(tmp_path / "m", kitchen())
    steps = [(1, 0, 4, "<b>=1+1"), (1, 4, 10, "stir"), (1, 10, 12, "stir")]
    for step in steps:
        memory.add_action(*step)
    for name in ("a.csv", "a.eaf", "a.boris", "a.vtt", "report.html"):
        memory.export(tmp_path / name)
    assert read(tmp_path / "a.csv", memory.recordings()) == read(tmp_path / "a.eaf", memory.recordings()) == steps
    events = json.loads((tmp_path / "a.boris").read_text(encoding="utf-8"))["observations"]["video1"]["events"]
    assert [event[0] for event in events if event[2] == "stir"] == [4, 10, 10.001, 12]
    assert "action: &lt;b&gt;=1+1" in (tmp_path / "a.vtt").read_text(encoding="utf-8")
    assert "<b>=1+1" not in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "action,,stir,,,2,8.0,0.2667,4.0,240.0,2.8284" in (tmp_path / "report.csv").read_text(encoding="utf-8")
