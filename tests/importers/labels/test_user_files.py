"""The label files beside the repository, which are laid out as other tools write them."""

import pytest
from support import ROOT

from firsthand import InputError, Recording
from firsthand.base.records import RecordedFile
from firsthand.importers.labels.actions import read_actions
from firsthand.importers.labels.timeline import read_coded_spans
from firsthand.importers.labels.videos import Videos

FOLDER = ROOT.parent / "shared/user-files"
pytestmark = pytest.mark.skipif(not FOLDER.is_dir(), reason="needs ../shared/user-files")
LENGTHS_S = {"bench.mp4": 12, "p01/session.mp4": 6, "p02/session.mp4": 6, "shelf.mp4": 20}
FILES = [RecordedFile(f"/out/labelled/{name}", name, 0, length_s) for name, length_s in LENGTHS_S.items()]
FOUR = [Recording(id, (file.path,), file.duration_s, True, parts=(file,)) for id, file in enumerate(FILES, 1)]
ONE = FOUR[:1]
STEPS = [(1, 1, 4, "fit bracket"), (1, 4, 7.2, "tighten"), (1, 8, 11, "wipe")]
TABULAR = [STEPS[0], (1, 4.001, 7.2, "tighten"), STEPS[2]]


def read(name, recordings, tier=None):
    actions = read_actions([FOLDER / name], Videos(recordings), tier)
    return [(action.recording, action.start_s, action.end_s, action.label) for action in actions]


@pytest.mark.parametrize(
    ("name", "recordings", "expected"),
    [
        ("boris-time-offset.csv", ONE, STEPS[:2]),
        ("boris-files-in-turn.csv", FOUR, [STEPS[0], (4, 2, 5, "stack")]),
        (
            "boris-own-hold.csv",
            FOUR,
            [(1, 1, 4, "reach"), (1, 4, 7.2, "hold"), (1, 8, 11, "release"), (4, 2, 5, "stack")],
        ),
        ("video-id-column.csv", FOUR, [STEPS[0], (4, 5, 9, "sort")]),
        ("own-export-other-memory.csv", FOUR, [(4, 2, 5, "stack"), (4, 5, 9, "sort")]),
        ("same-name-refused.csv", FOUR, [(2, 1, 3, "fit bracket"), (3, 2, 5, "tighten")]),
        ("boris-tabular.csv", FOUR, TABULAR),
        ("boris-project.boris", FOUR, TABULAR),
        ("label-studio-json.json", FOUR, STEPS),
        ("via-csv.csv", FOUR, STEPS),
        ("datavyu-csv.csv", ONE, STEPS),
        ("elan-tab-text.txt", ONE, STEPS),
        ("epic-columns.csv", FOUR, [STEPS[0], (1, 4, 7.2, "tighten bolt"), (1, 8, 11, "wipe bench")]),
        ("excel-windows-1252.csv", ONE, [(1, 1, 4, "Gehäuse öffnen"), (1, 4, 7.2, "Maß prüfen")]),
        ("xlsx-labels.xlsx", FOUR, STEPS),
    ],
)
def test_a_file_is_read_without_a_warning(name, recordings, expected, caplog):
    assert read(name, recordings) == expected
    assert not caplog.messages


def test_an_absent_video_is_named(caplog):
    assert read("video-id-column.csv", ONE) == STEPS[:1]
    assert "'shelf' is not among" in caplog.text


def test_an_overlap_is_told_of(caplog):
    assert read("overlapping-steps.csv", ONE) == [(1, 1, 4, "heat glue"), (1, 4, 8, "fit bracket"), (1, 9, 11, "wipe")]
    assert "from 4 to 6 s" in caplog.text


def test_one_of_two_categories_is_chosen():
    assert read("boris-two-categories.csv", ONE, "Task") == STEPS
    with pytest.raises(InputError, match="'Posture', 'Task'"):
        read("boris-two-categories.csv", ONE)


def test_a_corrected_export_is_a_true_timeline():
    spans = read_coded_spans(FOLDER / "timeline-from-own-export.csv", Videos(ONE))
    assert [(span.track, span.start_s, span.end_s, span.label) for span in spans] == [
        ("place", 0, 12, "bench"),
        ("right", 1, 4, "bracket"),
        ("left", 4, 7.2, "spanner"),
    ]
