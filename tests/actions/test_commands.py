import json
import re
import subprocess
import sys
from dataclasses import fields
from xml.etree import ElementTree

import pytest
from action_samples import CLASSES, TINY, write_mstcn, write_rulstm
from support import ROOT

from firsthand.actions import Settings
from firsthand.actions.training import recipes

SMALL = [word for name, value in TINY.items() for word in ("--set", f"{name}={value}")]
CELLS = [f"obs{observed}_pred{predicted}" for observed in (20, 30) for predicted in (10, 20, 30, 50)]


@pytest.fixture
def folder(tmp_path):
    return write_mstcn(tmp_path / "breakfast")


@pytest.fixture
def trained(run, tmp_path):
    def train(folder, task, *options):
        result = run("actions", "train", folder, "--task", task, "-o", tmp_path / "model", *SMALL, *options)
        assert (result.exit_code, result.stdout) == (0, "")
        return tmp_path / "model"

    return train


@pytest.mark.parametrize(
    ("task", "keys"),
    [
        ("next", ["accuracy", "class_mean"]),
        ("recognise", ["accuracy", "class_mean"]),
        ("segment", ["f1_10", "f1_25", "f1_50", "edit", "accuracy"]),
        ("dense", ["mean"]),
    ],
)
def test_train_then_evaluate(run, trained, folder, tmp_path, task, keys):
    model = trained(folder, task, "--fps", 5)
    figures = json.loads(run("actions", "evaluate", model, folder, "--json", "--plot", tmp_path / "a.svg").stdout)
    assert all(0 <= scores[key] <= 100 for key in keys for scores in (figures, figures["baseline"]))
    assert list(figures.get("cells", CELLS)) == CELLS
    hints = [title.text for title in ElementTree.parse(tmp_path / "a.svg").iter("{http://www.w3.org/2000/svg}title")]
    assert sum(": " in hint for hint in hints) > 9  # the true segments, and predicted ones
    assert re.search(rf"{keys[0]} +{figures[keys[0]]:.1f} ", run("actions", "evaluate", model, folder).stdout)


def test_written_predictions_have_the_printed_accuracy(run, trained, folder, tmp_path):
    result = run("actions", "evaluate", trained(folder, "segment"), folder, "--json", "--predictions", tmp_path / "out")
    files = sorted((tmp_path / "out").iterdir())
    assert [file.name for file in files] == ["P00_tea.txt", "P00_toast.txt"]
    hits = []
    for file in files:
        predicted = file.read_text(encoding="utf-8").splitlines()
        truth = (folder / "groundTruth" / file.name).read_text(encoding="utf-8").split()
        assert set(predicted) <= set(CLASSES)
        hits += [label == true_label for label, true_label in zip(predicted, truth, strict=True)]
    assert json.loads(result.stdout)["accuracy"] == pytest.approx(100 * sum(hits) / len(hits), abs=1e-3)


def test_a_model_is_scored_on_its_own_fold_and_warns_on_another(run, trained, folder):
    model = trained(folder, "next", "--split", 2)
    assert run("actions", "evaluate", model, folder).stderr == ""
    assert "trained on 2 of these 2 videos" in run("actions", "evaluate", model, folder, "--split", 1).stderr


def test_the_benchmark_sets_all_folds_beside_the_paper(run, folder):
    command = ["actions", "benchmark", folder, "--task", "next", "--input", "labels", *SMALL]
    result = json.loads(run(*command, "--json").stdout)["next"]["default"]
    first, second = (fold["class_mean"] for fold in result["folds"])
    assert result["mean"]["class_mean"] == pytest.approx((first + second) / 2, abs=1e-3)
    table = run(*command, "--method", "paper", "--method", "default").stdout
    assert re.search(r"ours, paper +ours, default +published +bigram", table)
    assert re.search(r"accuracy +[\d.]+ +[\d.]+ +64.7 +[\d.]+", table)


@pytest.mark.parametrize(("task", "challenge"), [("next", "action_anticipation"), ("recognise", "action_recognition")])
def test_the_epic_submission(run, trained, tmp_path, task, challenge):
    folder = write_rulstm(tmp_path / "epic", ["rgb", "flow"])
    model = trained(folder, task, "--method", "paper", "--preset", "epic")
    run("actions", "submit", model, folder, "-o", tmp_path / "test.json", "--sls", 1, 4, 3)
    submission = json.loads((tmp_path / "test.json").read_text(encoding="utf-8"))
    results = submission.pop("results")
    assert submission == {"version": "0.2", "challenge": challenge, "sls_pt": 1, "sls_tl": 4, "sls_td": 3}
    assert list(results) == [f"P04_01_{number}" for number in range(8)]
    for scores in results.values():
        assert len(scores["verb"]) == 97
        assert len(scores["noun"]) == 300
        assert set(scores["action"]) == {"0,0", "0,1", "1,0", "2,1"}
        assert sum(scores["verb"].values()) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ("train {0}/absent --task next -o {0}/m", 1, "no such folder"),
        ("train {0}/splits --task next -o {0}/m", 1, "not a data set"),
        ("train {0} --task next -o {0}/m --fps 5 --split 3", 1, "no split 3, only 1, 2"),
        ("train {0} --task next -o {0}/m --fps 5 --modality flow", 1, "flow: no features"),
        ("train {0} --task next -o {0}/m --fps 0", 2, "frame rate"),
        ("train {0} --task next -o {0}/m --set task=dense", 2, "no setting 'task'"),
        ("train {0} --task next -o {0}/m --set width", 2, "NAME=VALUE"),
        ("evaluate {0}/mapping.txt {0}", 1, "not a firsthand action model"),
        ("evaluate {0}/m {0} --plot a.png", 2, "must end in .svg"),
    ],
)
def test_bad_input_gets_one_line(run, folder, arguments, status, words):
    result = run("actions", *(word.format(folder) for word in arguments.split()))
    assert (result.exit_code, result.stdout, len(result.stderr.splitlines())) == (status, "", 1)
    assert words in result.stderr


def test_help_loads_nothing_heavy():
    code = "import sys, firsthand.cli.actions; print({'numpy', 'torch'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"


def test_the_guide_names_every_setting_and_its_examples_run(tmp_path, monkeypatch, capsys):
    page = (ROOT / "docs" / "research" / "temporal-aggregates.md").read_text(encoding="utf-8")
    assert [field.name for field in fields(Settings) if f"`{field.name}`" not in page] == []
    monkeypatch.setattr(recipes, "_sizes_for_data", lambda *_: TINY)
    monkeypatch.chdir(tmp_path)
    write_mstcn(tmp_path / "gtea")
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), {})
    assert "Segment(" in capsys.readouterr().out
