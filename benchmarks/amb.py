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


def accuracy_row(report):
    assert not report["unscored"]["causes"], report["unscored"]
    cells = {name: f"{group['accuracy']:.1f}" for name, group in report.items() if "accuracy" in group}
    low, high = report["all"]["interval"]
    return cells | {"95% interval": f"{low:.1f} to {high:.1f}"}


def timed(function, times_ms):
    """Wrap a function so that each call adds its thread's CPU time to `times_ms`."""

    def call(argument):
        began = time.thread_time()
        result = function(argument)
        times_ms.append(1000 * (time.thread_time() - began))
        return result

    return call


def answering_ms(questions, work):
    """Time the default method. The vectors are on disk from the run before, and reading them counts."""
    setups_ms = []
    answers_ms = []

    def timed_method(video):
        answer = timed(METHODS["default"], setups_ms)(video)
        return timed(answer, answers_ms)

    evaluate_amb(questions, timed_method, work=work)
    return {
        "mean": float(np.mean(answers_ms)),
        "median": float(np.median(answers_ms)),
        "95th percentile": float(np.quantile(answers_ms, 0.95)),
        "once a video": float(np.mean(setups_ms)),
    }


def count_facts(questions):
    """Count the questions that differ in more than their wrong options."""
    facts = set()
    for _, video, question, correct in read_questions(questions)[0]:
        right_answer = (question.options or question.times)[correct]
        facts.add((video, question.text, question.subject, right_answer))
    return len(facts)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", default=Path("../shared/data"))
    parser.add_argument("--split", choices=("test", "dev", "rendered"), default="test")
    parser.add_argument("--methods", nargs="+", default=[*METHODS, *WITHOUT_VIDEO])
    parser.add_argument("--fresh", action="store_true", help="answer again, after a method has changed")
    parser.add_argument("--cache", type=Path, default=Path("build/amb"))
    arguments = parser.parse_args()
    folder = arguments.cache / arguments.split
    folder.mkdir(parents=True, exist_ok=True)
    questions = folder / "questions"
    work = folder / "work"
    if arguments.split == "rendered":
        truths = rendered_truths(folder)
    else:
        truths = real_truths(arguments.data, arguments.split, folder)
    counts = make_amb(truths, questions)
    totals = {"all": sum(counts.values()), "different facts": count_facts(questions)}
    print_table("Questions", {arguments.split: counts | totals})
    reports = {name: evaluate_amb(questions, name, work=work, fresh=arguments.fresh) for name in arguments.methods}
    print_table("Method", {name: accuracy_row(report) for name, report in reports.items()})
    if "default" in reports:
        print_table("Milliseconds", {"default": answering_ms(questions, work)})


if __name__ == "__main__":
    main()
