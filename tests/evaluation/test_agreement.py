import csv
import json
import runpy
from statistics import fmean

import pytest
from click.testing import CliRunner
from support import ROOT, kitchen, memory_of

from firsthand.base.spans import Interval
from firsthand.cli import main
from firsthand.evaluation.agreement import score_agreement
from firsthand.evaluation.coverage import Coverage
from firsthand.evaluation.timeline import TrackSpan


@pytest.fixture
def memory(tmp_path):
    return memory_of(tmp_path / "m", kitchen())


def run(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)))
    assert result.exit_code == 0, result.output
    return result.stdout


def test_the_scores_of_a_worked_example():
    coding = [TrackSpan(1, "left", 11, 32, 1), TrackSpan(1, "left", 80, 89, 2), TrackSpan(1, "left", 101, 105, 2)]
    reference = [TrackSpan(1, "left", 10, 30, "mug"), TrackSpan(1, "left", 100, 110, "?")]
    scores = score_agreement(coding, reference, Coverage({1: [Interval(0, 110)]}, ["left"]))
    by_chance = 0.3 * 0.2 + 0.7 * 0.8
    assert scores == {
        "left": pytest.approx(
            {"kappa": (0.88 - by_chance) / (1 - by_chance), "event_precision": 0.5, "event_recall": 1}
            | {"start_error_s": 1, "start_bias_s": 1, "end_error_s": 2, "end_bias_s": 2}
            | {"count_bias": 1, "time_s_bias": 10, "share_bias": 0.1, "mean_s_bias": -5, "per_hour_bias": 36}
            | {"spread_s_bias": None}
        )
    }


@pytest.mark.parametrize("suffix", [".csv", ".eaf", ".boris"])
def test_two_coders_are_compared(memory, tmp_path, suffix):
    memory.check(recording=1, end_s=3)
    (first,) = memory.export(tmp_path / f"first{suffix}")
    memory.delete(interaction=memory.interactions(hand="right")[1].id)
    (second,) = memory.export(tmp_path / f"second{suffix}")
    memory.delete(interaction=memory.interactions(hand="left")[0].id)
    scores = json.loads(run("evaluate", "timeline", memory.path, first, second, "--json"))
    assert (scores["interactions"]["left_kappa"], scores["interactions"]["right_event_recall"]) == (1, 0.5)
    assert "kappa" in run("evaluate", "timeline", memory.path, first)


def test_the_report_has_estimates_once_the_sample_is_checked(memory, tmp_path):
    def report():
        memory.export(tmp_path / "report.html")
        rows = csv.DictReader((tmp_path / "report.csv").read_text().splitlines())
        shares = [float(row["share"]) for row in rows if (row["scope"], row["name"]) == ("estimate", "right")]
        return (tmp_path / "report.html").read_text(), shares

    run("sample", memory.path, "--draw", 25, "--window", 1)
    page, shares = report()
    assert "Estimates need the first 20" in page
    assert "hindsight = False" in page
    assert not shares

    memory.adjust(interaction=memory.interactions(hand="right")[0].id, end_s=4)
    run("check", memory.path, 1)
    assert all(window.checked for window in memory.sample())
    page, (value, low, high) = report()
    assert "difference estimator" in page
    assert low < 7 / 30 < high < 13 / 30
    assert low < value < high


def test_the_intervals_cover_the_truth():
    benchmark = runpy.run_path(str(ROOT / "benchmarks" / "intervals.py"))
    assert fmean(benchmark["coverage"](0.12, 0.4, windows=30, samples=40).values()) >= 0.9
