"""The rule of what may be replaced, in the commands that work on single frames."""

import pytest
from PIL import Image


@pytest.fixture
def frames(run, tmp_path):
    assert run("heads", "render", "-o", tmp_path / "frames", "--frames", "1").exit_code == 0
    return tmp_path / "frames"


@pytest.mark.parametrize("command", ["train", "looks", "ranges"])
def test_training_is_refused_before_it_starts(run, frames, tmp_path, command):
    (tmp_path / "notes").write_text("mine", encoding="utf-8")
    refusals = {
        "the file exists": [tmp_path / "notes"],
        "this is an input": [frames / "labels.json", "--overwrite"],
        "00000.jpg: this is an input": [frames / "00000.jpg", "--overwrite"],
        "No such file": [tmp_path / "missing" / "heads"],
    }
    for cause, arguments in refusals.items():
        result = run("heads", command, frames, "-o", *arguments)
        assert result.exit_code == 1 and cause in result.stderr
    assert (tmp_path / "notes").read_text(encoding="utf-8") == "mine"


def test_corrected_labels_outlast_rendering_and_extracting(run, frames, tmp_path):
    (tmp_path / "references.jsonl").write_text("", encoding="utf-8")
    for command in (["render", "--frames", "1"], ["extract", tmp_path / "references.jsonl", tmp_path]):
        (frames / "labels.json").write_text("corrected", encoding="utf-8")
        assert "has changed" in run("heads", *command, "-o", frames).stderr
        assert (frames / "labels.json").read_text(encoding="utf-8") == "corrected"
        assert run("heads", *command, "-o", frames, "--overwrite").exit_code == 0
        assert "annotations" in (frames / "labels.json").read_text(encoding="utf-8")


def test_drawings_replace_neither_each_other_nor_an_image_nor_an_edit(run, tmp_path):
    images = [tmp_path / name for name in ("a.jpg", "a.png", "a.detected.jpg")]
    for image in images:
        Image.new("RGB", (64, 48)).save(image)
    command = ["detect", *images, "--draw", tmp_path]
    assert run(*command).exit_code == 0
    drawings = sorted(set(tmp_path.iterdir()) - set(images))
    assert [path.name for path in drawings] == ["a.detected-2.jpg", "a.detected-3.jpg", "a.detected.detected.jpg"]

    drawings[1].write_text("edited", encoding="utf-8")
    assert "has changed" in run(*command).stderr
    assert run(*command, "--overwrite").exit_code == 0
    assert sorted(set(tmp_path.iterdir()) - set(images)) == drawings
    assert Image.open(drawings[1]).size == (64, 48)
