"""firsthand's own exports, read again."""

import json

import pytest
from support import kitchen, memory_of

from firsthand import OutputError
from firsthand.base.records import Action
from firsthand.corrections.actions import store_predictions
from firsthand.store.writer import writing

MARKED = [(0, 4, "-stir"), (4, 6, "hold")]
PREDICTED = (8, 12, "pour")


@pytest.fixture
def memory(tmp_path):
    memory = memory_of(tmp_path / "m", kitchen())
    for action in MARKED:
        memory.add_action(1, *action)
    with writing(memory.path) as writer:
        store_predictions(writer, {1: [Action(0, 1, *PREDICTED, predicted=True)]})
        writer.commit()
    return memory


def marked(memory):
    return [(action.start_s, action.end_s, action.label) for action in memory.actions() if not action.predicted]


@pytest.mark.parametrize("name", ["a.csv", "a.eaf", "a.boris"])
def test_predictions_come_back_only_when_asked_for(memory, tmp_path, name, caplog):
    memory.export(tmp_path / name)
    assert memory.import_actions(tmp_path / name) == 2
    assert marked(memory) == MARKED
    assert "left out 1 predicted action" in caplog.text
    memory.import_actions(tmp_path / name, "predicted action")
    assert marked(memory) == [*MARKED, PREDICTED]


def test_an_export_that_did_not_mark_its_predictions(memory, tmp_path, caplog):
    path = tmp_path / "a.boris"
    memory.export(path)
    path.write_text(path.read_text(encoding="utf-8").replace("predicted action", "wearer"), encoding="utf-8")
    memory.import_actions(path)
    assert marked(memory) == MARKED
    assert "left out 1 action that the memory has as predictions" in caplog.text
    memory.import_actions(path, "wearer")
    assert marked(memory) == [*MARKED, PREDICTED]


@pytest.mark.parametrize("name", ["a.csv", "a.eaf", "a.boris"])
def test_an_export_is_a_true_timeline(run, memory, tmp_path, name):
    memory.export(tmp_path / name)
    scores = json.loads(run("evaluate", "timeline", memory.path, tmp_path / name, "--json").stdout)
    for kind in scores.values():
        assert kind["true"] > 0
        assert (kind["delta_n"], kind["aiou_p"], kind["aiou_gt"]) == pytest.approx((0, 1, 1), abs=0.001)


def test_only_the_coded_part_is_scored(run, memory, tmp_path, caplog):
    first = memory.interactions()[0]
    table = tmp_path / "truth.csv"
    rows = f"recording,start_s,end_s,track,label\n1,{first.start_s},{first.end_s},{first.hand} hand,Mug\n"

    def scores(text):
        table.write_text(text, encoding="utf-8")
        return json.loads(run("evaluate", "timeline", memory.path, table, "--json").stdout)

    part = scores(rows)
    assert (part["interactions"]["predicted"], part["interactions"]["aiou_p"], part["visits"]["predicted"]) == (1, 1, 0)
    assert "only what it codes: 0:00.0 to 0:10.0 of 'video1.mp4'" in caplog.text
    assert "no row for left or place" in caplog.text
    whole = scores(f"{rows}1,0,{memory.recordings()[0].duration_s},coded,\n")
    assert whole["interactions"]["delta_n"] > 0


@pytest.mark.parametrize(
    ("row", "cause"),
    [("", "no rows"), ("1,2,1,left,x", "not after"), ("1,0,1,foot,x", "'foot'"), ("1,0,5,1,5,left,x", "more cells")],
)
def test_a_wrong_timeline_is_explained(run, memory, tmp_path, row, cause):
    (tmp_path / "truth.csv").write_text(f"recording,start_s,end_s,track,label\n{row}", encoding="utf-8")
    result = run("evaluate", "timeline", memory.path, tmp_path / "truth.csv")
    assert result.exit_code == 1
    assert cause in result.stderr


@pytest.mark.parametrize("task", ["segment", "next"])
def test_training_never_replaces_its_labels_or_a_video(memory, tmp_path, task):
    labels = tmp_path / "a.csv"
    memory.export(labels)
    video = tmp_path / "other.mp4"
    video.write_bytes(b"\0\0\0\x18ftypmp42")
    for output in (labels, video):
        before = output.read_bytes()
        with pytest.raises(OutputError, match="is not overwritten"):
            memory.train_actions(task, output, labels, overwrite=True)
        assert output.read_bytes() == before
