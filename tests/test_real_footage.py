"""The accuracy gate. Each floor is a little under its figure in docs/research/accuracy.md, to allow for rounding."""

import json

from support import DATA, ROOT, needs_data

import firsthand

pytestmark = needs_data


def assert_floors(scores, **floors):
    assert {name: scores[name] for name, floor in floors.items() if scores[name] < floor} == {}


def test_hands_and_held_objects_on_visor(run):
    scores = json.loads(run("evaluate", "detector", DATA / "frames/visor-check", "--json").stdout)
    assert_floors(scores, hand_recall=0.94, hand_precision=0.94, side_accuracy=0.96, object_recall=0.62)


def test_the_timeline_of_footage_that_was_not_trained_on(run, detector, tmp_path):
    table, memory = ROOT / "labels/timeline-test.csv", tmp_path / "test.firsthand"
    files = sorted({DATA / line.split(",")[0] for line in table.read_text().splitlines()[1:]})
    joined = [file for file in files if file.is_relative_to(DATA / "hd-epic")]
    firsthand.index(joined, memory, join=True, detector=detector)
    firsthand.index([file for file in files if file not in joined], memory, detector=detector)
    holds, visits = json.loads(run("evaluate", "timeline", memory, table, "--json").stdout).values()
    assert_floors(holds, aiou_p=0.54, aiou_gt=0.54, holding_right=0.91, not_holding_right=0.86, pair_f1=0.37)
    assert_floors(visits, aiou_p=0.65, aiou_gt=0.73, pair_f1=0.58)
    assert all(abs(scores["delta_n"]) <= 0.3 * scores["true"] for scores in (holds, visits))
