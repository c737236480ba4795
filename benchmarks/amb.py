"""Each method on questions generated from footage that the heads were not trained on.

    python benchmarks/amb.py DATA [--split test|dev|rendered] [--methods NAME...] [--fresh] [--cache DIR]

Choose settings on `dev`. `test` is only for reporting.
"""

import argparse
import time
from pathlib import Path

import numpy as np
from accuracy import print_table
from amb_footage import real_truths, rendered_truths

from firsthand.evaluation.amb.generating.benchmark import make_amb
from firsthand.evaluation.amb.methods import METHODS, WITHOUT_VIDEO
from firsthand.evaluation.amb.questions.files import read_questions
from firsthand.evaluation.amb.run import evaluate_amb


def row(report):
    assert not report["unscored"]["causes"], report["unscored"]
    groups = {name: one for name, one in report.items() if "accuracy" in one}
    cells = {name: f"{one['accuracy']:.1f}" for name, one in groups.items()}
    return cells | {"95% interval": "{:.1f} to {:.1f}".format(*report["all"]["interval"])}


def answering_ms(questions, work):
    """Of this thread's processor time. The vectors are on disk from the run before, and reading them counts."""
    setups, answers = [], []

    def timed(function, into):
        def call(argument):
            began = time.thread_time()
            result = function(argument)
            into.append(1000 * (time.thread_time() - began))
            return result

        return call

    evaluate_amb(questions, lambda video: timed(timed(METHODS["default"], setups)(video), answers), work=work)
    figures = {"mean": np.mean(answers), "median": np.median(answers), "95th percentile": np.quantile(answers, 0.95)}
    return {name: float(value) for name, value in figures.items()} | {"once a video": float(np.mean(setups))}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", default=Path("../shared/data"))
    parser.add_argument("--split", choices=("test", "dev", "rendered"), default="test")
    parser.add_argument("--methods", nargs="+", default=[*METHODS, *WITHOUT_VIDEO])
    parser.add_argument("--fresh", action="store_true", help="answer again, after a method has changed")
    parser.add_argument("--cache", type=Path, default=Path("build/amb"))
    arguments = parser.parse_args()
    (folder := arguments.cache / arguments.split).mkdir(parents=True, exist_ok=True)
    questions, work, is_real = folder / "questions", folder / "work", arguments.split != "rendered"
    counts = make_amb(
        real_truths(arguments.data, arguments.split, folder) if is_real else rendered_truths(folder), questions
    )
    facts = {
        (video, one.text, one.subject, (one.options or one.times)[correct])
        for _, video, one, correct in read_questions(questions)[0]
    }
    print_table("Questions", {arguments.split: counts | {"all": sum(counts.values()), "different facts": len(facts)}})
    reports = {name: evaluate_amb(questions, name, work=work, fresh=arguments.fresh) for name in arguments.methods}
    print_table("Method", {name: row(report) for name, report in reports.items()})
    if "default" in reports:
        print_table("Milliseconds", {"default": answering_ms(questions, work)})


if __name__ == "__main__":
    main()
