import json
import subprocess
import sys

import click
import pytest
from PIL import Image
from support import greys, write_video

from firsthand.cli import main
from firsthand.query.questions.rules import QUESTIONS


def test_index_show_and_export(run, clip, tmp_path):
    name = "my memory#.firsthand" if sys.platform == "win32" else "my memory?.firsthand"  # either ends a URI's path
    memory = tmp_path / name
    indexed = run("index", clip("[bold]a.mp4", 0, 6), "-o", memory)
    assert (indexed.exit_code, indexed.stdout) == (0, "")
    assert "[bold]a.mp4: indexed as recording 1" in indexed.stderr

    lines = run("show", memory).stdout.splitlines()
    assert ["left", "object", "1", "place", "1"] in [line.split()[3:8] for line in lines]
    summary = json.loads(run("show", memory, "--json").stdout)
    assert [hand["interactions"] for hand in summary["hands"]] == [1, 1]

    run("export", memory, "-o", tmp_path / "a.JSON")
    run("export", memory, "-o", tmp_path / "a.txt", "--format", "csv")
    assert len(json.loads((tmp_path / "a.JSON").read_text(encoding="utf-8"))["interactions"]) == 2
    assert (tmp_path / "a.txt").read_text(encoding="utf-8").count("interaction,") == 2


def test_a_video_without_hands_says_so(run, tmp_path):
    result = run("index", write_video(tmp_path / "a.mp4", greys(10)), "-o", tmp_path / "m")
    assert result.exit_code == 0 and "no hands" in result.stderr
    assert "No interactions" in run("show", tmp_path / "m").stdout


@pytest.mark.parametrize(
    ("call", "status", "cause"),
    [
        ("index gone.mp4 -o new", 1, "gone.mp4: No such file"),
        ("index gone.mp4 -o no/such/folder", 1, "folder exists"),
        ("index gone.mp4 -o new --fps -1", 2, "fps"),
        ("index gone.mp4 -o new --sample-hz 0", 2, "sample rate"),
        ("show gone", 1, "no such memory"),
        ("show .", 1, "a folder"),
        ("export scene.firsthand -o a.docx", 2, "csv, json"),
        ("export scene.firsthand -o no/a.csv", 1, "No such file"),
        ("export scene.firsthand -o scene.firsthand --format csv", 1, "not overwritten"),
        ("rebuild scene.firsthand --set free_s=soon", 2, "NAME=VALUE"),
        ("evaluate timeline scene.firsthand gone.csv", 1, "gone.csv"),
        ("heads train gone -o h", 1, "gone"),
    ],
)
def test_a_fault_is_one_line_and_changes_nothing(run, own_memory, monkeypatch, call, status, cause):
    monkeypatch.chdir(own_memory.path.parent)
    before = own_memory.path.read_bytes()
    result = run(*call.split())
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (status, "", 1)
    assert cause in result.stderr
    assert list(own_memory.path.parent.iterdir()) == [own_memory.path]
    assert own_memory.path.read_bytes() == before


def test_rebuild_changes_only_what_is_named(run, small_memory):
    run("rebuild", small_memory.path, "--method", "paper")
    run("rebuild", small_memory.path, "--set", "use_tracker=False")
    assert (small_memory.settings().use_tracker, small_memory.settings().match_iou) == (False, 0.5)


def test_detect_prints_json_and_draws(run, scene, tmp_path):
    scene.shot(2.6).picture.resize((1280, 720)).save(tmp_path / "a.jpg")
    original = (tmp_path / "a.jpg").read_bytes()
    result = run("detect", tmp_path / "gone.jpg", tmp_path / "a.jpg", "--json", "--masks", "--draw", tmp_path)
    assert result.exit_code == 1 and "gone.jpg" in result.stderr
    (image,) = json.loads(result.stdout)
    left, right = image["hands"]
    assert image["image"] == str(tmp_path / "a.jpg")
    assert (left["side"], right["side"], right["object_box"]) == ("left", "right", None)
    assert left["object_box"] == left["objects"][0]["box"] and left["mask"]["size"] == [720, 1280]
    assert Image.open(tmp_path / "a.detected.jpg").size == (1280, 720)
    assert (tmp_path / "a.jpg").read_bytes() == original


def test_the_demo_takes_a_video(run, clip, tmp_path):
    result = run("demo", clip("a.mp4", 0, 4), "-o", tmp_path / "out")
    assert "object 1" in result.stdout and (tmp_path / "out" / "a.firsthand").exists()


@pytest.mark.parametrize("command", ["", "index", "actions train"])
def test_help_loads_no_numpy(command):
    code = f"""import sys, firsthand.cli
firsthand.cli.main({[*command.split(), "--help"]!r}, standalone_mode=False)
assert "numpy" not in sys.modules"""
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)


def commands_under(command):
    yield command
    for subcommand in getattr(command, "commands", {}).values():
        yield from commands_under(subcommand)


def test_every_command_and_option_has_help():
    for command in commands_under(main):
        assert command.help, command.name
        options = [parameter for parameter in command.params if isinstance(parameter, click.Option)]
        assert [option.name for option in options if not option.help] == [], command.name


def test_the_help_lists_every_question(run):
    first_words = {line.split()[0] for line in run("ask", "--help").stdout.splitlines() if line}
    assert first_words >= set(QUESTIONS)


def test_reading_a_memory_loads_neither_torch_nor_the_decoder(scene_memory):
    code = f"""import sys, firsthand.cli
firsthand.cli.main(["show", {str(scene_memory.path)!r}], standalone_mode=False)
firsthand.cli.main(["ask", {str(scene_memory.path)!r}, "with", "--object", "1", "--json"], standalone_mode=False)
assert not {{"torch", "av"}} & set(sys.modules)"""
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)
