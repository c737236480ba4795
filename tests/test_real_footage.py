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


def test_the_development_timelines(run, detector, tmp_path):
    table = ROOT / "labels/timeline-dev.csv"
    memory = tmp_path / "development.firsthand"
    rows = table.read_text(encoding="utf-8").splitlines()[1:]
    files = sorted({DATA / row.split(",")[0] for row in rows})
    joined = [file for file in files if file.is_relative_to(DATA / "hd-epic")]
    firsthand.index(joined, memory, join=True, detector=detector)
    firsthand.index([file for file in files if file not in joined], memory, detector=detector)

    scores = json.loads(run("evaluate", "timeline", memory, table, "--json").stdout)
    holds = scores["interactions"]
    visits = scores["visits"]
    assert_floors(holds, aiou_p=0.70, aiou_gt=0.54, holding_right=0.92, not_holding_right=0.85, pair_f1=0.43)
    assert_floors(visits, aiou_p=0.81, aiou_gt=0.80, pair_f1=0.66)
    assert abs(holds["delta_n"]) <= 0.3 * holds["true"]
    assert abs(visits["delta_n"]) <= 0.15 * visits["true"]
