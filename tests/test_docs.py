import re
from dataclasses import asdict

import pytest
from support import ROOT

import firsthand


def test_the_python_examples_run(clip, scene, tmp_path, monkeypatch, capsys):
    clip("my_video.mp4", 2, 6)
    scene.shot(5.0).picture.save(tmp_path / "a.jpg")
    monkeypatch.chdir(tmp_path)
    names = {}
    for page in (
        "README.md",
        "docs/python.md",
        "docs/questions.md",
        "docs/viewer.md",
        "docs/own-actions.md",
        "docs/live.md",
    ):
        for example in re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL):
            exec(example, names)
    assert "interaction," in (tmp_path / "my.csv").read_text(encoding="utf-8")
    assert "left (" in capsys.readouterr().out


@pytest.mark.parametrize("name", asdict(firsthand.Settings()))
def test_the_table_of_settings_is_true(name):
    page = (ROOT / "docs/method.md").read_text(encoding="utf-8")
    (row,) = re.findall(rf"^\| `{name}` \| (\S+) \| (\S+) \|", page, re.MULTILINE)
    stated = [float({"true": 1, "false": 0}.get(cell, cell)) for cell in row]
    assert stated == pytest.approx(
        [float(getattr(one, name)) for one in (firsthand.Settings(), firsthand.PAPER)], abs=0.005
    )
