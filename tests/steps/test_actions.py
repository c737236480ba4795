import json
import sqlite3
from contextlib import closing

import pytest
from support import memory_of, routine

from firsthand import InputError, ModelError
from firsthand.steps.videos import video_of
from firsthand.store.reader import reading
from firsthand.video.frame import slot_of

QUICK = {"members": 1, "epochs": 4, "epoch_steps": 25}


def write_labels(path, recording, steps):
    rows = [f"{recording},{start_s},{end_s},{label}" for start_s, end_s, label in steps]
    path.write_text("\n".join(["recording,start_s,end_s,label", *rows]), encoding="utf-8")
    return path


@pytest.fixture
def work(tmp_path):
    """Two recordings of one routine. Only the first 15 cycles of the first are labelled.

    Returns the memory, the label file, and the true steps of the second recording.
    """
    first, first_steps = routine(18)
    second, second_steps = routine(3, seed=1)
    memory = memory_of(tmp_path / "m", first, second)
    labels = write_labels(tmp_path / "l.csv", 1, first_steps[:45])
    return memory, labels, second_steps


@pytest.fixture
def model(tmp_path):
    """Where a test saves its model."""
    return tmp_path / "model"


def test_from_a_few_labels_to_the_time_of_each_step(run, work, model):
    memory, labels, truth = work
    options = "--labels", labels, "--task", "segment", "--set", "members=1", "--set", "epochs=6", "--json"
    trained = json.loads(run("actions", "train", memory.path, "-o", model, *options).stdout)
    assert trained["held_out"]["accuracy"] > 85 > 50 > trained["held_out"]["baseline"]["accuracy"]

    labelled_id = memory.add_action(2, 0, 1, "mine")
    segments = json.loads(run("actions", "predict", model, memory.path, "--recording", 2, "--json").stdout)["segments"]
    assert [segment["label"] for segment in segments] == [label for _, _, label in truth]
    true_ends_s = [end_s for _, end_s, _ in truth]
    assert [segment["end_s"] for segment in segments] == pytest.approx(true_ends_s, abs=2)  # the idle time
    stored = [(action.id == labelled_id, action.predicted) for action in memory.actions()]
    assert stored == [(True, False)] + [(False, True)] * 9
    assert memory.ask("during", action="STIR").totals[0].id == 2
    scored = run("actions", "evaluate", model, memory.path, "--labels", write_labels(labels, 2, truth))
    assert ["f1_50", "100.0"] in [line.split()[:2] for line in scored.stdout.splitlines()] and not scored.stderr

    memory.change_action(memory.actions()[2].id, label="Whisk")
    memory.predict_actions(model)
    memory.rebuild()
    assert [action.label for action in memory.actions(predicted=False)] == ["mine", "Whisk"]
    while memory.undo():
        pass
    assert memory.actions() == []


def test_marked_actions_are_learned_from_and_too_few_are_said_to_be(work, model):
    memory, labels, truth = work
    with pytest.raises(InputError, match="no action is labelled"):
        memory.train_actions("recognise", model)
    assert memory.import_actions(write_labels(labels, 2, truth[:6])) == 6
    trained = memory.train_actions("recognise", model, **QUICK)
    assert trained["held_out"] is None and "too few" in trained["caveat"]
    unnamed = [(start_s, end_s, "?") for start_s, end_s, _ in truth[6:]]
    named = memory.predict_actions(model, labels=write_labels(labels, 2, unnamed))
    assert [segment["label"] for segment in named["segments"]] == [label for _, _, label in truth]


@pytest.mark.parametrize("task", ["next", "dense"])
def test_an_anticipation_is_the_same_with_or_without_later_video(work, model, tmp_path, task):
    memory, labels, truth = work
    memory.train_actions(task, model, labels, **QUICK)
    at_s = truth[3][1] - 1
    first, _ = routine(18)
    second, _ = routine(3, seed=1)
    cut = memory_of(tmp_path / "cut", first, [observation for observation in second if observation.time_s < at_s])
    answer = memory.predict_actions(model, recording=2, at=at_s)
    assert answer == cut.predict_actions(model)
    if task == "next":
        assert answer["next"][0]["label"] == truth[4][2]
    else:
        assert answer["segments"][0]["start_s"] == at_s


def test_a_model_is_refused_on_other_features(work, model):
    memory, labels, _ = work
    memory.train_actions("segment", model, labels, members=1, epochs=1, epoch_steps=1)
    with closing(sqlite3.connect(memory.path)) as database, database:
        database.execute("""UPDATE meta SET value = '"other"' WHERE key = 'features'""")
    with pytest.raises(ModelError, match="another backbone"):
        memory.predict_actions(model)


def test_a_sample_that_was_left_out_repeats_the_one_before_even_at_the_cut(scene_memory):
    with reading(scene_memory.path) as reader:
        slots = {slot_of(observation.time_s, 4) for observation in reader.observations(1)}
    spared = next(slot for slot in range(max(slots)) if slot not in slots)
    for until_s in ((spared + 1) / 4, (spared + 4) / 4):
        video = video_of(scene_memory.path, scene_memory.recordings()[0], ["scene"], 4, [], until_s=until_s)
        (rows,) = video.features.values()
        assert rows[spared].any() and (rows[spared] == rows[spared - 1]).all()
