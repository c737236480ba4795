"""Nothing that the action commands save replaces someone's work."""

import shutil

import pytest
from action_samples import TINY, cooking, tiny_model, write_mstcn, write_rulstm

from firsthand import OutputError, actions
from firsthand.actions.training import checkpoint, ensemble

SMALL = " ".join(f"--set {name}={value}" for name, value in TINY.items())


@pytest.fixture
def command(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_mstcn(tmp_path / "data")
    write_rulstm(tmp_path / "epic")
    (tmp_path / "out").mkdir()
    actions.train(actions.read_dataset("data", modalities=()), "next", "model", **TINY)
    actions.train(actions.read_dataset("epic"), "next", "epic-model", **TINY)
    return lambda line: run("actions", *line.split())


@pytest.mark.parametrize(
    ("line", "output"),
    [
        (f"train data --task next -o out/m {SMALL}", "out/m"),
        (f"benchmark data --task dense --task next --models out {SMALL}", "out/next-default-2.safetensors"),
        ("evaluate model data --plot out/a.svg", "out/a.svg"),
        ("evaluate model data --predictions out", "out/P00_toast.txt"),
        ("submit epic-model epic --validation -o out/t.json --sls 0 0 0", "out/t.json"),
    ],
)
def test_someones_file_is_replaced_only_when_asked(command, tmp_path, line, output):
    file = tmp_path / output
    file.write_bytes(b"a day's work")

    refused = command(line)
    assert (refused.exit_code, refused.stdout) == (1, "")
    assert "--overwrite" in refused.stderr
    assert list(file.parent.iterdir()) == [file]
    assert file.read_bytes() == b"a day's work"

    assert command(f"{line} --overwrite").exit_code == 0
    assert file.read_bytes() != b"a day's work"
    assert command(line).exit_code == 0


@pytest.mark.parametrize(
    ("line", "output"),
    [
        ("train data --task next -o data/mapping.txt", "data/mapping.txt"),
        ("evaluate model data --predictions data/groundTruth", "data/groundTruth/P00_tea.txt"),
        ("submit epic-model epic -o epic-model --sls 0 0 0", "epic-model"),
    ],
)
def test_an_input_is_never_replaced(command, tmp_path, line, output):
    before = (tmp_path / output).read_bytes()
    assert "is an input" in command(f"{line} --overwrite").stderr
    assert (tmp_path / output).read_bytes() == before


def test_training_on_a_memory_spares_its_labels_and_any_video(run, scene_memory, tmp_path):
    labels = tmp_path / "a.csv"
    labels.write_bytes(b"start_s,end_s,label\n0,1,cut\n1,2,stir\n")
    video = tmp_path / "other.mp4"
    shutil.copy(scene_memory.recordings()[0].parts[0].path, video)
    for output in (labels, video):
        before = output.read_bytes()
        options = "--task", "segment", "--labels", labels, "-o", output, "--overwrite"
        assert "is not overwritten" in run("actions", "train", scene_memory.path, *options).stderr
        assert output.read_bytes() == before


def test_the_library_refuses_before_it_trains(tmp_path, monkeypatch):
    folder = write_mstcn(tmp_path / "data")
    monkeypatch.setattr(ensemble, "NetworkTrainer", None)
    with pytest.raises(OutputError, match="is an input"):
        actions.train(actions.read_dataset(folder), "next", folder / "mapping.txt", overwrite=True)


def test_a_file_that_takes_the_checkpoints_name_is_left_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoint, "EVERY_S", 0)

    def take_the_name(*_):
        for file in tmp_path.glob("*.checkpoint"):
            if not taken:
                file.write_bytes(b"mine")
                taken.append(file)

    taken = []
    tiny_model("next", cooking(), output=tmp_path / "model", epochs=3, progress=take_the_name)
    assert taken[0].read_bytes() == b"mine"
